#include "pg/result/pushdown.h"

#include "common/schema.h"

#include "access/stratnum.h"
#include "catalog/pg_operator.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/ruleutils.h"
#include "utils/typcache.h"

#define OUTCOME_UNEQUAL (OUTCOME_LESS | OUTCOME_GREATER)
#define MAX_EXACT_LIMIT 1e15 /* the planner keeps the limit in a double */

ValueClass get_value_class(Oid type)
{
    switch (getBaseType(type)) {
    case INT2OID:
    case INT4OID:
    case INT8OID:
        return CLASS_INTEGER;
    case FLOAT4OID:
    case FLOAT8OID:
        return CLASS_FLOAT;
    case BOOLOID:
        return CLASS_BOOL;
    case TEXTOID:
    case VARCHAROID:
        return CLASS_TEXT;
    case UUIDOID:
        return CLASS_UUID;
    default:
        return CLASS_NONE;
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the expression */
static bool has_varying_node(Node *node, void *context)
{
    if (!node)
        return false;
    return IsA(node, Var) || IsA(node, PlaceHolderVar) || IsA(node, SubPlan) ||
           (IsA(node, Param) && castNode(Param, node)->paramkind != PARAM_EXTERN) ||
           expression_tree_walker(node, AS_WALKER(has_varying_node), context);
}

bool is_fixed_expression(Node *expression)
{
    return !has_varying_node(expression, nullptr) && !contain_volatile_functions(expression);
}

/* NULL unless the expression is a column of `relation`. A relabeling must keep the comparison's meaning. */
static const Var *find_column(const Node *expression, const RelOptInfo *relation)
{
    const Node *bare =
        IsA(expression, RelabelType) ? (Node *)((const RelabelType *)expression)->arg : expression;
    const Var *var = (const Var *)bare;
    bool is_column = IsA(bare, Var) && var->varno == (int)relation->relid && var->varattno > 0;
    return is_column && get_value_class(exprType(expression)) == get_value_class(var->vartype) &&
                   (get_value_class(var->vartype) != CLASS_NONE ||
                    getBaseType(exprType(expression)) == getBaseType(var->vartype))
               ? var
               : nullptr;
}

static Oid get_default_operator_family(Oid type)
{
    return lookup_type_cache(getBaseType(type), TYPECACHE_BTREE_OPFAMILY)->btree_opf;
}

/* 0 unless the operator compares in the default order of `type`. */
static unsigned get_accepted_outcomes(Oid operator_id, Oid type)
{
    static const uint8 outcomes[] = {[BTLessStrategyNumber] = OUTCOME_LESS,
                                     [BTLessEqualStrategyNumber] = OUTCOME_LESS | OUTCOME_EQUAL,
                                     [BTEqualStrategyNumber] = OUTCOME_EQUAL,
                                     [BTGreaterEqualStrategyNumber] = OUTCOME_GREATER | OUTCOME_EQUAL,
                                     [BTGreaterStrategyNumber] = OUTCOME_GREATER};
    Oid family = get_default_operator_family(type);
    if (operator_id >= FirstGenbkiObjectId)
        return 0;
    if (get_op_opfamily_strategy(get_negator(operator_id), family) == BTEqualStrategyNumber)
        return OUTCOME_UNEQUAL;
    return outcomes[get_op_opfamily_strategy(operator_id, family)];
}

/* Rewrites a boolean column as a comparison, and moves the column of a comparison to the left. */
static Expr *normalize_clause(Expr *clause, const RelOptInfo *relation)
{
    Expr *tested = is_notclause(clause) ? get_notclausearg(clause) : clause;
    if (IsA(tested, Var))
        return make_opclause(BooleanEqualOperator, BOOLOID, false, tested,
                             (Expr *)makeBoolConst(tested == clause, false), InvalidOid, InvalidOid);
    OpExpr *comparison = (OpExpr *)copyObject(clause);
    if (IsA(clause, OpExpr) && list_length(comparison->args) == 2 &&
        !find_column(linitial(comparison->args), relation) && OidIsValid(get_commutator(comparison->opno)))
        CommuteOpExpr(comparison);
    return (Expr *)comparison;
}

static bool convert_clause(Predicate *predicate, const Expr *clause, const RelOptInfo *relation,
                           const Algorithm *algorithm)
{
    const ScalarArrayOpExpr *any =
        IsA(clause, ScalarArrayOpExpr) ? (const ScalarArrayOpExpr *)clause : nullptr;
    if (any ? !any->useOr : !IsA(clause, OpExpr))
        return false;
    const OpExpr *comparison = (const OpExpr *)clause;
    List *arguments = any ? any->args : comparison->args;
    const Var *column = list_length(arguments) == 2 ? find_column(linitial(arguments), relation) : nullptr;
    if (!column)
        return false;

    Node *operand = lsecond(arguments);
    const Var *other = any ? nullptr : find_column(operand, relation);
    const ResultDescriptor *descriptor = get_result_descriptor(algorithm, column->varattno - 1);
    ValueClass class = get_value_class(column->vartype);
    unsigned outcomes = get_accepted_outcomes(any ? any->opno : comparison->opno, column->vartype);
    *predicate = (Predicate){.column = (uint8)(column->varattno - 1),
                             .other_column = other ? (uint8)(other->varattno - 1) : NO_COLUMN,
                             .outcomes = (uint8)outcomes};
    if (class == CLASS_NONE || outcomes == 0 || (any && outcomes != OUTCOME_EQUAL) ||
        class != get_value_class(any ? get_base_element_type(exprType(operand)) : exprType(operand)))
        return false;

    /* Text keys are numbered in byte order, which agrees with a deterministic collation only on equality. */
    Oid collation = any ? any->inputcollid : comparison->inputcollid;
    if (class == CLASS_TEXT && ((outcomes != OUTCOME_EQUAL && outcomes != OUTCOME_UNEQUAL) ||
                                !OidIsValid(collation) || !get_collation_isdeterministic(collation)))
        return false;
    bool is_key = descriptor->key_space != SPACE_NONE;
    if (descriptor->type == RESULT_TERM || (is_key && (class == CLASS_FLOAT || class == CLASS_BOOL)))
        return false;
    return other ? get_result_descriptor(algorithm, other->varattno - 1)->key_space == descriptor->key_space
                 : is_fixed_expression(operand);
}

List *push_down_filters(Pushdown *pushdown, const RelOptInfo *relation, const Algorithm *algorithm)
{
    List *clauses = NIL;
    ListCell *cell;
    foreach (cell, relation->baserestrictinfo) {
        Expr *clause = normalize_clause(lfirst_node(RestrictInfo, cell)->clause, relation);
        Predicate predicate;
        if (pushdown->predicate_count < MAX_PREDICATES &&
            convert_clause(&predicate, clause, relation, algorithm)) {
            pushdown->predicates[pushdown->predicate_count++] = predicate;
            clauses = lappend(clauses, clause);
        }
    }
    return clauses;
}

/* Keys are numbered in their type's default order, unless a collation decides it. */
static const Var *find_sort_column(const PathKey *pathkey, const RelOptInfo *relation,
                                   const Algorithm *algorithm)
{
    ListCell *cell;
    foreach (cell, pathkey->pk_eclass->ec_members) {
        const Var *column = find_column((Node *)lfirst_node(EquivalenceMember, cell)->em_expr, relation);
        if (column && get_result_descriptor(algorithm, column->varattno - 1)->type != RESULT_FLOAT64_ARRAY &&
            !type_is_collatable(column->vartype) &&
            pathkey->pk_opfamily == get_default_operator_family(column->vartype))
            return column;
    }
    return nullptr;
}

bool push_down_order(Pushdown *pushdown, List *pathkeys, const RelOptInfo *relation,
                     const Algorithm *algorithm)
{
    Pushdown sorted = *pushdown;
    ListCell *cell;
    foreach (cell, pathkeys) {
        const PathKey *pathkey = lfirst(cell);
        const Var *column = find_sort_column(pathkey, relation, algorithm);
        if (!column || sorted.sort_key_count == MAX_SORT_KEYS)
            return false;
        sorted.sort_keys[sorted.sort_key_count++] =
            (SortKey){(uint8)(column->varattno - 1), is_descending_pathkey(pathkey), pathkey->pk_nulls_first};
    }
    *pushdown = sorted;
    return true;
}

bool push_down_limit(Pushdown *pushdown, const PlannerInfo *root, const RelOptInfo *relation,
                     const Algorithm *algorithm)
{
    const Query *query = root->parse;
    /* limit_tuples is negative under grouping, windows and DISTINCT, and only an estimate for a parameter. */
    if (root->limit_tuples < 1 || root->limit_tuples > MAX_EXACT_LIMIT || !query->limitCount ||
        !IsA(query->limitCount, Const) || (query->limitOffset && !IsA(query->limitOffset, Const)) ||
        query->limitOption == LIMIT_OPTION_WITH_TIES || root->rowMarks != NIL ||
        !bms_equal(root->all_baserels, relation->relids) ||
        (int)pushdown->predicate_count != list_length(relation->baserestrictinfo) ||
        !push_down_order(pushdown, root->sort_pathkeys, relation, algorithm))
        return false;
    pushdown->max_row_count = (uint64)root->limit_tuples;
    return true;
}

void explain_pushdown(const Pushdown *pushdown, List *clauses, List *column_names, Plan *plan,
                      List *ancestors, ExplainState *explain)
{
    if (clauses != NIL) {
        List *context = set_deparse_context_plan(explain->deparse_cxt, plan, ancestors);
        Node *filter = (Node *)make_ands_explicit(clauses);
        ExplainPropertyText("Pushed Filter", deparse_expression(filter, context, explain->verbose, false),
                            explain);
    }
    List *sort_keys = NIL;
    for (const SortKey *key = pushdown->sort_keys; key < pushdown->sort_keys + pushdown->sort_key_count;
         key++) {
        const char *nulls = key->has_nulls_first == key->is_descending ? ""
                            : key->has_nulls_first                     ? " NULLS FIRST"
                                                                       : " NULLS LAST";
        const char *name = quote_identifier(strVal(list_nth(column_names, key->column)));
        sort_keys = lappend(sort_keys, psprintf("%s%s%s", name, key->is_descending ? " DESC" : "", nulls));
    }
    if (sort_keys != NIL)
        ExplainPropertyList("Pushed Order", sort_keys, explain);
    if (pushdown->max_row_count > 0)
        ExplainPropertyUInteger("Pushed Limit", nullptr, pushdown->max_row_count, explain);
}
