/* Errors, warnings and notices about the data of a fit. */
#ifndef GPUGRAPH_PG_FIT_NOTICES_H
#define GPUGRAPH_PG_FIT_NOTICES_H

#include "pg/base/compat.h"

#include "common/protocol.h"
#include "pg/call/task.h"
#include "pg/result/result.h"

[[noreturn]] void report_data_error(const Task *task, const Reply *reply);
void report_fit_findings(const Task *task, const CallResult *result, const Reply *reply);

#endif
