/* The planner support function: binds a call's inputs, and estimates its row count. */
#include "pg/base/compat.h"

#include "common/descriptor.h"
#include "pg/base/build_check.h"
#include "pg/base/snapshot.h"
#include "pg/call/call.h"
#include "pg/call/dense_call.h"
#include "pg/call/graph_estimate.h"
#include "pg/call/model_call.h"
#include "pg/call/record_call.h"
#include "pg/call/sparse_call.h"
#include "pg/query/binding.h"
#include "pg/query/input.h"
#include "pg/query/input_names.h"
#include "pg/query/plan_dependencies.h"
#include "pg/query/signature.h"

#include "catalog/namespace.h"
#include "nodes/nodeFuncs.h"
#include "nodes/supportnodes.h"

/* Arguments that are not constants are left NULL. */
static bool describe_constant_arguments(Call *call, const FuncExpr *function)
{
    if (!describe_call(call, function->funcid) || list_length(function->args) != call->argument_count)
        return false;
    for (int i = 0; i < call->argument_count; i++) {
        const Const *value = list_nth(function->args, i);
        bool is_known = IsA(value, Const) && !value->constisnull;
        set_call_argument(call, i, (const Node *)value, is_known ? value->constvalue : 0, !is_known);
    }
    return true;
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by the depth of the query */
static bool has_node_from_location(Node *node, void *location)
{
    if (node && IsA(node, Query))
        return query_tree_walker((Query *)node, AS_WALKER(has_node_from_location), location, 0);
    return exprLocation(node) >= *(int *)location ||
           expression_tree_walker(node, AS_WALKER(has_node_from_location), location);
}

/* Query levels are already merged, so `location` in the text is used: a CTE is in scope after its body. */
static List *list_ctes_in_scope(const PlannerInfo *root, int location)
{
    List *names = NIL;
    for (; root; root = root->parent_root) {
        ListCell *cell;
        foreach (cell, root->parse->cteList) {
            CommonTableExpr *cte = lfirst(cell);
            if (location < 0 || root->parse->hasRecursive ||
                (cte->location < location && !has_node_from_location(cte->ctequery, &location)))
                names = lappend(names, makeString(cte->ctename));
        }
    }
    return names;
}

/* Returns the argument to execute. `should_add_dependencies` is false once the range table is final. */
static Node *bind_input(PlannerInfo *root, Node *argument, bool should_add_dependencies)
{
    int location = exprLocation(argument);
    Binding binding = {.search_path = namespace_search_path, .cte_names = list_ctes_in_scope(root, location)};
    const Input *input = should_add_dependencies ? open_constant_input(argument, &binding) : nullptr;
    if (input) {
        require_any_select_privilege(input);
        add_input_dependencies(root, input);
        if (is_planning_utility_statement())
            advance_statement_snapshot();
    }
    if (exprType(argument) == TEXTOID)
        return input ? make_bound_constant(input->text, &binding, location)
                     : prepend_binding(argument, &binding);
    if (IsA(argument, Const) && !castNode(Const, argument)->constisnull && location >= 0)
        reject_outer_name(lock_relation_name(castNode(Const, argument)->constvalue)->relname,
                          binding.cte_names, nullptr);
    return argument;
}

static void bind_inputs(PlannerInfo *root, FuncExpr *function, bool should_add_dependencies)
{
    int algorithm = find_algorithm(function->funcid);
    for (int i = 0; algorithm != NO_ALGORITHM && i < count_inputs(algorithms[algorithm]); i++) {
        ListCell *argument = list_nth_cell(function->args, i);
        lfirst(argument) = bind_input(root, lfirst(argument), should_add_dependencies);
    }
}

static double estimate_row_count(const Call *call)
{
    static double (*const estimators[])(const Call *,
                                        const Input *) = {[FAMILY_GRAPH] = estimate_graph_row_count,
                                                          [FAMILY_RECORDS] = estimate_record_count,
                                                          [FAMILY_DENSE] = estimate_dense_row_count,
                                                          [FAMILY_MODEL] = estimate_model_row_count,
                                                          [FAMILY_SPARSE] = estimate_sparse_row_count};
    if (call->arguments[0].is_null)
        return -1;
    return estimators[call->algorithm->family](call, open_call_input(call, call->arguments[0].name));
}

static FuncExpr *simplify_call(const SupportRequestSimplify *request)
{
    if (find_algorithm(request->fcall->funcid) == NO_ALGORITHM)
        report_unknown_function(request->fcall->funcid);
    PlannerInfo *root = request->root;
    if (!root || !root->parse || root->simple_rel_array)
        return nullptr;
    FuncExpr *function = copyObject(request->fcall);
    bind_inputs(root, function, true);
    return function;
}

static SupportRequestRows *estimate_call(SupportRequestRows *request)
{
    if (!request->root || !IsA(request->node, FuncExpr))
        return nullptr;
    FuncExpr *function = (FuncExpr *)request->node;
    /* A subquery is simplified before it is merged into its parent, without the parent's CTEs. */
    if (list_ctes_in_scope(request->root, -1) != NIL)
        bind_inputs(request->root, function, false);
    Call call;
    request->rows = describe_constant_arguments(&call, function) ? estimate_row_count(&call) : -1;
    return request->rows >= 0 ? request : nullptr;
}

PG_FUNCTION_INFO_V1(gpugraph_support);
Datum gpugraph_support(PG_FUNCTION_ARGS)
{
    Node *request = (Node *)PG_GETARG_POINTER(0);
    if (IsA(request, SupportRequestSimplify))
        PG_RETURN_POINTER(simplify_call((SupportRequestSimplify *)request));
    PG_RETURN_POINTER(IsA(request, SupportRequestRows) ? estimate_call((SupportRequestRows *)request)
                                                       : nullptr);
}
