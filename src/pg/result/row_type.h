/* The columns of a call's rows. */
#ifndef GPUGRAPH_ROW_TYPE_H
#define GPUGRAPH_ROW_TYPE_H

#include "pg/base/compat.h"

#include "access/tupdesc.h"
#include "nodes/primnodes.h"

/* Also for a function with one result column, which PostgreSQL declares as a set of scalars. */
TupleDesc build_row_descriptor(const FuncExpr *function);

#endif
