#include "pg/query/name_words.h"

static bool is_lower_case(char c)
{
    return c >= 'a' && c <= 'z';
}

static bool is_upper_case(char c)
{
    return c >= 'A' && c <= 'Z';
}

static bool is_letter(char c)
{
    return is_lower_case(c) || is_upper_case(c) || IS_HIGHBIT_SET(c);
}

List *split_words(const char *name)
{
    List *words = NIL;
    for (const char *next = name; *next;) {
        if (!is_letter(*next)) {
            next++;
            continue;
        }
        const char *start = next++;
        while (is_letter(*next) &&
               !(is_upper_case(*next) && (is_lower_case(next[-1]) || is_lower_case(next[1]))))
            next++;
        char *word = pnstrdup(start, next - start);
        for (char *c = word; *c; c++)
            *c = (char)pg_ascii_tolower((unsigned char)*c);
        words = lappend(words, word);
    }
    return words;
}

char *join_words(const char *name)
{
    StringInfoData joined;
    initStringInfo(&joined);
    ListCell *cell;
    foreach (cell, split_words(name))
        appendStringInfoString(&joined, lfirst(cell));
    return joined.data;
}

bool is_word_in_list(const char *word, const char *const *candidates)
{
    while (*candidates && strcmp(word, *candidates) != 0)
        candidates++;
    return *candidates != nullptr;
}

bool has_word(const char *name, const char *const *candidates)
{
    ListCell *cell;
    foreach (cell, split_words(name))
        if (is_word_in_list(lfirst(cell), candidates))
            return true;
    return false;
}
