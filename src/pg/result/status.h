/* A call's statistics in EXPLAIN ANALYZE. */
#ifndef GPUGRAPH_PG_STATUS_H
#define GPUGRAPH_PG_STATUS_H

#include "pg/base/compat.h"

#include "pg/result/run_statistics.h"

void explain_run_statistics(const RunStatistics *run, ExplainState *explain);

#endif
