#include "pg/cache/input_identity.h"

#include "pg/query/input_plan.h"
#include "pg/reader/layout.h"

#include "access/genam.h"
#include "access/table.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "catalog/catalog.h"
#include "lib/ilist.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteHandler.h"
#include "utils/guc.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

static void append_number(StringInfo bytes, uint64 number)
{
    appendBinaryStringInfo(bytes, (char *)&number, sizeof number);
}

static void init_identity(InputIdentity *identity, KeyFormat format, bool is_table_input)
{
    identity->tables = NIL;
    initStringInfo(&identity->edges);
    for (int v = 0; v < EDGE_VALUE_COUNT; v++)
        initStringInfo(&identity->values[v]);
    append_number(&identity->edges, format);
    append_number(&identity->edges, is_table_input);
}

/* `columns` has a number for each field of the layout. */
static void append_columns(InputIdentity *identity, const Layout *layout, const int *columns)
{
    const int fields[] = {0,
                          1,
                          layout->cost_field,
                          layout->reverse_cost_field,
                          layout->weight_field,
                          layout->id_field,
                          layout->time_field};
    const size_t first_value = lengthof(fields) - EDGE_VALUE_COUNT;
    for (size_t i = 0; i < lengthof(fields); i++) {
        StringInfo bytes = i >= first_value ? &identity->values[i - first_value] : &identity->edges;
        append_number(bytes, fields[i] == NO_FIELD ? InvalidOid : layout->fields[fields[i]].type);
        append_number(bytes, fields[i] == NO_FIELD ? 0 : columns[fields[i]]);
    }
}

/* Catalogs are updated in place, which neither the visibility map nor a snapshot reflects. */
static bool is_user_heap_table(Oid table)
{
    Relation relation = table_open(table, NoLock);
    char kind = relation->rd_rel->relkind;
    bool is_heap = (kind == RELKIND_RELATION || kind == RELKIND_MATVIEW) && !IsCatalogRelation(relation) &&
                   relation->rd_tableam == GetHeapamTableAmRoutine();
    table_close(relation, NoLock);
    return is_heap;
}

/* A partial index implies a filter that the plan does not show. */
static bool is_full_index_scan(const IndexOnlyScan *scan)
{
    if (scan->indexqual != NIL || scan->indexorderby != NIL)
        return false;
    Relation index = index_open(scan->indexid, AccessShareLock);
    bool is_full = RelationGetIndexPredicate(index) == NIL;
    index_close(index, NoLock);
    return is_full;
}

/* The table's column that `field` of a scan returns, or 0. */
static AttrNumber get_scanned_attribute(const Plan *plan, int field)
{
    const Expr *expression = list_nth_node(TargetEntry, plan->targetlist, field)->expr;
    if (IsA(plan, IndexOnlyScan) && IsA(expression, Var) && ((const Var *)expression)->varno == INDEX_VAR)
        expression = list_nth_node(TargetEntry, ((const IndexOnlyScan *)plan)->indextlist,
                                   ((const Var *)expression)->varattno - 1)
                         ->expr;
    return IsA(expression, Var) ? Max(((const Var *)expression)->varattno, 0) : 0;
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the plan */
static bool append_table_scans(InputIdentity *identity, const InputScan *scan, const Plan *plan)
{
    if (plan->qual != NIL || plan->initPlan != NIL)
        return false;
    if (is_passthrough_gather(plan))
        return append_table_scans(identity, scan, plan->lefttree);
    if (IsA(plan, Append)) {
        ListCell *cell;
        foreach (cell, ((const Append *)plan)->appendplans)
            if (!append_table_scans(identity, scan, lfirst(cell)))
                return false;
        return true;
    }
    if (!IsA(plan, SeqScan) && !(IsA(plan, IndexOnlyScan) && is_full_index_scan((const IndexOnlyScan *)plan)))
        return false;
    Oid table = rt_fetch(((const Scan *)plan)->scanrelid, scan->plan->rtable)->relid;
    int attributes[MAX_EDGE_FIELDS] = {};
    for (int field = 0; field < scan->layout->field_count; field++) {
        attributes[field] = get_scanned_attribute(plan, field);
        if (attributes[field] == 0)
            return false;
    }
    identity->tables = lappend_oid(identity->tables, table);
    append_number(&identity->edges, table);
    append_columns(identity, scan->layout, attributes);
    return is_user_heap_table(table);
}

bool identify_table_input(InputIdentity *identity, const InputScan *scan, KeyFormat format)
{
    init_identity(identity, format, true);
    return append_table_scans(identity, scan, scan->plan->planTree) && identity->tables != NIL;
}

/* A sequence is read without a snapshot. */
static bool has_sequence_scan(const PlannedStmt *plan)
{
    ListCell *cell;
    foreach (cell, plan->rtable) {
        const RangeTblEntry *entry = lfirst(cell);
        if (entry->rtekind == RTE_RELATION && entry->relkind == RELKIND_SEQUENCE)
            return true;
    }
    return false;
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the query */
static bool has_table_sample(Node *node, void *)
{
    if (!node)
        return false;
    if (IsA(node, Query))
        return query_tree_walker((Query *)node, AS_WALKER(has_table_sample), nullptr, 0);
    return IsA(node, TableSampleClause) || expression_tree_walker(node, AS_WALKER(has_table_sample), nullptr);
}

bool identify_query_input(InputIdentity *identity, const InputScan *scan, KeyFormat format)
{
    Node *query = linitial(QueryRewrite(copyObject(scan->input->query)));
    if (contain_volatile_functions(query) || has_table_sample(query, nullptr) ||
        has_sequence_scan(scan->plan))
        return false;
    int positions[MAX_EDGE_FIELDS] = {};
    for (int field = 0; field < scan->layout->field_count; field++)
        positions[field] = ((const InputColumn *)list_nth(scan->columns, field))->position;
    init_identity(identity, format, false);
    append_columns(identity, scan->layout, positions);
    appendStringInfoString(&identity->edges, nodeToString(query));
    return true;
}

/* Lives in the executor's memory, because the address of an EState is reused. */
typedef struct Execution {
    dlist_node node;
    const EState *estate;
    uint64 id;
    MemoryContextCallback callback;
} Execution;

static dlist_head executions = DLIST_STATIC_INIT(executions);

static void unlink_execution(void *execution)
{
    dlist_delete(&((Execution *)execution)->node);
}

static uint64 get_execution_id(EState *estate)
{
    static uint64 last_id;
    dlist_iter iterator;
    dlist_foreach(iterator, &executions)
    {
        const Execution *execution = dlist_container(Execution, node, iterator.cur);
        if (execution->estate == estate)
            return execution->id;
    }
    Execution *execution = MemoryContextAlloc(estate->es_query_cxt, sizeof(Execution));
    *execution = (Execution){
        .estate = estate, .id = ++last_id, .callback = {.func = unlink_execution, .arg = execution}};
    dlist_push_head(&executions, &execution->node);
    MemoryContextRegisterResetCallback(estate->es_query_cxt, &execution->callback);
    return execution->id;
}

static void append_snapshot(StringInfo bytes, Snapshot snapshot)
{
    const uint64 fields[] = {snapshot->xmin, snapshot->xmax,    snapshot->curcid,
                             snapshot->xcnt, snapshot->subxcnt, snapshot->suboverflowed};
    appendBinaryStringInfo(bytes, (const char *)fields, sizeof fields);
    for (uint32 i = 0; i < snapshot->xcnt; i++)
        append_number(bytes, snapshot->xip[i]);
    for (int32 i = 0; i < snapshot->subxcnt && snapshot->subxip; i++)
        append_number(bytes, snapshot->subxip[i]);
}

/* A statement can call set_config() between two calls, and a cursor's client can run SET. */
static void append_settings(StringInfo bytes)
{
    size_t max_size = EstimateGUCStateSpace(), size;
    char *settings = palloc(max_size);
    SerializeGUCState(max_size, settings);
    memcpy(&size, settings, sizeof size);
    appendBinaryStringInfo(bytes, settings, (int)Min(sizeof size + size, max_size));
    pfree(settings);
}

StringInfoData identify_statement_state(EState *estate, bool includes_settings)
{
    StringInfoData bytes;
    initStringInfo(&bytes);
    const uint64 fields[] = {get_execution_id(estate),
                             GetCurrentSubTransactionId(),
                             GetCurrentCommandId(false),
                             GetUserId(),
                             GetOuterUserId(),
                             GetSessionUserId(),
                             includes_settings ? GetCurrentStatementStartTimestamp() : 0};
    appendBinaryStringInfo(&bytes, (const char *)fields, sizeof fields);
    append_snapshot(&bytes, GetActiveSnapshot());
    if (includes_settings)
        append_settings(&bytes);
    return bytes;
}
