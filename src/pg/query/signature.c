#include "pg/query/signature.h"

#include "common/descriptor.h"

#include "access/htup_details.h"
#include "catalog/pg_language.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/syscache.h"

static const char *get_text_attribute(HeapTuple procedure, AttrNumber attribute)
{
    bool is_null;
    Datum value = SysCacheGetAttr(PROCOID, procedure, attribute, &is_null);
    return is_null ? "" : TextDatumGetCString(value);
}

int find_algorithm(Oid function)
{
    HeapTuple procedure = SearchSysCache1(PROCOID, ObjectIdGetDatum(function));
    if (!HeapTupleIsValid(procedure))
        return NO_ALGORITHM;
    int algorithm = NO_ALGORITHM;
    if (((Form_pg_proc)GETSTRUCT(procedure))->prolang == ClanguageId &&
        strstr(get_text_attribute(procedure, Anum_pg_proc_probin), "gpugraph")) {
        const char *symbol = get_text_attribute(procedure, Anum_pg_proc_prosrc);
        for (int i = 0; i < (int)algorithm_count; i++)
            if (strcmp(symbol, algorithms[i]->name) == 0)
                algorithm = i;
    }
    ReleaseSysCache(procedure);
    return algorithm;
}

typedef struct ArgumentWalk {
    void (*visit)(const InputArgument *, void *);
    void *context;
    List *cte_names;
} ArgumentWalk;

static void visit_call(FuncExpr *call, const ArgumentWalk *walk)
{
    int algorithm = call->funcretset ? find_algorithm(call->funcid) : NO_ALGORITHM;
    if (algorithm == NO_ALGORITHM)
        return;
    ListCell *cell;
    foreach (cell, call->args) {
        InputArgument argument = {call, foreach_current_index(cell), (Node **)&lfirst(cell), walk->cte_names};
        if (IsA(lfirst(cell), NamedArgExpr)) {
            argument.parameter_index = lfirst_node(NamedArgExpr, cell)->argnumber;
            argument.expression = (Node **)&lfirst_node(NamedArgExpr, cell)->arg;
        }
        if (argument.parameter_index < count_inputs(algorithms[algorithm]))
            walk->visit(&argument, walk->context);
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by the depth of the query */
static bool walk_arguments(Node *node, void *context)
{
    ArgumentWalk walk = *(ArgumentWalk *)context;
    if (!node)
        return false;
    if (!IsA(node, Query)) {
        expression_tree_walker(node, AS_WALKER(walk_arguments), &walk);
        if (IsA(node, FuncExpr))
            visit_call((FuncExpr *)node, &walk);
        return false;
    }
    Query *query = (Query *)node;
    ArgumentWalk body = walk;
    ListCell *cell;
    body.cte_names = list_copy(walk.cte_names);
    foreach (cell, query->cteList)
        body.cte_names = lappend(body.cte_names, makeString(lfirst_node(CommonTableExpr, cell)->ctename));
    /* Without RECURSIVE, a CTE sees only those before it. */
    foreach (cell, query->cteList) {
        ArgumentWalk cte = body;
        if (!query->hasRecursive)
            cte.cte_names = list_truncate(list_copy(body.cte_names),
                                          list_length(walk.cte_names) + foreach_current_index(cell));
        walk_arguments(lfirst_node(CommonTableExpr, cell)->ctequery, &cte);
    }
    return query_tree_walker(query, AS_WALKER(walk_arguments), &body, QTW_IGNORE_CTE_SUBQUERIES);
}

void visit_input_arguments(Query *query, void (*visit)(const InputArgument *, void *), void *context)
{
    walk_arguments((Node *)query, &(ArgumentWalk){visit, context, NIL});
}
