/* The algorithms as set-returning functions, for calls that the custom scan cannot execute. */
#include "pg/base/compat.h"

#include "common/size_limits.h"
#include "pg/call/call.h"
#include "pg/result/result.h"
#include "pg/result/result_request.h"
#include "pg/result/row_type.h"
#include "pg/result/run.h"

#include "access/htup_details.h"
#include "funcapi.h"

static Datum return_next_row(FunctionCallInfo fcinfo)
{
    if (SRF_IS_FIRSTCALL()) {
        FuncCallContext *state = SRF_FIRSTCALL_INIT();
        MemoryContext caller_memory = MemoryContextSwitchTo(state->multi_call_memory_ctx);
        Call *call = palloc(sizeof(Call));
        Node *expression = fcinfo->flinfo->fn_expr;
        if (!expression || !IsA(expression, FuncExpr) || !describe_call(call, fcinfo->flinfo->fn_oid))
            elog(ERROR, "function %u is not declared as gpugraph declares it", fcinfo->flinfo->fn_oid);
        TupleDesc tuple_descriptor = build_row_descriptor((FuncExpr *)expression);
        EState *estate = call->estate = castNode(ReturnSetInfo, fcinfo->resultinfo)->econtext->ecxt_estate;
        call->environment = estate ? estate->es_queryEnv : nullptr;
        for (int i = 0; i < call->argument_count; i++)
            set_call_argument(call, i, list_nth(((FuncExpr *)expression)->args, i), PG_GETARG_DATUM(i),
                              PG_ARGISNULL(i));
        state->tuple_desc = BlessTupleDesc(tuple_descriptor);
        state->user_fctx = run_call(call, tuple_descriptor, &(ResultRequest){});
        MemoryContextSwitchTo(caller_memory);
    }
    FuncCallContext *state = SRF_PERCALL_SETUP();
    const CallResult *result = state->user_fctx;
    if (state->call_cntr == result->row_count)
        SRF_RETURN_DONE(state);
    Datum values[MAX_RESULT_COLUMNS];
    bool nulls[MAX_RESULT_COLUMNS];
    for (int c = 0; c < state->tuple_desc->natts; c++)
        values[c] = decode_value(&result->columns[c], state->call_cntr, &nulls[c]);
    if (state->tuple_desc->natts == 1) /* a set of scalars, none of which is NULL */
        SRF_RETURN_NEXT(state, values[0]);
    HeapTuple tuple = heap_form_tuple(state->tuple_desc, values, nulls);
    SRF_RETURN_NEXT(state, HeapTupleGetDatum(tuple));
}

#define DEFINE_FUNCTION(name)                                                                                \
    PG_FUNCTION_INFO_V1(gpu_##name);                                                                         \
    Datum gpu_##name(PG_FUNCTION_ARGS)                                                                       \
    {                                                                                                        \
        return return_next_row(fcinfo);                                                                      \
    }

FOR_EACH_ALGORITHM(DEFINE_FUNCTION)
