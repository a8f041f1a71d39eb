/* Warnings and notices about the data of a graph function. */
#ifndef GPUGRAPH_PG_GRAPH_NOTICES_H
#define GPUGRAPH_PG_GRAPH_NOTICES_H

#include "pg/base/compat.h"

#include "common/protocol.h"
#include "pg/call/task.h"

void report_graph_findings(const Task *task, const Reply *reply);

/* Raises the error for a reply with ERROR_ZERO_LENGTH. */
void report_zero_length(const Task *task, const Reply *reply);

#endif
