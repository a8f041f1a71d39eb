/* Estimates the rows of a graph function for the planner. */
#ifndef GPUGRAPH_PG_GRAPH_ESTIMATE_H
#define GPUGRAPH_PG_GRAPH_ESTIMATE_H

#include "pg/base/compat.h"

#include "pg/call/call.h"
#include "pg/query/input.h"

/* Negative if there is no estimate. Arguments of `call` that are not constants are NULL. */
double estimate_graph_row_count(const Call *call, const Input *input);

#endif
