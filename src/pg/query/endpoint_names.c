#include "pg/query/endpoint_names.h"

#include "pg/query/name_words.h"

static const char *const *const source_words = WORDS("source", "src", "from");
static const char *const *const target_words = WORDS("target", "tgt", "dst", "dest", "destination", "to");

/* These have other meanings too, so they apply only if the other endpoint has a matching name. */
static const char *const *const paired_source_words =
    WORDS("origin", "orig", "start", "sender", "payer", "caller", "follower", "citing", "predecessor");
static const char *const *const paired_target_words =
    WORDS("end", "receiver", "recipient", "payee", "callee", "followee", "followed", "cited", "successor");

/*
 * What remains of the name for each candidate that it starts or ends with, or has as a word. Unquoted
 * camelCase is folded to lower case, so prefixes and suffixes need no word boundary.
 */
static List *list_stems(const char *name, const char *const *candidates)
{
    List *stems = NIL;
    char *joined = join_words(name);
    for (; *candidates; candidates++) {
        size_t length = strlen(*candidates);
        for (const char *match = joined; (match = strstr(match, *candidates)); match++)
            if (match == joined || !match[length] || has_word(name, WORDS(*candidates)))
                stems = lappend(
                    stems, makeString(psprintf("%.*s%s", (int)(match - joined), joined, match + length)));
    }
    return stems;
}

static bool is_endpoint_name(const char *name, const char *const *role_words)
{
    ListCell *cell;
    foreach (cell, list_stems(name, role_words))
        if (is_word_in_list(strVal(lfirst(cell)), WORDS("id", "node", "nodeid", "vertex", "vertexid")))
            return true;
    return has_word(name, role_words);
}

EndpointRole get_endpoint_role(const char *name)
{
    bool is_source = is_endpoint_name(name, source_words), is_target = is_endpoint_name(name, target_words);
    return is_source == is_target ? ENDPOINT_UNKNOWN : is_source ? ENDPOINT_SOURCE : ENDPOINT_TARGET;
}

bool is_endpoint_name_pair(const char *source_name, const char *target_name)
{
    List *source_stems =
        list_concat(list_stems(source_name, source_words), list_stems(source_name, paired_source_words));
    if (!source_stems)
        return false;
    List *target_stems =
        list_concat(list_stems(target_name, target_words), list_stems(target_name, paired_target_words));
    return list_intersection(source_stems, target_stems) != NIL;
}

bool is_weight_name(const char *name)
{
    List *words = split_words(name);
    return words && is_word_in_list(llast(words), WORDS("weight", "weights", "cost")) &&
           get_endpoint_role(name) == ENDPOINT_UNKNOWN;
}

bool is_interval_bound_name(const char *name)
{
    return is_word_in_list(join_words(name), WORDS("start", "end")) ||
           has_word(name, WORDS("valid", "time", "date", "year", "month", "day", "at", "ts", "ms", "pos",
                                "position", "offset", "lat", "lon", "lng", "x", "y"));
}

bool is_identifier_name(const char *name)
{
    return has_word(name, WORDS("id", "gid", "key")) || is_dataframe_index_name(name);
}

bool is_dataframe_index_name(const char *name)
{
    return is_word_in_list(join_words(name), WORDS("index", "unnamed"));
}
