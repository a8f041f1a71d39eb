/* Splits a column name into words. */
#ifndef GPUGRAPH_PG_NAME_WORDS_H
#define GPUGRAPH_PG_NAME_WORDS_H

#include "pg/base/compat.h"

#define WORDS(...) ((const char *const[]){__VA_ARGS__, nullptr})

/* The lower-case words of a snake_case or camelCase name, without digits and punctuation. */
List *split_words(const char *name);
char *join_words(const char *name);

/* `candidates` ends in NULL. */
bool is_word_in_list(const char *word, const char *const *candidates);
bool has_word(const char *name, const char *const *candidates);

#endif
