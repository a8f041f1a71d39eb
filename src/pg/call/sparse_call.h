/* Sets up a sparse fit from its two inputs. */
#ifndef GPUGRAPH_PG_SPARSE_CALL_H
#define GPUGRAPH_PG_SPARSE_CALL_H

#include "pg/base/compat.h"

#include "pg/call/call.h"
#include "pg/call/task.h"
#include "pg/query/input.h"

void prepare_sparse_task(Task *task);

/* The result's row count, or a negative number if it is unknown. */
double estimate_sparse_row_count(const Call *call, const Input *input);

#endif
