/* Validates one row of an edge input, and appends its edges. */
#ifndef GPUGRAPH_PG_EDGE_ROWS_H
#define GPUGRAPH_PG_EDGE_ROWS_H

#include "pg/base/compat.h"

#include "pg/reader/writer.h"

void append_edge_row(Writer *writer, const Datum *values, const bool *nulls);

#endif
