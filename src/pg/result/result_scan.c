/* Returns the rows of a call in FROM directly from the result's columns, with no tuplestore. */
#include "pg/result/result_scan.h"

#include "common/size_limits.h"
#include "pg/call/call.h"
#include "pg/result/pushdown.h"
#include "pg/result/rescan_analysis.h"
#include "pg/result/result.h"
#include "pg/result/result_request.h"
#include "pg/result/row_type.h"
#include "pg/result/run.h"
#include "pg/result/run_statistics.h"
#include "pg/result/shared_result.h"
#include "pg/result/status.h"

#include "catalog/objectaccess.h"
#include "funcapi.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#define MAX_CHUNK_ROWS 8192
#define MIN_CHUNK_COUNT 256

typedef struct ParallelScan {
    pg_atomic_uint64 next_row;
    SharedResult result;
} ParallelScan;

typedef struct ResultScan {
    CustomScanState scan;
    FuncExpr *function;
    List *arguments;
    Pushdown pushdown;
    TupleDesc tuple_descriptor;
    TupleTableSlot *whole_row;                  /* NULL unless the query uses it */
    int column_count;                           /* that the query uses */
    int column_indexes[MAX_RESULT_COLUMNS + 1]; /* in the result */
    ResultColumn columns[MAX_RESULT_COLUMNS + 1];
    bool needs_tuple_memory;
    bool can_be_rescanned;

    MemoryContext memory;
    CallResult *result;
    SharedResult *shared_result;
    ParallelScan *parallel;
    uint64 next_row, end_row; /* of the chunk that this process has claimed */
    bool is_exhausted;        /* no chunk is left to claim */
    RunStatistics latest_run;
} ResultScan;

static CustomScan *get_plan(const ResultScan *scan)
{
    return (CustomScan *)scan->scan.ss.ps.plan;
}

static void begin_scan(CustomScanState *node, EState *estate, int)
{
    ResultScan *scan = (ResultScan *)node;
    const CustomScan *plan = get_plan(scan);
    scan->function = list_nth_node(FuncExpr, plan->custom_exprs, SCAN_CALL);
    AclResult permission = check_execute_privilege(scan->function->funcid);
    if (permission != ACLCHECK_OK)
        aclcheck_error(permission, OBJECT_FUNCTION, get_func_name(scan->function->funcid));
    InvokeFunctionExecuteHook(scan->function->funcid);
    scan->arguments = ExecInitExprList(scan->function->args, &node->ss.ps);
    Datum pushdown = list_nth_node(Const, plan->custom_private, SCAN_PUSHDOWN)->constvalue;
    memcpy(&scan->pushdown, VARDATA(DatumGetPointer(pushdown)), sizeof scan->pushdown);
    scan->tuple_descriptor = build_row_descriptor(scan->function);
    scan->can_be_rescanned = can_be_rescanned(&node->ss.ps);
    scan->memory = AllocSetContextCreate(estate->es_query_cxt, "gpugraph result", ALLOCSET_DEFAULT_SIZES);

    ListCell *cell;
    foreach (cell, plan->custom_scan_tlist) {
        AttrNumber attribute = castNode(Var, lfirst_node(TargetEntry, cell)->expr)->varattno;
        if (attribute > 0) {
            scan->column_indexes[scan->column_count++] = attribute - 1;
            continue;
        }
        TupleDesc row_type = CreateTupleDescCopy(scan->tuple_descriptor);
        row_type->tdtypmod = -1;
        ExecTypeSetColNames(row_type, list_nth(plan->custom_private, SCAN_COLUMN_NAMES));
        scan->whole_row = ExecInitExtraTupleSlot(estate, BlessTupleDesc(row_type), &TTSOpsVirtual);
        scan->needs_tuple_memory = true;
    }
}

static void set_result(ResultScan *scan, CallResult *result)
{
    scan->result = result;
    for (int c = 0; c < scan->column_count; c++) {
        scan->columns[c] = result->columns[scan->column_indexes[c]];
        scan->needs_tuple_memory |= is_allocating_column(&scan->columns[c]);
    }
}

static void compute_result(ResultScan *scan, bool is_shared)
{
    PlanState *state = &scan->scan.ss.ps;
    MemoryContext caller_memory = MemoryContextSwitchTo(scan->memory);
    Call *call = palloc(sizeof(Call));
    describe_call(call, scan->function->funcid);
    call->estate = state->state;
    call->environment = state->state->es_queryEnv;
    for (int i = 0; i < call->argument_count; i++) {
        bool is_null;
        Datum value = ExecEvalExpr(list_nth(scan->arguments, i), state->ps_ExprContext, &is_null);
        set_call_argument(call, i, list_nth(scan->function->args, i), value, is_null);
    }
    ResultRequest request = {.selection.omitted_columns = scan->whole_row ? 0 : UINT32_MAX,
                             .is_shared = is_shared};
    for (int c = 0; c < scan->column_count; c++)
        request.selection.omitted_columns &= ~(1U << scan->column_indexes[c]);
    fill_result_request(&request, &scan->pushdown,
                        list_nth(get_plan(scan)->custom_exprs, SCAN_PUSHED_CLAUSES), call->algorithm, state);
    set_result(scan, run_call(call, scan->tuple_descriptor, &request));
    scan->latest_run = scan->result->run;
    scan->shared_result = is_shared ? share_result(scan->result, scan->tuple_descriptor) : nullptr;
    MemoryContextSwitchTo(caller_memory);
}

static void release_result(ResultScan *scan)
{
    scan->result = nullptr;
    scan->shared_result = nullptr;
    MemoryContextReset(scan->memory);
}

/* False at the end. Chunks are claimed in ascending order, so each process returns sorted rows in order. */
static bool claim_chunk(ResultScan *scan)
{
    CHECK_FOR_INTERRUPTS();
    if (scan->is_exhausted)
        return false;
    if (!scan->result)
        compute_result(scan, false);
    uint64 row_count = scan->result->row_count,
           chunk_rows = Min(row_count / MIN_CHUNK_COUNT + 1, MAX_CHUNK_ROWS);
    uint64 start = scan->parallel ? pg_atomic_fetch_add_u64(&scan->parallel->next_row, (int64)chunk_rows)
                                  : scan->end_row;
    scan->next_row = Min(start, row_count);
    scan->end_row = Min(start + chunk_rows, row_count);
    scan->is_exhausted = start >= row_count;
    if (scan->is_exhausted && !scan->shared_result && !scan->can_be_rescanned)
        release_result(scan);
    return !scan->is_exhausted;
}

static void store_whole_row(ResultScan *scan)
{
    TupleTableSlot *slot = scan->scan.ss.ss_ScanTupleSlot, *row = scan->whole_row;
    HeapTuple tuple = heap_form_tuple(row->tts_tupleDescriptor, row->tts_values, row->tts_isnull);
    slot->tts_values[scan->column_count] = HeapTupleGetDatum(tuple);
    slot->tts_isnull[scan->column_count] = false;
}

static inline TupleTableSlot *fetch_row(ResultScan *scan)
{
    TupleTableSlot *slot = scan->scan.ss.ss_ScanTupleSlot, *whole_row = scan->whole_row;
    if (unlikely(TTS_SHOULDFREE(slot) || scan->next_row == scan->end_row)) {
        ExecClearTuple(slot);
        if (scan->next_row == scan->end_row && !claim_chunk(scan))
            return slot;
    }
    MemoryContext caller_memory =
        MemoryContextSwitchTo(scan->scan.ss.ps.ps_ExprContext->ecxt_per_tuple_memory);
    uint64 row = scan->next_row++;
    for (int c = 0; c < scan->column_count; c++)
        slot->tts_values[c] = decode_value(&scan->columns[c], row, &slot->tts_isnull[c]);
    if (unlikely(whole_row)) {
        for (int c = 0; c < scan->tuple_descriptor->natts; c++)
            whole_row->tts_values[c] =
                decode_value(&scan->result->columns[c], row, &whole_row->tts_isnull[c]);
        store_whole_row(scan);
    }
    MemoryContextSwitchTo(caller_memory);
    slot->tts_flags &= ~TTS_FLAG_EMPTY;
    slot->tts_nvalid = (AttrNumber)slot->tts_tupleDescriptor->natts;
    return slot;
}

/* While PostgreSQL rechecks an updated row, the scan returns only the row that it was joined to. */
static TupleTableSlot *fetch_rechecked_row(ResultScan *scan, EPQState *recheck)
{
    int index = bms_singleton_member(get_plan(scan)->custom_relids);
    if (!recheck->relsubs_rowmark[index - 1])
        return fetch_row(scan);
    TupleTableSlot *slot = ExecClearTuple(scan->scan.ss.ss_ScanTupleSlot), *row = scan->whole_row;
    bool was_returned = recheck->relsubs_done[index - 1];
    recheck->relsubs_done[index - 1] = true;
    if (was_returned || !EvalPlanQualFetchRowMark(recheck, index, row))
        return slot;
    for (int c = 0; c < scan->column_count; c++)
        slot->tts_values[c] = slot_getattr(row, scan->column_indexes[c] + 1, &slot->tts_isnull[c]);
    store_whole_row(scan);
    return ExecStoreVirtualTuple(slot);
}

/* Not ExecScan(), which during a recheck takes a scan without a relation for a remote join. */
static TupleTableSlot *execute_scan(CustomScanState *node)
{
    ResultScan *scan = (ResultScan *)node;
    PlanState *state = &node->ss.ps;
    if (!scan->needs_tuple_memory && !state->qual && !state->ps_ProjInfo)
        return fetch_row(scan);
    EPQState *recheck = scan->whole_row ? state->state->es_epq_active : nullptr;
    for (ExprContext *context = state->ps_ExprContext;;) {
        ResetExprContext(context);
        TupleTableSlot *slot = context->ecxt_scantuple =
            recheck ? fetch_rechecked_row(scan, recheck) : fetch_row(scan);
        if (TupIsNull(slot))
            return state->ps_ProjInfo ? ExecClearTuple(state->ps_ResultTupleSlot) : slot;
        if (ExecQual(state->qual, context))
            return state->ps_ProjInfo ? ExecProject(state->ps_ProjInfo) : slot;
        InstrCountFiltered1(node, 1);
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the expression */
static bool has_parameter(Node *node, void *parameters)
{
    if (!node || !parameters)
        return false;
    if (IsA(node, Param))
        return castNode(Param, node)->paramkind == PARAM_EXEC &&
               bms_is_member(castNode(Param, node)->paramid, parameters);
    return IsA(node, SubPlan) || expression_tree_walker(node, AS_WALKER(has_parameter), parameters);
}

/* As with a function scan, the call is repeated only if an argument has changed. */
static void restart_scan(CustomScanState *node)
{
    ResultScan *scan = (ResultScan *)node;
    ExecScanReScan(&node->ss);
    if (has_parameter((Node *)scan->function, node->ss.ps.chgParam))
        release_result(scan);
    scan->next_row = scan->end_row = 0;
    scan->is_exhausted = false;
}

static void end_scan(CustomScanState *node)
{
    MemoryContextDelete(((ResultScan *)node)->memory);
}

/* The leader computes before the Gather starts its workers, so that the input can use them first. */
static Size estimate_parallel_scan(CustomScanState *node, ParallelContext *)
{
    ResultScan *scan = (ResultScan *)node;
    if (!scan->shared_result) {
        release_result(scan);
        compute_result(scan, true);
    }
    return sizeof(ParallelScan);
}

static void init_parallel_scan(CustomScanState *node, ParallelContext *, void *shared_memory)
{
    ResultScan *scan = (ResultScan *)node;
    scan->parallel = shared_memory;
    scan->parallel->result = *scan->shared_result;
    pg_atomic_init_u64(&scan->parallel->next_row, 0);
}

static void restart_parallel_scan(CustomScanState *, ParallelContext *, void *shared_memory)
{
    pg_atomic_write_u64(&((ParallelScan *)shared_memory)->next_row, 0);
}

static void attach_worker(CustomScanState *node, shm_toc *, void *shared_memory)
{
    ResultScan *scan = (ResultScan *)node;
    MemoryContext caller_memory = MemoryContextSwitchTo(scan->memory);
    scan->parallel = shared_memory;
    scan->shared_result = &scan->parallel->result;
    set_result(scan, attach_result(scan->shared_result, scan->tuple_descriptor));
    MemoryContextSwitchTo(caller_memory);
}

/* The Gather is about to free the shared memory. */
static void detach_parallel_scan(CustomScanState *node)
{
    ResultScan *scan = (ResultScan *)node;
    scan->is_exhausted |= scan->parallel != nullptr;
    scan->parallel = nullptr;
}

static void explain_scan(CustomScanState *node, List *ancestors, ExplainState *explain)
{
    const ResultScan *scan = (ResultScan *)node;
    const CustomScan *plan = get_plan(scan);
    ExplainPropertyText("Function", get_func_name(scan->function->funcid), explain);
    explain_pushdown(&scan->pushdown, list_nth(plan->custom_exprs, SCAN_PUSHED_CLAUSES),
                     list_nth(plan->custom_private, SCAN_COLUMN_NAMES), node->ss.ps.plan, ancestors, explain);
    if (scan->latest_run.function)
        explain_run_statistics(&scan->latest_run, explain);
}

Node *create_result_scan(CustomScan *)
{
    static const CustomExecMethods methods = {.CustomName = RESULT_SCAN_NAME,
                                              .BeginCustomScan = begin_scan,
                                              .ExecCustomScan = execute_scan,
                                              .EndCustomScan = end_scan,
                                              .ReScanCustomScan = restart_scan,
                                              .EstimateDSMCustomScan = estimate_parallel_scan,
                                              .InitializeDSMCustomScan = init_parallel_scan,
                                              .ReInitializeDSMCustomScan = restart_parallel_scan,
                                              .InitializeWorkerCustomScan = attach_worker,
                                              .ShutdownCustomScan = detach_parallel_scan,
                                              .ExplainCustomScan = explain_scan};
    ResultScan *scan = (ResultScan *)newNode(sizeof(ResultScan), T_CustomScanState);
    scan->scan.methods = &methods;
    return (Node *)scan;
}
