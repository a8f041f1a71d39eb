/* The planner's row count for gpu_route and gpu_distances. */
#ifndef GPUGRAPH_PG_PATH_ESTIMATE_H
#define GPUGRAPH_PG_PATH_ESTIMATE_H

#include "pg/base/compat.h"

#include "pg/call/call.h"

/* Arguments of `call` that are not constants are NULL. */
double estimate_path_row_count(const Call *call, double node_count);

#endif
