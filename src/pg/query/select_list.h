/* How an input query's text produces a column. */
#ifndef GPUGRAPH_PG_SELECT_LIST_H
#define GPUGRAPH_PG_SELECT_LIST_H

#include "pg/base/compat.h"

#include "pg/query/input.h"

typedef enum ColumnNaming {
    NAMING_INHERITED, /* a relation's column, selected directly or with * */
    NAMING_LISTED,    /* written in a select list, without an alias */
    NAMING_ALIASED
} ColumnNaming;

ColumnNaming get_column_naming(const Input *input, const InputColumn *column);

#endif
