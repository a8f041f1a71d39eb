/* Validates the combinations of the options of gpu_simple_cycles. */
#ifndef GPUGRAPH_PG_CYCLE_OPTIONS_H
#define GPUGRAPH_PG_CYCLE_OPTIONS_H

#include "pg/base/compat.h"

#include "pg/call/task.h"

/* Does nothing for another function. */
void check_cycle_options(const Task *task);

#endif
