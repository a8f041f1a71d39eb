/*
 * A table's name becomes a regclass constant, and a query is wrapped in gpugraph_bind() with such constants.
 * PostgreSQL then records the dependencies, follows renames and writes them to dumps.
 */
#include "pg/query/view_binding.h"

#include "pg/query/binding.h"
#include "pg/query/input.h"
#include "pg/query/input_names.h"
#include "pg/query/signature.h"

#include "catalog/namespace.h"
#include "catalog/pg_collation.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

/* gpugraph_bind(input, search_path [, name, regclass]...) */
PG_FUNCTION_INFO_V1(gpugraph_bind);
Datum gpugraph_bind(PG_FUNCTION_ARGS)
{
    for (int i = 1; i < PG_NARGS(); i++)
        if (PG_NARGS() % 2 != 0 ||
            get_fn_expr_argtype(fcinfo->flinfo, i) != (i > 1 && i % 2 != 0 ? REGCLASSOID : TEXTOID))
            ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                    errmsg("gpugraph_bind takes an input, a search_path of type text, and pairs of text and "
                           "regclass"));
    Binding binding = {.search_path = TextDatumGetCString(PG_GETARG_DATUM(1)), .is_stored = PG_NARGS() > 2};
    for (int i = 2; i < PG_NARGS(); i += 2)
        add_bound_relation(&binding, TextDatumGetCString(PG_GETARG_DATUM(i)), PG_GETARG_OID(i + 1));
    return DirectFunctionCall2(textcat, CStringGetTextDatum(encode_binding(&binding)), PG_GETARG_DATUM(0));
}

static Oid find_function(const char *name, Oid schema, const Oid *types, int type_count)
{
    return GetSysCacheOid3(PROCNAMEARGSNSP, Anum_pg_proc_oid, CStringGetDatum(name),
                           PointerGetDatum(buildoidvector(types, type_count)), ObjectIdGetDatum(schema));
}

static Const *make_text_constant(const char *text)
{
    return makeConst(TEXTOID, -1, DEFAULT_COLLATION_OID, -1, CStringGetTextDatum(text), false, false);
}

static Const *make_regclass_constant(Oid relation)
{
    return makeConst(REGCLASSOID, -1, InvalidOid, sizeof(Oid), ObjectIdGetDatum(relation), false, true);
}

/* False if the function has no such overload. */
static bool use_regclass_overload(const InputArgument *argument, Oid relation)
{
    Oid function = argument->call->funcid, *types;
    int type_count;
    get_func_signature(function, &types, &type_count);
    types[argument->parameter_index] = REGCLASSOID;
    Oid overload = find_function(get_func_name(function), get_func_namespace(function), types, type_count);
    if (find_algorithm(overload) != find_algorithm(function))
        return false;
    argument->call->funcid = overload;
    *argument->expression = (Node *)make_regclass_constant(relation);
    return true;
}

static Node *make_bind_call(Oid bind_function, Node *input, const Binding *binding)
{
    List *arguments = list_make2(input, make_text_constant(binding->search_path));
    ListCell *name, *relation;
    forboth (name, binding->relation_names, relation, binding->relation_oids) {
        arguments = lappend(arguments, make_text_constant(strVal(lfirst(name))));
        arguments = lappend(arguments, make_regclass_constant(lfirst_oid(relation)));
    }
    return (Node *)makeFuncExpr(bind_function, TEXTOID, arguments, DEFAULT_COLLATION_OID,
                                DEFAULT_COLLATION_OID, COERCE_EXPLICIT_CALL);
}

/* The active schemas, without "$user", and with the reader's temporary schema last instead of first. */
static char *get_explicit_search_path(void)
{
    StringInfoData path;
    initStringInfo(&path);
    ListCell *cell;
    foreach (cell, fetch_search_path(false))
        if (!isTempNamespace(lfirst_oid(cell)))
            appendStringInfo(&path, "%s, ", quote_identifier(get_namespace_name(lfirst_oid(cell))));
    appendStringInfoString(&path, "pg_temp");
    return path.data;
}

static void bind_argument(const InputArgument *argument, void *context)
{
    ViewBinder *binder = context;
    Node *expression = *argument->expression;
    if (exprType(expression) == REGCLASSOID) {
        if (binder->is_new_view && IsA(expression, Const) && !castNode(Const, expression)->constisnull)
            reject_outer_name(lock_relation_name(castNode(Const, expression)->constvalue)->relname,
                              argument->cte_names, nullptr);
        return;
    }
    Oid bind_function = find_function("gpugraph_bind", binder->extension_schema, (Oid[]){TEXTOID, ANYOID}, 2);
    if (IsA(expression, FuncExpr) && castNode(FuncExpr, expression)->funcid == bind_function)
        return;

    Binding binding = {.cte_names = argument->cte_names};
    const Input *input = open_constant_input(expression, &binding);
    binding.search_path = get_explicit_search_path();
    binder->has_changed = true;
    ListCell *cell;
    foreach (cell, binding.relation_oids)
        if (get_rel_persistence(lfirst_oid(cell)) == RELPERSISTENCE_TEMP)
            binder->temporary_relation = lfirst_oid(cell);

    /* A regclass is ambiguous if a CTE of the same name is in scope. */
    bool is_name = input && IsA(input->from, RangeVar) &&
                   !list_member(argument->cte_names, makeString(castNode(RangeVar, input->from)->relname));
    if (!is_name || !use_regclass_overload(argument, linitial_oid(binding.relation_oids)))
        *argument->expression = make_bind_call(bind_function, expression, &binding);
}

void bind_view_inputs(Query *query, ViewBinder *binder)
{
    visit_input_arguments(query, bind_argument, binder);
}
