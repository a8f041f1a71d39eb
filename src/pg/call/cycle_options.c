#include "pg/call/cycle_options.h"

#include "common/algorithms/simple_cycles_options.h"
#include "common/descriptor.h"
#include "pg/call/call.h"
#include "pg/call/hints.h"

void check_cycle_options(const Task *task)
{
    const Call *call = task->call;
    if (call->algorithm != &simple_cycles_algorithm)
        return;
    const SimpleCyclesOptions *options = (const SimpleCyclesOptions *)task->request.options;
    if (options->min_length > options->max_length)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("min_length %d exceeds max_length %d", options->min_length, options->max_length),
                errhint("%s", options->max_length == 1
                                  ? format_call_with_argument(call, "min_length", "1")
                                  : format_call_with_argument(call, "max_length",
                                                              psprintf("%d", options->min_length))));
    if (!find_argument(call, "max_duration")->is_null && find_argument(call, "order_by")->is_null)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("max_duration requires order_by"),
                errhint("Pass the name of a date or timestamp column as order_by."));
}
