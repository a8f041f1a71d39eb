/* Validates one row (id, array) of the basis or the targets of gpu_nnls_multi, and appends it. */
#ifndef GPUGRAPH_PG_VECTOR_ROWS_H
#define GPUGRAPH_PG_VECTOR_ROWS_H

#include "pg/base/compat.h"

#include "pg/reader/writer.h"

constexpr int VECTOR_FIELD = 1;

void append_vector_row(Writer *writer, const Datum *values, const bool *nulls);

#endif
