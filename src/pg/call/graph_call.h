/* Sets up a graph function: its edge columns, its key type and the start nodes of a search. */
#ifndef GPUGRAPH_PG_GRAPH_CALL_H
#define GPUGRAPH_PG_GRAPH_CALL_H

#include "pg/base/compat.h"

#include "pg/call/call.h"
#include "pg/call/task.h"
#include "pg/query/input.h"

void prepare_graph_task(Task *task);

/*
 * For a task without weights: a scan that also reads what other functions would use as weights, and raises no
 * further error. Its plan is NULL if there is no such scan.
 */
InputScan plan_scan_with_weights(const Task *task);

#endif
