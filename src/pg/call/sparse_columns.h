/* Chooses the columns of a sparse fit's inputs. */
#ifndef GPUGRAPH_PG_SPARSE_COLUMNS_H
#define GPUGRAPH_PG_SPARSE_COLUMNS_H

#include "pg/base/compat.h"

#include "pg/call/call.h"
#include "pg/query/input.h"

List *find_matrix_columns(const Call *call, const Input *input);   /* row_id, col_id, value */
List *find_response_columns(const Call *call, const Input *input); /* row_id, value [, weight] */

#endif
