/* Sets up gpu_link_records: the id column, and the columns of match_on. */
#ifndef GPUGRAPH_PG_RECORD_CALL_H
#define GPUGRAPH_PG_RECORD_CALL_H

#include "pg/base/compat.h"

#include "pg/call/call.h"
#include "pg/call/task.h"
#include "pg/query/input.h"

void prepare_record_task(Task *task);

/* Negative if it is unknown. */
double estimate_record_count(const Call *call, const Input *input);

/* Raises a NOTICE if `row_count`, the number of rows whose id is NULL, is not 0. */
void report_skipped_records(const Task *task, uint64 row_count);

#endif
