/*
 * Parses an input's text. SQL is never built by concatenation, so a name cannot inject SQL, and search_path
 * cannot change what is executed.
 */
#include "pg/query/input.h"

#include "pg/query/input_names.h"
#include "pg/query/signature.h"

#include "catalog/namespace.h"
#include "catalog/objectaddress.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/analyze.h"
#include "parser/parser.h"
#include "parser/parsetree.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/varlena.h"

/* Makes error positions refer to the input, and not to the enclosing statement. */
static void report_input_position(void *text)
{
    int position = geterrposition();
    if (position <= 0)
        return;
    errposition(0);
    internalerrposition(position);
    internalerrquery(text);
    if (geterrcode() == ERRCODE_SYNTAX_ERROR && position == 1)
        errhint("An input is either the name of a table or a complete query, such as SELECT * FROM edges "
                "WHERE ...");
}

#define WITH_INPUT_ERROR_CONTEXT(text, statement)                                                            \
    do {                                                                                                     \
        ErrorContextCallback callback = {error_context_stack, report_input_position, (void *)(text)};        \
        error_context_stack = &callback;                                                                     \
        statement;                                                                                           \
        error_context_stack = callback.previous;                                                             \
    } while (0)

/* A query without spaces, such as VALUES(1,2), has punctuation that a name can only have in quotes. */
static RangeVar *parse_relation_name(const char *text)
{
    bool is_quoted = false;
    for (const char *c = text; *c; c++) {
        bool is_quote_inside_word = *c == '"' && !is_quoted && c > text && !strchr("\". \t\n\r", c[-1]);
        is_quoted ^= *c == '"';
        if (is_quote_inside_word || (!is_quoted && strchr("(*;'", *c)))
            return nullptr;
    }
    List *parts, *names = NIL;
    if (!SplitIdentifierString(pstrdup(text), '.', &parts) || parts == NIL)
        return nullptr;
    ListCell *cell;
    foreach (cell, parts)
        names = lappend(names, makeString(lfirst(cell)));
    return makeRangeVarFromNameList(names);
}

static bool is_read_only_statement(Node *statement)
{
    if (!IsA(statement, SelectStmt))
        return false;
    SelectStmt *select = (SelectStmt *)statement;
    ListCell *cell;
    foreach (cell, select->withClause ? select->withClause->ctes : NIL)
        if (!IsA(lfirst_node(CommonTableExpr, cell)->ctequery, SelectStmt))
            return false;
    while (select->larg)
        select = select->larg;
    return !select->intoClause;
}

static Node *parse_input(const char *text, const char **from_sql)
{
    RangeVar *relation = parse_relation_name(text);
    *from_sql = text;
    if (relation)
        return (Node *)relation;

    List *statements;
    WITH_INPUT_ERROR_CONTEXT(text, statements = raw_parser(text, RAW_PARSE_DEFAULT));
    if (list_length(statements) != 1)
        ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR),
                errmsg("an input must be one table name or one query, but it has %d statements",
                       list_length(statements)));
    RawStmt *statement = linitial_node(RawStmt, statements);
    if (!is_read_only_statement(statement->stmt))
        ereport(ERROR, errcode(ERRCODE_READ_ONLY_SQL_TRANSACTION),
                errmsg("an input must be a table name or a read-only query"),
                errhint("Pass a SELECT, WITH, VALUES or TABLE that does not write."));
    const char *start = text + statement->stmt_location;
    char *query = statement->stmt_len ? pnstrdup(start, statement->stmt_len) : pstrdup(start);
    *from_sql = psprintf("(%s%s) AS input", query, strstr(query, "--") ? "\n" : "");
    RangeSubselect *subquery = makeNode(RangeSubselect);
    subquery->subquery = statement->stmt;
    return (Node *)subquery;
}

static void bind_nested_input(const InputArgument *argument, void *binding)
{
    if (exprType(*argument->expression) == TEXTOID)
        *argument->expression = prepend_binding(*argument->expression, binding);
}

static Query *analyze_input(const Input *input, List *targets, List *column_names, bool is_distinct)
{
    Node *from = copyObject(input->from);
    Alias *alias = makeAlias("input", column_names);
    if (IsA(from, RangeVar))
        castNode(RangeVar, from)->alias = alias;
    else
        castNode(RangeSubselect, from)->alias = alias;
    SelectStmt *select = makeNode(SelectStmt);
    select->targetList = targets;
    select->fromClause = list_make1(from);
    select->distinctClause = is_distinct ? list_make1(NIL) : NIL;
    RawStmt *statement = makeNode(RawStmt);
    statement->stmt = (Node *)select;

    Query *query;
    int nest_level = override_search_path(input->binding.search_path);
    WITH_INPUT_ERROR_CONTEXT(input->text,
                             query = parse_analyze_fixedparams(statement, input->text, nullptr, 0, nullptr));
    restore_search_path(nest_level);
    visit_input_arguments(query, bind_nested_input, (void *)&input->binding);
    return query;
}

static ResTarget *make_target(Node *field, Oid cast_to)
{
    ColumnRef *reference = makeNode(ColumnRef);
    reference->fields = list_make1(field);
    reference->location = -1;
    ResTarget *target = makeNode(ResTarget);
    target->val = (Node *)reference;
    target->location = -1;
    if (OidIsValid(cast_to)) {
        TypeCast *cast = makeNode(TypeCast);
        cast->arg = target->val;
        cast->typeName = makeTypeNameFromOid(cast_to, -1);
        cast->location = -1;
        target->val = (Node *)cast;
    }
    return target;
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by the depth of the query's subqueries */
static bool is_null_literal(Query *query, Node *expression)
{
    if (!IsA(expression, Var))
        return IsA(expression, Const) && castNode(Const, expression)->constisnull;
    Var *var = (Var *)expression;
    if (var->varlevelsup > 0 || var->varattno <= 0 || query->setOperations)
        return false;
    RangeTblEntry *from = rt_fetch(var->varno, query->rtable);
    if (from->rtekind == RTE_SUBQUERY)
        return is_null_literal(from->subquery,
                               (Node *)get_tle_by_resno(from->subquery->targetList, var->varattno)->expr);
    ListCell *row;
    foreach (row, from->values_lists)
        if (!is_null_literal(query, list_nth(lfirst(row), var->varattno - 1)))
            return false;
    return from->rtekind == RTE_VALUES;
}

/* The executor checks column privileges later. This check keeps errors from listing a table's columns. */
void require_any_select_privilege(const Input *input)
{
    if (!IsA(input->from, RangeVar))
        return;
    Oid table = rt_fetch(1, input->query->rtable)->relid;
    if (pg_class_aclcheck(table, GetUserId(), ACL_SELECT) != ACLCHECK_OK &&
        pg_attribute_aclcheck_all(table, GetUserId(), ACL_SELECT, ACLMASK_ANY) != ACLCHECK_OK)
        aclcheck_error(ACLCHECK_NO_PRIV, get_relkind_objtype(get_rel_relkind(table)), get_rel_name(table));
}

char *format_relation_input(Oid relation)
{
    const RangeVar *name = lock_relation_name(relation);
    return quote_qualified_identifier(name->schemaname, name->relname);
}

Input *open_input(const char *argument, const char *text, Binding binding, QueryEnvironment *environment)
{
    Input *input = palloc0(sizeof(Input));
    input->argument = argument;
    input->text = text;
    input->from = parse_input(text, &input->from_sql);
    input->binding = binding;
    input->binding.relation_names = list_copy(binding.relation_names);
    input->binding.relation_oids = list_copy(binding.relation_oids);
    input->environment = environment;
    resolve_relation_names(input->from, &input->binding, environment);
    input->query =
        analyze_input(input, list_make1(make_target((Node *)makeNode(A_Star), InvalidOid)), NIL, false);

    ListCell *cell;
    foreach (cell, input->query->targetList) {
        TargetEntry *entry = lfirst(cell);
        InputColumn *column = palloc(sizeof(InputColumn));
        Oid type = exprType((Node *)entry->expr);
        *column = (InputColumn){.name = entry->resname,
                                .position = foreach_current_index(cell),
                                .declared_type = type,
                                .type = getBaseType(type),
                                .collation = exprCollation((Node *)entry->expr),
                                .is_null_literal = is_null_literal(input->query, (Node *)entry->expr),
                                .origin_table = entry->resorigtbl,
                                .origin_column = entry->resorigcol};
        input->columns = lappend(input->columns, column);
    }
    return input;
}

static void add_nested_relations(const InputArgument *argument, void *context)
{
    Binding *binding = context, nested = {.cte_names = argument->cte_names};
    if (exprType(*argument->expression) != TEXTOID || !open_constant_input(*argument->expression, &nested))
        return;
    ListCell *name, *relation;
    forboth (name, nested.relation_names, relation, nested.relation_oids)
        add_bound_relation(binding, strVal(lfirst(name)), lfirst_oid(relation));
}

Input *open_constant_input(Node *expression, Binding *binding)
{
    check_stack_depth();
    Const *constant = (Const *)eval_const_expressions(nullptr, expression);
    if (!IsA(constant, Const) || constant->constisnull)
        return nullptr;
    if (constant->consttype == REGCLASSOID)
        return open_input("", format_relation_input(constant->constvalue), (Binding){}, nullptr);

    const char *sql = decode_binding(
        psprintf("%s%s", encode_binding(binding), TextDatumGetCString(constant->constvalue)), binding);
    Input *input = open_input("", sql, *binding, nullptr);
    visit_input_arguments(input->query, add_nested_relations, &input->binding);
    *binding = input->binding;
    return input;
}

/* Columns are renamed by position, since a query's own names may repeat. */
Query *select_columns(const Input *input, List *columns, bool is_distinct)
{
    List *names = NIL, *targets = NIL;
    for (int position = 0; position < list_length(input->columns); position++)
        names = lappend(names, makeString(psprintf("c%d", position)));
    ListCell *cell, *other;
    foreach (cell, columns) {
        InputColumn *column = lfirst(cell);
        targets = lappend(targets, make_target(list_nth(names, column->position), column->cast_to));
    }
    Query *query = analyze_input(input, targets, names, is_distinct);

    /* Locks keep the tables unchanged, but a function name can resolve to a new function. */
    forboth (cell, columns, other, query->targetList) {
        InputColumn *column = lfirst(cell);
        if (getBaseType(exprType((Node *)lfirst_node(TargetEntry, other)->expr)) != column->type)
            ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
                    errmsg("the input changed while it was being opened"));
    }
    return query;
}
