/* The array arguments of dense fits: bounds and penalties. */
#ifndef GPUGRAPH_PG_BOUNDS_H
#define GPUGRAPH_PG_BOUNDS_H

#include "pg/base/compat.h"

#include "pg/call/call.h"
#include "pg/call/task.h"

/* A lower and an upper bound for each term, or NULL for the defaults. */
double *read_bounds(const Task *task, int term_count);

/* A factor of l1 for each term, or NULL for the default. */
double *read_penalty_factors(const Call *call, int term_count);

/* The distinct values of a path's l1, descending, or NULL for the default. */
double *read_l1_values(const Call *call, int *value_count);

#endif
