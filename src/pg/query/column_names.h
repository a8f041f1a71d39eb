/* What a column's name suggests about its contents, in snake_case, camelCase or words. */
#ifndef GPUGRAPH_PG_COLUMN_NAMES_H
#define GPUGRAPH_PG_COLUMN_NAMES_H

#include "pg/base/compat.h"

#include "pg/query/input.h"

/* `words` is a list of lower-case words that ends in NULL. Generated names such as column1 have none. */
bool has_word_in_column_name(const InputColumn *column, const char *const *words);
bool has_identifier_name(const InputColumn *column);

#endif
