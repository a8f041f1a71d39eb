/* Sets up gpu_nnls_multi, whose two inputs each have an id and an array. */
#ifndef GPUGRAPH_PG_VECTOR_CALL_H
#define GPUGRAPH_PG_VECTOR_CALL_H

#include "pg/base/compat.h"

#include "pg/call/call.h"
#include "pg/call/task.h"
#include "pg/query/input.h"

void prepare_vector_task(Task *task);

/* The result's row count, or a negative number if it is unknown. */
double estimate_target_count(const Call *call, const Input *basis);

#endif
