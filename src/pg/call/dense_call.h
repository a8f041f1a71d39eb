/* Sets up a dense fit. Its terms are known only after reading, because of arrays and categories. */
#ifndef GPUGRAPH_PG_DENSE_CALL_H
#define GPUGRAPH_PG_DENSE_CALL_H

#include "pg/base/compat.h"

#include "pg/call/call.h"
#include "pg/call/task.h"
#include "pg/query/input.h"
#include "pg/reader/layout.h"

void prepare_dense_task(Task *task);

/* The result's row count, or a negative number if it is unknown. */
double estimate_dense_row_count(const Call *call, const Input *input);

/* Raises the error for an input whose weights are all zero. */
[[noreturn]] void report_zero_weights(const Layout *layout);

#endif
