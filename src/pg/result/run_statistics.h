/* What gpugraph_last_run() and EXPLAIN ANALYZE show. */
#ifndef GPUGRAPH_PG_RUN_STATISTICS_H
#define GPUGRAPH_PG_RUN_STATISTICS_H

#include "pg/base/compat.h"

#include "common/protocol.h"

typedef struct RunStatistics {
    const char *function;
    Report report;
    uint64 read_row_count;
    uint32 worker_count;
    double read_ms;
} RunStatistics;

#endif
