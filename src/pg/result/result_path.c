#include "pg/result/result_path.h"

#include "common/descriptor.h"
#include "common/size_limits.h"
#include "pg/call/call.h"
#include "pg/result/pushdown.h"
#include "pg/result/result_scan.h"
#include "pg/result/row_type.h"

#include "access/htup_details.h"
#include "funcapi.h"
#include "nodes/makefuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/restrictinfo.h"
#include "parser/parsetree.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#define SORT_OPERATORS_PER_ROW 2 /* the engine's radix sort, in units of cpu_operator_cost */
#define LEADER_SHARE_PER_WORKER                                                                              \
    0.3 /* of its time that the leader spends on a worker, as PostgreSQL assumes */

static const CustomScanMethods scan_methods = {RESULT_SCAN_NAME, create_result_scan};
static set_rel_pathlist_hook_type next_pathlist_hook;

/* What the paths of one call have in common. */
typedef struct PathContext {
    PlannerInfo *root;
    RelOptInfo *relation;
    const Path *function_path;
    const Algorithm *algorithm;
    List *pushed_clauses;
    int worker_count;
} PathContext;

static FuncExpr *get_function(const RangeTblEntry *entry)
{
    return (FuncExpr *)linitial_node(RangeTblFunction, entry->functions)->funcexpr;
}

/* One Var for each column that the query uses, in the order of the columns, and then the whole row. */
static List *list_used_vars(const RelOptInfo *relation, List *clauses)
{
    Var *vars[MAX_RESULT_COLUMNS + 2] = {};
    ListCell *cell;
    foreach (cell, pull_var_clause((Node *)list_make2(relation->reltarget->exprs, clauses),
                                   PVC_RECURSE_PLACEHOLDERS)) {
        Var *var = lfirst(cell);
        if (var->varno == (int)relation->relid)
            vars[var->varattno > 0 ? var->varattno - 1 : MAX_RESULT_COLUMNS + 1] = var;
    }
    List *used = NIL;
    for (size_t i = 0; i < lengthof(vars); i++)
        used = vars[i] ? lappend(used, vars[i]) : used;
    return used;
}

static Plan *create_scan_plan(PlannerInfo *root, RelOptInfo *relation, CustomPath *path, List *targets,
                              List *clauses, List *)
{
    const RangeTblEntry *entry = planner_rt_fetch(relation->relid, root);
    CustomScan *scan = makeNode(CustomScan);
    scan->scan.plan.targetlist = targets;
    scan->scan.plan.qual = extract_actual_clauses(clauses, false);
    scan->custom_exprs = copyObject(list_make2(get_function(entry), lsecond(path->custom_private)));
    scan->custom_private = list_make2(linitial(path->custom_private), copyObject(entry->eref->colnames));
    scan->flags = path->flags;
    scan->methods = &scan_methods;
    ListCell *cell;
    foreach (cell, list_used_vars(relation, scan->scan.plan.qual)) {
        AttrNumber position = (AttrNumber)(foreach_current_index(cell) + 1);
        scan->custom_scan_tlist =
            lappend(scan->custom_scan_tlist,
                    makeTargetEntry(copyObject((Expr *)lfirst(cell)), position, nullptr, false));
    }
    return &scan->scan.plan;
}

/* The parser types a polymorphic column by an argument's written position, and can disagree with the
 * function. */
static void check_column_types(List *vars, TupleDesc tuple_descriptor)
{
    ListCell *cell;
    foreach (cell, vars) {
        const Var *var = lfirst(cell);
        if (var->varattno <= 0 || var->varattno > tuple_descriptor->natts)
            continue;
        Oid type = TupleDescAttr(tuple_descriptor, var->varattno - 1)->atttypid;
        if (var->vartype != type)
            ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                    errmsg("key_type or start must be written directly after the input"),
                    errdetail("PostgreSQL takes the type of the keys from that position, and found %s there "
                              "instead of %s.",
                              format_type_be(var->vartype), format_type_be(type)));
    }
}

static Const *make_pushdown_constant(const Pushdown *pushdown)
{
    text *bytes = cstring_to_text_with_len((const char *)pushdown, sizeof *pushdown);
    return makeConst(BYTEAOID, -1, InvalidOid, -1, PointerGetDatum(bytes), false, false);
}

static Path *create_scan_path(const PathContext *context, const Pushdown *pushdown, List *pathkeys,
                              int worker_count)
{
    static const CustomPathMethods methods = {.CustomName = RESULT_SCAN_NAME,
                                              .PlanCustomPath = create_scan_plan};
    CustomPath *custom = makeNode(CustomPath);
    custom->flags = CUSTOMPATH_SUPPORT_PROJECTION;
    custom->methods = &methods;
    custom->custom_private = list_make2(make_pushdown_constant(pushdown), context->pushed_clauses);
    Path *path = &custom->path;
    *path = *context->function_path;
    path->type = T_CustomPath;
    path->pathtype = T_CustomScan;
    path->pathkeys = pathkeys;
    path->parallel_safe = path->parallel_aware = worker_count > 0;
    path->parallel_workers = worker_count;

    const RelOptInfo *relation = context->relation;
    Cost run_cost = path->total_cost - path->startup_cost;
    if ((int)pushdown->predicate_count == list_length(relation->baserestrictinfo))
        run_cost *= relation->rows / Max(relation->tuples, 1);
    double leader_share =
        worker_count == 0 || parallel_leader_participation ? 1 - LEADER_SHARE_PER_WORKER * worker_count : 0;
    double process_count = worker_count + Max(leader_share, 0);
    path->startup_cost +=
        pushdown->sort_key_count * SORT_OPERATORS_PER_ROW * cpu_operator_cost * relation->rows;
    path->total_cost = path->startup_cost + run_cost / process_count;
    path->rows = clamp_row_est(path->rows / process_count);
    return path;
}

static void add_scan_paths(const PathContext *context, const Pushdown *pushdown, List *pathkeys)
{
    add_path(context->relation, create_scan_path(context, pushdown, pathkeys, 0));
    if (context->worker_count > 0)
        add_partial_path(context->relation,
                         create_scan_path(context, pushdown, pathkeys, context->worker_count));
}

static void add_sorted_paths(const PathContext *context, Pushdown pushdown, List *pathkeys)
{
    if (pathkeys != NIL && push_down_order(&pushdown, pathkeys, context->relation, context->algorithm))
        add_scan_paths(context, &pushdown, pathkeys);
}

/* As many as would scan the same rows in a table, or 0 if the scan must stay in the leader. */
static int choose_worker_count(const PathContext *context, const FuncExpr *function)
{
    PlannerInfo *root = context->root;
    RelOptInfo *relation = context->relation;
    /* Only a constant input is known to be readable in parallel mode. */
    if (!root->glob->parallelModeOK || relation->reloptkind != RELOPT_BASEREL || relation->lateral_relids ||
        !is_fixed_expression((Node *)function->args) ||
        !is_parallel_safe(root, (Node *)relation->baserestrictinfo) ||
        !is_parallel_safe(root, (Node *)relation->reltarget->exprs))
        return 0;
    for (int i = 0; i < count_inputs(context->algorithm); i++)
        if (!IsA(list_nth(function->args, i), Const))
            return 0;
    /* A domain's constraints can call any function. */
    TupleDesc tuple_descriptor = build_row_descriptor(function);
    double row_bytes = MAXALIGN(SizeofHeapTupleHeader) + sizeof(ItemIdData);
    for (int c = 0; c < tuple_descriptor->natts; c++) {
        Oid type = TupleDescAttr(tuple_descriptor, c)->atttypid;
        if (get_typtype(type) == TYPTYPE_DOMAIN)
            return 0;
        row_bytes += get_typavgwidth(type, -1);
    }
    return compute_parallel_worker(relation, relation->tuples * row_bytes / BLCKSZ, -1,
                                   max_parallel_workers_per_gather);
}

/* For a merge join on the first column, which most functions return in order. */
static List *build_first_column_pathkeys(const PathContext *context, List *vars)
{
    Var *first = vars != NIL ? linitial(vars) : nullptr;
    Oid less = first && first->varattno == 1 ? lookup_type_cache(first->vartype, TYPECACHE_LT_OPR)->lt_opr
                                             : InvalidOid;
    if (!OidIsValid(less))
        return NIL;
    List *pathkeys = build_pathkeys(context->root, (Expr *)first, less, context->relation->relids);
    return truncate_useless_pathkeys(context->root, context->relation, pathkeys);
}

static void replace_function_path(PathContext *context, const RangeTblEntry *entry)
{
    RelOptInfo *relation = context->relation;
    FuncExpr *function = get_function(entry);
    TupleDesc tuple_descriptor = build_row_descriptor(function);
    int extra_column_count = tuple_descriptor->natts - count_result_columns(context->algorithm);
    if (extra_column_count < 0 || extra_column_count > context->algorithm->is_groupable)
        return;
    List *vars = list_used_vars(relation, extract_actual_clauses(relation->baserestrictinfo, false));
    check_column_types(vars, tuple_descriptor);
    Pushdown pushdown = {};
    /* Ordinality numbers the rows of the whole result. */
    if (entry->funcordinality) {
        if (vars == NIL || llast_node(Var, vars)->varattno > 0)
            relation->pathlist =
                list_make1(create_scan_path(context, &pushdown, context->function_path->pathkeys, 0));
        return;
    }
    PlannerInfo *root = context->root;
    relation->pathlist = NIL;
    context->pushed_clauses = push_down_filters(&pushdown, relation, context->algorithm);
    if (push_down_limit(&pushdown, root, relation, context->algorithm)) {
        add_scan_paths(context, &pushdown, root->sort_pathkeys);
        return;
    }
    context->worker_count = choose_worker_count(context, function);
    relation->consider_parallel = context->worker_count > 0;
    add_scan_paths(context, &pushdown, NIL);
    add_sorted_paths(context, pushdown, root->query_pathkeys);
    add_sorted_paths(context, pushdown, build_first_column_pathkeys(context, vars));
}

static void add_result_paths(PlannerInfo *root, RelOptInfo *relation, Index index, RangeTblEntry *entry)
{
    const Path *path = list_length(relation->pathlist) == 1 ? linitial(relation->pathlist) : nullptr;
    Call call;
    if (path && path->pathtype == T_FunctionScan && list_length(entry->functions) == 1 &&
        IsA(get_function(entry), FuncExpr) && describe_call(&call, get_function(entry)->funcid))
        replace_function_path(&(PathContext){root, relation, path, call.algorithm, NIL, 0}, entry);
    if (next_pathlist_hook)
        next_pathlist_hook(root, relation, index, entry);
}

void install_result_scan(void)
{
    RegisterCustomScanMethods(&scan_methods);
    next_pathlist_hook = set_rel_pathlist_hook;
    set_rel_pathlist_hook = add_result_paths;
}
