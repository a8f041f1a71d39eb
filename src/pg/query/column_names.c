#include "pg/query/column_names.h"

#include "pg/query/name_words.h"

static bool has_digit_suffix(const char *name)
{
    return *name && strchr("0123456789", name[strlen(name) - 1]);
}

static bool has_suffix(const char *text, const char *suffix)
{
    size_t length = strlen(text), suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

bool has_word_in_column_name(const InputColumn *column, const char *const *words)
{
    return !has_digit_suffix(column->name) && strcmp(column->name, "?column?") != 0 &&
           has_word(column->name, words);
}

/* PostgreSQL folds an unquoted customerId to customerid. Only a word list distinguishes it from unpaid. */
static bool has_folded_id_suffix(const char *last_word)
{
    static const char *const words[] = {"acid",   "centroid", "covid",   "fluid",  "grid",
                                        "humid",  "hybrid",   "lipid",   "liquid", "medicaid",
                                        "opioid", "paid",     "rapid",   "resid",  "sigmoid",
                                        "solid",  "steroid",  "thyroid", "valid"};
    for (size_t i = 0; i < lengthof(words); i++)
        if (has_suffix(last_word, words[i]))
            return false;
    return strlen(last_word) >= 5 && has_suffix(last_word, "id");
}

/* The row labels that pandas, R and SQL write. */
static bool is_row_label_name(const char *name)
{
    if (has_digit_suffix(name))
        return strcmp(name, "level_0") == 0 || strcmp(join_words(name), "unnamed") == 0;
    return is_word_in_list(join_words(name), WORDS("idx", "index", "indexlevel", "row", "rowindex",
                                                   "rownames", "rowno", "rownum", "rownumber"));
}

bool has_identifier_name(const InputColumn *column)
{
    List *words = split_words(column->name);
    return has_word(column->name, WORDS("id", "uid", "uuid")) || is_row_label_name(column->name) ||
           (words && has_folded_id_suffix(llast(words)));
}
