/* Prepares gpu_predict and gpu_fit_statistics. */
#ifndef GPUGRAPH_MODEL_CALL_H
#define GPUGRAPH_MODEL_CALL_H

#include "pg/base/compat.h"

#include "pg/call/call.h"
#include "pg/call/task.h"
#include "pg/query/input.h"

void prepare_model_task(Task *task);
double estimate_model_row_count(const Call *call, const Input *input);

#endif
