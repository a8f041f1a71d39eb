#include "pg/query/select_list.h"

#include "parser/parse_target.h"

static bool has_name(List *column_names, const char *name)
{
    return list_member(column_names, makeString(pstrdup(name)));
}

static bool has_column_alias(const Alias *alias, const char *name)
{
    return alias && has_name(alias->colnames, name);
}

static ColumnNaming find_naming(Node *node, const char *name, List *ctes);

/* NOLINTNEXTLINE(misc-no-recursion): bounded by the depth of the query */
static ColumnNaming find_naming_in_select(const SelectStmt *select, const char *name, List *ctes)
{
    ListCell *cell;
    if (select->withClause)
        ctes = list_concat_copy(ctes, select->withClause->ctes);
    if (select->larg)
        return find_naming_in_select(select->larg, name, ctes);
    foreach (cell, select->targetList) {
        const ResTarget *target = lfirst(cell);
        bool is_star =
            IsA(target->val, ColumnRef) && IsA(llast(castNode(ColumnRef, target->val)->fields), A_Star);
        if (!is_star && strcmp(target->name ? target->name : FigureColname(target->val), name) == 0)
            return target->name ? NAMING_ALIASED : NAMING_LISTED;
    }
    ColumnNaming naming = NAMING_INHERITED;
    foreach (cell, select->fromClause)
        naming = naming != NAMING_INHERITED ? naming : find_naming(lfirst(cell), name, ctes);
    return naming;
}

/* `node` is a FROM item or a query, and `ctes` are those in scope, innermost last. */
/* NOLINTNEXTLINE(misc-no-recursion): bounded by the depth of the query */
static ColumnNaming find_naming(Node *node, const char *name, List *ctes)
{
    check_stack_depth();
    if (IsA(node, SelectStmt))
        return find_naming_in_select((SelectStmt *)node, name, ctes);
    if (IsA(node, RangeSubselect)) {
        const RangeSubselect *subquery = (RangeSubselect *)node;
        return has_column_alias(subquery->alias, name) ? NAMING_ALIASED
                                                       : find_naming(subquery->subquery, name, ctes);
    }
    if (IsA(node, JoinExpr)) {
        ColumnNaming naming = find_naming(((JoinExpr *)node)->larg, name, ctes);
        return naming != NAMING_INHERITED ? naming : find_naming(((JoinExpr *)node)->rarg, name, ctes);
    }
    if (!IsA(node, RangeVar))
        return NAMING_INHERITED;
    const RangeVar *relation = (RangeVar *)node;
    if (has_column_alias(relation->alias, name))
        return NAMING_ALIASED;
    if (relation->schemaname || ctes == NIL)
        return NAMING_INHERITED;
    for (int i = list_length(ctes) - 1; i >= 0; i--) {
        const CommonTableExpr *cte = list_nth(ctes, i);
        if (strcmp(cte->ctename, relation->relname) == 0)
            return has_name(cte->aliascolnames, name)
                       ? NAMING_ALIASED
                       : find_naming(cte->ctequery, name, list_truncate(list_copy(ctes), i));
    }
    return NAMING_INHERITED;
}

ColumnNaming get_column_naming(const Input *input, const InputColumn *column)
{
    return find_naming(input->from, column->name, NIL);
}
