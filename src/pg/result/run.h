/* Executes a call: plans the inputs, streams them to the engine, and receives the result. */
#ifndef GPUGRAPH_PG_RUN_H
#define GPUGRAPH_PG_RUN_H

#include "pg/base/compat.h"

#include "pg/call/call.h"
#include "pg/result/result.h"
#include "pg/result/result_request.h"

/* `tuple_descriptor` is the function's result type. The result is allocated in the current memory context. */
CallResult *run_call(const Call *call, TupleDesc tuple_descriptor, const ResultRequest *request);

#endif
