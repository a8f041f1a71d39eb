#include "pg/query/input_plan.h"

#include "pg/base/read_only.h"

#include "access/table.h"
#include "optimizer/clauses.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/paths.h"
#include "optimizer/plancat.h"
#include "rewrite/rewriteHandler.h"
#include "storage/bufmgr.h"
#include "tcop/tcopprot.h"
#include "utils/rel.h"

constexpr double BYTES_PER_WORKER = 16 << 20;

static get_relation_info_hook_type next_relation_info;
static bool is_planning_for_sink;

typedef struct PlanContext {
    const Input *input;
    Query *query;
    bool is_for_sink;
    PlannedStmt *plan;
    bool is_parallel_unsafe;
} PlanContext;

static double count_toast_pages(Oid table)
{
    Relation relation = table_open(table, NoLock);
    Oid toast_id = relation->rd_rel->reltoastrelid;
    table_close(relation, NoLock);
    if (!OidIsValid(toast_id))
        return 0;
    Relation toast = table_open(toast_id, AccessShareLock);
    double page_count = RelationGetNumberOfBlocks(toast);
    table_close(toast, AccessShareLock);
    return page_count;
}

/*
 * The planner adds a worker each time a table triples, and ignores TOAST. Reading scales better, so the
 * worker count is proportional to the size. The table's parallel_workers and the server's limits still apply.
 */
static void set_worker_count(PlannerInfo *root, Oid table, bool is_inheritance_parent, RelOptInfo *rel)
{
    if (next_relation_info)
        next_relation_info(root, table, is_inheritance_parent, rel);
    if (!is_planning_for_sink || is_inheritance_parent || rel->pages == 0 || !root->glob->parallelModeOK)
        return;
    double page_count = rel->pages + count_toast_pages(table);
    if (page_count < min_parallel_table_scan_size)
        return;
    if (rel->rel_parallel_workers == -1) {
        int default_worker_count =
            compute_parallel_worker(rel, page_count, -1, max_parallel_workers_per_gather);
        rel->rel_parallel_workers =
            (int)Max(default_worker_count, Min(page_count * BLCKSZ / BYTES_PER_WORKER, 1024));
    }
    if (page_count > 2.0 * rel->pages)
        parallel_setup_cost = 0;
}

void install_worker_count_hook(void)
{
    next_relation_info = get_relation_info_hook;
    get_relation_info_hook = set_worker_count;
}

static void plan_query(void *argument)
{
    PlanContext *context = argument;
    Query *query = linitial(QueryRewrite(copyObject(context->query)));
    context->is_parallel_unsafe = max_parallel_hazard(query) == PROPARALLEL_UNSAFE;
    const double setup_cost = parallel_setup_cost, tuple_cost = parallel_tuple_cost;
    const bool was_for_sink = is_planning_for_sink;
    is_planning_for_sink = context->is_for_sink;
    if (context->is_for_sink)
        parallel_tuple_cost = 0; /* no row will pass through Gather */
    PG_TRY();
    {
        context->plan = pg_plan_query(query, context->input->text, CURSOR_OPT_PARALLEL_OK, nullptr);
    }
    PG_FINALLY();
    {
        parallel_setup_cost = setup_cost;
        parallel_tuple_cost = tuple_cost;
        is_planning_for_sink = was_for_sink;
    }
    PG_END_TRY();
}

bool is_passthrough_gather(const Plan *plan)
{
    if (!IsA(plan, Gather) && !IsA(plan, GatherMerge))
        return false;
    ListCell *cell;
    foreach (cell, plan->targetlist) {
        TargetEntry *entry = lfirst(cell);
        if (!IsA(entry->expr, Var) || castNode(Var, entry->expr)->varattno != entry->resno)
            return false;
    }
    return plan->qual == NIL;
}

PlannedStmt *plan_input_for_sink(const Input *input, List *columns)
{
    PlanContext context = {
        .input = input, .query = select_columns(input, columns, false), .is_for_sink = true};
    run_read_only(plan_query, &context);
    if (context.plan->parallelModeNeeded && !is_passthrough_gather(context.plan->planTree)) {
        context.is_for_sink = false;
        run_read_only(plan_query, &context);
    }
    return context.plan;
}

PlannedStmt *plan_all_columns(const Input *input, bool *is_parallel_unsafe)
{
    PlanContext context = {.input = input, .query = input->query};
    run_read_only(plan_query, &context);
    *is_parallel_unsafe = context.is_parallel_unsafe;
    return context.plan;
}

double estimate_distinct_count(const Input *input, InputColumn *column)
{
    PlanContext context = {.input = input, .query = select_columns(input, list_make1(column), true)};
    run_read_only(plan_query, &context);
    return has_read_privileges(context.plan) ? context.plan->planTree->plan_rows : -1;
}
