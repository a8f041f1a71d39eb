/* The dependencies are range table entries that no plan node scans, marked by their alias. */
#include "pg/query/plan_dependencies.h"

#include "pg/query/input_plan.h"

#include "access/parallel.h"
#include "nodes/makefuncs.h"

#define RELATION_ALIAS "*gpugraph input*"
#define PARALLEL_UNSAFE_ALIAS "*gpugraph parallel unsafe input*"

static ExecutorStart_hook_type next_executor_start;

static bool has_alias(const RangeTblEntry *entry, const char *alias)
{
    return entry->eref && strcmp(entry->eref->aliasname, alias) == 0;
}

static bool has_parallel_unsafe_input(const PlannedStmt *plan)
{
    ListCell *cell;
    foreach (cell, plan->rtable)
        if (has_alias(lfirst(cell), PARALLEL_UNSAFE_ALIAS))
            return true;
    return false;
}

static RangeTblEntry *add_range_table_entry(Query *query, RTEKind kind, const char *alias)
{
    RangeTblEntry *entry = makeNode(RangeTblEntry);
    entry->rtekind = kind;
    entry->eref = makeAlias(alias, NIL);
    query->rtable = lappend(query->rtable, entry);
    return entry;
}

/*
 * Returns the query of a subplan that nothing executes. Its range table joins the plan's, while the
 * statement's own query stays unchanged: Citus rejects one in which planning has added a distributed table.
 */
static Query *add_unused_subplan(PlannerGlobal *global)
{
    PlannerInfo *root = makeNode(PlannerInfo);
    root->glob = global;
    root->parse = makeNode(Query);
    global->subroots = lappend(global->subroots, root);
    global->subplans = lappend(global->subplans, makeNode(Result));
#if PG_VERSION_NUM >= 170000
    global->subpaths = lappend(global->subpaths, nullptr);
#endif
    return root->parse;
}

void add_input_dependencies(PlannerInfo *root, const Input *input)
{
    bool is_parallel_unsafe;
    const PlannedStmt *plan = plan_all_columns(input, &is_parallel_unsafe);
    Query *query = add_unused_subplan(root->glob);
    ListCell *cell;
    foreach (cell, plan->rtable) {
        const RangeTblEntry *input_entry = lfirst(cell);
        if ((input_entry->rtekind != RTE_RELATION && input_entry->rtekind != RTE_SUBQUERY) ||
            !OidIsValid(input_entry->relid))
            continue;
        RangeTblEntry *entry = add_range_table_entry(query, RTE_RELATION, RELATION_ALIAS);
        entry->relid = input_entry->relid;
        entry->relkind = input_entry->relkind;
        entry->rellockmode = input_entry->rellockmode;
    }
    root->glob->invalItems = list_concat(root->glob->invalItems, plan->invalItems);
    root->glob->dependsOnRole |= plan->dependsOnRole;
    if (is_parallel_unsafe || has_parallel_unsafe_input(plan)) {
        root->glob->parallelModeOK = false;
        add_range_table_entry(query, RTE_RESULT, PARALLEL_UNSAFE_ALIAS);
    }
}

static void start_executor(QueryDesc *query, int flags)
{
    /* Subplans that were planned before the call can contain a Gather, which then runs without workers. */
    if (query->plannedstmt->parallelModeNeeded && has_parallel_unsafe_input(query->plannedstmt)) {
        query->plannedstmt = memcpy(palloc(sizeof(PlannedStmt)), query->plannedstmt, sizeof(PlannedStmt));
        query->plannedstmt->parallelModeNeeded = false;
    }
    (next_executor_start ? next_executor_start : standard_ExecutorStart)(query, flags);
    if (IsParallelWorker())
        return;
    /* An open relation cannot be truncated, altered or dropped by the cursor's own transaction. */
    ListCell *cell;
    foreach (cell, query->plannedstmt->rtable)
        if (lfirst_node(RangeTblEntry, cell)->rtekind == RTE_RELATION &&
            has_alias(lfirst(cell), RELATION_ALIAS))
            open_range_table_relation(query->estate, foreach_current_index(cell) + 1);
}

void install_dependency_hook(void)
{
    next_executor_start = ExecutorStart_hook;
    ExecutorStart_hook = start_executor;
}
