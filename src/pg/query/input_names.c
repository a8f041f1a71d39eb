#include "pg/query/input_names.h"

#include "catalog/namespace.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

void reject_outer_name(char *name, List *cte_names, QueryEnvironment *environment)
{
    if (list_member(cte_names, makeString(name)))
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("an input cannot read \"%s\", a CTE of the enclosing query", name),
                errhint("Move the WITH clause into the input. If a table is meant, pass its name as text, "
                        "qualified with its schema."));
    if (get_visible_ENR_metadata(environment, name))
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("an input cannot read \"%s\", a transition table of the trigger", name),
                errhint("Copy its rows to a temporary table. If a table is meant, pass its name as text, "
                        "qualified with its schema."));
}

RangeVar *lock_relation_name(Oid relation)
{
    LockRelationOid(relation, AccessShareLock);
    char *name = get_rel_name(relation);
    if (!name)
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
                errmsg("relation with OID %u does not exist", relation));
    return makeRangeVar(get_namespace_name_or_temp(get_rel_namespace(relation)), name, -1);
}

typedef struct NameWalk {
    Binding *binding;
    QueryEnvironment *environment;
    List *inner_cte_names;
} NameWalk;

static void resolve_reference(RangeVar *reference, const NameWalk *walk)
{
    if (!reference->schemaname && list_member(walk->inner_cte_names, makeString(reference->relname)))
        return;
    if (!reference->schemaname && !walk->binding->is_stored)
        reject_outer_name(reference->relname, walk->binding->cte_names, walk->environment);

    const char *name = quote_qualified_identifier(reference->schemaname, reference->relname);
    Oid relation = find_bound_relation(walk->binding, name);
    if (!OidIsValid(relation))
        relation = RangeVarGetRelid(reference, AccessShareLock, true);
    if (!OidIsValid(relation))
        return;
    add_bound_relation(walk->binding, name, relation);

    RangeVar *current = lock_relation_name(relation);
    if (!reference->alias && strcmp(current->relname, reference->relname) != 0)
        reference->alias = makeAlias(reference->relname, NIL); /* column references use the old name */
    reference->catalogname = nullptr;
    reference->schemaname = current->schemaname;
    reference->relname = current->relname;
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by the depth of the query */
static bool walk_names(Node *node, void *context)
{
    NameWalk walk = *(NameWalk *)context;
    if (!node || IsA(node, LockingClause)) /* its names are aliases */
        return false;
    if (IsA(node, RangeVar)) {
        resolve_reference((RangeVar *)node, &walk);
        return false;
    }
    if (!IsA(node, SelectStmt) || !castNode(SelectStmt, node)->withClause)
        return raw_expression_tree_walker(node, AS_WALKER(walk_names), &walk);

    SelectStmt body = *(SelectStmt *)node;
    const WithClause *with = body.withClause;
    body.withClause = nullptr;
    walk.inner_cte_names = list_copy(walk.inner_cte_names);
    ListCell *cell;
    /* Without RECURSIVE, a CTE sees only those before it. */
    foreach (cell, with->ctes) {
        CommonTableExpr *cte = lfirst(cell);
        if (!with->recursive)
            walk_names(cte->ctequery, &walk);
        walk.inner_cte_names = lappend(walk.inner_cte_names, makeString(cte->ctename));
    }
    if (with->recursive)
        walk_names((Node *)with->ctes, &walk);
    return walk_names((Node *)&body, &walk);
}

void resolve_relation_names(Node *from, Binding *binding, QueryEnvironment *environment)
{
    int nest_level = override_search_path(binding->search_path);
    walk_names(from, &(NameWalk){binding, environment, NIL});
    restore_search_path(nest_level);
}
