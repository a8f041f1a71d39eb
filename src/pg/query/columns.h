/* Finds an input's columns by name. */
#ifndef GPUGRAPH_PG_COLUMNS_H
#define GPUGRAPH_PG_COLUMNS_H

#include "pg/base/compat.h"

#include "pg/query/input.h"

constexpr int MAX_LISTED_COLUMNS = 40; /* in one message */

/*
 * Both ignore case and surrounding spaces, but the first prefers an exact match. They return NULL if no
 * column matches, and raise an error if several do. `short_name` may be NULL.
 */
InputColumn *find_input_column(const Input *input, const char *name);
InputColumn *find_column_by_role(const Input *input, const char *name, const char *short_name);

/* An errdetail() that lists the columns of `input`. */
int add_column_detail(const Input *input);
/* Every column that find_column_by_role() could mean. */
List *list_columns_by_role(const Input *input, const char *name, const char *short_name);

bool is_number_type(Oid type);
void require_number_column(const InputColumn *column);

#endif
