/* Plans an input for a sink, which consumes rows in the process that produces them. */
#ifndef GPUGRAPH_PG_INPUT_PLAN_H
#define GPUGRAPH_PG_INPUT_PLAN_H

#include "pg/base/compat.h"

#include "pg/query/input.h"

void install_worker_count_hook(void);

PlannedStmt *plan_input_for_sink(const Input *input, List *columns);
PlannedStmt *plan_all_columns(const Input *input, bool *is_parallel_unsafe);

/* Negative if the current user lacks the privileges to read the input. */
double estimate_distinct_count(const Input *input, InputColumn *column);

/* Whether `plan` is a Gather that returns its rows unchanged, so that each worker can have a sink. */
bool is_passthrough_gather(const Plan *plan);

#endif
