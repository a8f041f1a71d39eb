/* Runs an input's plan with sinks in it: plan nodes that send their rows to the engine and return none. */
#ifndef GPUGRAPH_PG_SINK_H
#define GPUGRAPH_PG_SINK_H

#include "pg/base/compat.h"

#include "common/schema.h"
#include "pg/ipc/channel.h"
#include "pg/query/input.h"
#include "pg/reader/layout.h"

#include "lib/stringinfo.h"
#include "utils/tuplestore.h"

typedef struct InputScan {
    const Input *input;
    List *columns; /* the InputColumn of each field */
    PlannedStmt *plan;
    Layout *layout;
    const char *cost_hint; /* for the error about a negative cost */
    StringInfoData model;  /* a Model and its labels, or empty */
} InputScan;

/* Plans a scan of the InputColumns `columns`, keys first, into the algorithm's table `table`. */
InputScan plan_input_scan(const Input *input, List *columns, uint32 algorithm_id, TableRole table);
void run_input_scan(InputScan *scan, Channel *channel);

/* The rows of the InputColumns `columns`, in the backend. Only the first `max_row_count` are read. */
Tuplestorestate *read_input_rows(const Input *input, List *columns, uint64 max_row_count);

/* Starts and ends the plan without reading a row, which makes every check of privileges and of the snapshot.
 */
void check_input_access(const InputScan *scan);

void register_sink(void);

#endif
