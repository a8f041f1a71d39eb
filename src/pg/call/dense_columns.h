/* Chooses the term columns of a dense fit's input. */
#ifndef GPUGRAPH_PG_DENSE_COLUMNS_H
#define GPUGRAPH_PG_DENSE_COLUMNS_H

#include "pg/base/compat.h"

#include "pg/call/call.h"
#include "pg/query/input.h"

/* Whether `column`, if x names it, gives a 0/1 term for each of its values. */
bool is_categorical_column(const InputColumn *column);

/* The columns that the argument x names, or else all except `excluded_columns`. */
List *choose_term_columns(const Call *call, const Input *input, List *excluded_columns);

#endif
