/* Converts PostgreSQL's number types to double and int64. */
#ifndef GPUGRAPH_PG_NUMBERS_H
#define GPUGRAPH_PG_NUMBERS_H

#include "pg/base/compat.h"

/* `type` is an integer type, a floating-point type, boolean or numeric. */
double convert_datum_to_double(Datum value, Oid type);

/* NaN if the value needs the general conversion. Does not allocate or raise an error. */
double convert_short_numeric(const struct varlena *numeric);

/* Succeeds if `numeric` fits a bigint and has scale 0, so that `integer` has the same text. */
[[nodiscard]] bool try_convert_numeric_to_int64(const struct varlena *numeric, int64 *integer);

#endif
