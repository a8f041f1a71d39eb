#include "pg/reader/sink.h"

#include "common/descriptor.h"
#include "pg/base/read_only.h"
#include "pg/base/snapshot.h"
#include "pg/query/input_plan.h"
#include "pg/reader/batch.h"
#include "pg/reader/edge_rows.h"
#include "pg/reader/fit_rows.h"
#include "pg/reader/model_rows.h"
#include "pg/reader/pages.h"
#include "pg/reader/record_rows.h"
#include "pg/reader/writer.h"

#include "executor/tstoreReceiver.h"
#include "nodes/extensible.h"
#include "nodes/makefuncs.h"
#include "tcop/dest.h"
#include "utils/builtins.h"
#include "utils/snapmgr.h"

#define SINK_NAME "gpugraph sink"
constexpr int FIRST_SINK_ID = 1 << 24; /* above any plan_node_id that the planner assigns */

typedef struct SinkState {
    CustomScanState scan;
    bool is_finished;
} SinkState;

static void begin_sink(CustomScanState *node, EState *estate, int flags)
{
    outerPlanState(node) = ExecInitNode(outerPlan(node->ss.ps.plan), estate, flags);
}

static void read_rows(PlanState *child, Writer *writer)
{
    for (TupleTableSlot *slot; slot = ExecProcNode(child), !TupIsNull(slot);) {
        slot_getsomeattrs(slot, writer->layout->field_count);
        write_row(writer, slot->tts_values, slot->tts_isnull);
        /* The first rows may be slow, but reading the clock for every row is too expensive. */
        if (writer->read_row_count < 1024 || writer->read_row_count % 256 == 0)
            report_writer_progress(writer);
    }
}

static Const *serialize_bytes(const void *bytes, size_t size)
{
    text *value = cstring_to_text_with_len(size > 0 ? bytes : "", (int)size);
    return makeConst(BYTEAOID, -1, InvalidOid, -1, PointerGetDatum(value), false, false);
}

/* An aligned copy, or NULL for no bytes. */
static void *deserialize_bytes(const Const *constant)
{
    const bytea *value = DatumGetByteaP(constant->constvalue);
    size_t size = VARSIZE(value) - VARHDRSZ;
    return size > 0 ? memcpy(palloc(size), VARDATA(value), size) : nullptr;
}

static RowAppender *choose_appender(const Layout *layout)
{
    static RowAppender *const appenders[] = {[FAMILY_GRAPH] = append_edge_row,
                                             [FAMILY_RECORDS] = append_record_row,
                                             [FAMILY_DENSE] = append_dense_row,
                                             [FAMILY_MODEL] = append_model_observation,
                                             [FAMILY_SPARSE] = append_sparse_row};
    return layout->table == TABLE_PREDICTIONS ? append_prediction_row
                                              : appenders[algorithms[layout->algorithm_id]->family];
}

static TupleTableSlot *run_sink(CustomScanState *node)
{
    SinkState *sink = (SinkState *)node;
    if (sink->is_finished)
        return nullptr;
    List *private_data = castNode(CustomScan, node->ss.ps.plan)->custom_private;
    Layout *layout = deserialize_bytes(linitial(private_data));
    Channel *channel = open_channel_at(&layout->address); /* first, since it checks the build */
    Writer *writer = open_writer(channel, layout, strVal(lsecond(private_data)), choose_appender(layout));
    MemoryContext caller_memory = MemoryContextSwitchTo(writer->memory);
    writer->model = deserialize_bytes(lthird(private_data));
    MemoryContextSwitchTo(caller_memory);
    if (!try_read_pages(outerPlanState(node), writer))
        read_rows(outerPlanState(node), writer);
    close_writer(writer);
    pfree(layout);
    sink->is_finished = true;
    return nullptr;
}

static void end_sink(CustomScanState *node)
{
    ExecEndNode(outerPlanState(node));
}

/* Only Gather and Append are above a sink, and a finished sink has no more rows to send. */
static void rescan_sink(CustomScanState *)
{
}

static Node *create_sink_state(CustomScan *)
{
    static const CustomExecMethods methods = {.CustomName = SINK_NAME,
                                              .BeginCustomScan = begin_sink,
                                              .ExecCustomScan = run_sink,
                                              .EndCustomScan = end_sink,
                                              .ReScanCustomScan = rescan_sink};
    SinkState *sink = (SinkState *)newNode(sizeof(SinkState), T_CustomScanState);
    sink->scan.methods = &methods;
    return (Node *)sink;
}

static const CustomScanMethods sink_methods = {SINK_NAME, create_sink_state};

void register_sink(void)
{
    RegisterCustomScanMethods(&sink_methods);
}

typedef struct SinkContext {
    List *private_data;
    int next_id;
    bool has_only_unfiltered_scans;
} SinkContext;

static Plan *create_sink_plan(Plan *child, SinkContext *context)
{
    CustomScan *sink = makeNode(CustomScan);
    Plan *plan = &sink->scan.plan;
    ListCell *cell;
    foreach (cell, child->targetlist) {
        TargetEntry *entry = flatCopyTargetEntry(lfirst(cell));
        entry->expr = (Expr *)makeVarFromTargetEntry(OUTER_VAR, entry);
        plan->targetlist = lappend(plan->targetlist, entry);
    }
    plan->lefttree = child;
    plan->plan_node_id = context->next_id++;
    plan->parallel_safe = child->parallel_safe;
    sink->custom_private = context->private_data;
    sink->methods = &sink_methods;
    return plan;
}

/* Pushes sinks below the nodes that return rows unchanged: into workers, and onto each partition's scan. */
/* NOLINTNEXTLINE(misc-no-recursion): bounded by the depth of the plan */
static Plan *add_sinks(Plan *plan, SinkContext *context)
{
    if (is_passthrough_gather(plan)) {
        plan->lefttree = add_sinks(plan->lefttree, context);
        return plan;
    }
    if (!IsA(plan, Append)) {
        context->has_only_unfiltered_scans &= is_unfiltered_scan(plan);
        return create_sink_plan(plan, context);
    }
    ListCell *cell;
    foreach (cell, castNode(Append, plan)->appendplans)
        if (!((Plan *)lfirst(cell))->async_capable)
            lfirst(cell) = add_sinks(lfirst(cell), context);
    return castNode(Append, plan)->nasyncplans > 0 ? create_sink_plan(plan, context) : plan;
}

InputScan plan_input_scan(const Input *input, List *columns, uint32 algorithm_id, TableRole table)
{
    Layout *layout = palloc0(LAYOUT_SIZE(list_length(columns)));
    layout->algorithm_id = algorithm_id;
    layout->table = table;
    layout->weight_field = layout->cost_field = layout->reverse_cost_field = NO_FIELD;
    layout->id_field = layout->time_field = NO_FIELD;
    ListCell *cell;
    foreach (cell, columns)
        layout->fields[layout->field_count++] = describe_field(lfirst(cell));
    return (InputScan){input, columns, plan_input_for_sink(input, columns), layout, "", {}};
}

typedef struct Execution {
    const Input *input;
    PlannedStmt *plan;
    DestReceiver *receiver; /* NULL to read no row */
    uint64 max_row_count;   /* 0 for all */
} Execution;

static void execute_input_plan(void *argument)
{
    const Execution *execution = argument;
    QueryDesc *query = CreateQueryDesc(
        execution->plan, execution->input->text, GetActiveSnapshot(), InvalidSnapshot,
        execution->receiver ? execution->receiver : None_Receiver, nullptr, execution->input->environment, 0);
    ExecutorStart(query, 0);
    check_snapshot_sees_tables(execution->plan);
    if (execution->receiver)
        run_executor(query, execution->max_row_count);
    ExecutorFinish(query);
    ExecutorEnd(query);
    FreeQueryDesc(query);
}

Tuplestorestate *read_input_rows(const Input *input, List *columns, uint64 max_row_count)
{
    Tuplestorestate *rows = tuplestore_begin_heap(false, false, work_mem);
    DestReceiver *receiver = CreateDestReceiver(DestTuplestore);
    SetTuplestoreDestReceiverParams(receiver, rows, CurrentMemoryContext, true, nullptr, nullptr);
    run_read_only(execute_input_plan,
                  &(Execution){input, plan_input_for_sink(input, columns), receiver, max_row_count});
    return rows;
}

void check_input_access(const InputScan *scan)
{
    PlannedStmt plan = *scan->plan;
    plan.jitFlags = 0;
    run_read_only(execute_input_plan, &(Execution){.input = scan->input, .plan = &plan});
}

void run_input_scan(InputScan *scan, Channel *channel)
{
    scan->layout->address = get_channel_address(channel);
    SinkContext context = {list_make3(serialize_bytes(scan->layout, LAYOUT_SIZE(scan->layout->field_count)),
                                      makeString(pstrdup(scan->cost_hint)),
                                      serialize_bytes(scan->model.data, scan->model.len)),
                           FIRST_SINK_ID, true};
    scan->plan->planTree = add_sinks(scan->plan->planTree, &context);
    if (context.has_only_unfiltered_scans)
        scan->plan->jitFlags = 0; /* no expression is evaluated, so JIT compilation is wasted */
    run_read_only(execute_input_plan, &(Execution){scan->input, scan->plan, None_Receiver, 0});
}
