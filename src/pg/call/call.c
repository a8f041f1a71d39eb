#include "pg/call/call.h"

#include "pg/query/input_names.h"
#include "pg/query/signature.h"

#include "funcapi.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/syscache.h"

bool describe_call(Call *call, Oid function)
{
    int algorithm = find_algorithm(function);
    if (algorithm == NO_ALGORITHM)
        return false;
    HeapTuple procedure = SearchSysCache1(PROCOID, ObjectIdGetDatum(function));
    if (!HeapTupleIsValid(procedure))
        elog(ERROR, "cache lookup failed for function %u", function);
    int argument_count = ((Form_pg_proc)GETSTRUCT(procedure))->pronargs;
    Oid *types;
    char **names, *modes;
    get_func_arg_info(procedure, &types, &names, &modes);
    ReleaseSysCache(procedure);
    if (argument_count > MAX_ARGUMENTS)
        return false;
    *call = (Call){.function = function,
                   .algorithm_id = algorithm,
                   .algorithm = algorithms[algorithm],
                   .argument_count = argument_count};
    for (int i = 0; i < argument_count; i++)
        call->arguments[i].name = names[i];
    return true;
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the expression */
static bool is_correlated_expression(Node *node, void *)
{
    if (!node)
        return false;
    return IsA(node, Var) || IsA(node, SubPlan) ||
           (IsA(node, Param) && castNode(Param, node)->paramkind == PARAM_EXEC) ||
           expression_tree_walker(node, AS_WALKER(is_correlated_expression), nullptr);
}

bool is_repeated_with_constant_input(const Call *call)
{
    bool is_repeated = false;
    for (int i = 1; i < call->argument_count; i++)
        is_repeated |= call->arguments[i].is_correlated;
    return is_repeated && call->estate && !call->arguments[0].is_correlated;
}

void set_call_argument(Call *call, int index, const Node *expression, Datum value, bool is_null)
{
    Argument *argument = &call->arguments[index];
    argument->type = exprType(expression);
    argument->value = value;
    argument->is_null = is_null;
    argument->is_correlated = is_correlated_expression((Node *)expression, nullptr);
    argument->is_in_statement = exprLocation(expression) >= 0;
    if (index < count_inputs(call->algorithm) && argument->type == TEXTOID && !is_null)
        argument->value = CStringGetTextDatum(decode_binding(TextDatumGetCString(value), &argument->binding));
}

const Argument *find_argument(const Call *call, const char *name)
{
    for (const Argument *argument = call->arguments; argument < call->arguments + call->argument_count;
         argument++)
        if (strcmp(argument->name, name) == 0)
            return argument;
    return nullptr;
}

const Argument *require_argument(const Call *call, const char *name)
{
    const Argument *argument = find_argument(call, name);
    if (argument && argument->is_null)
        ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED), errmsg("%s must not be NULL", name));
    return argument;
}

Input *open_call_input(const Call *call, const char *name)
{
    const Argument *argument = require_argument(call, name);
    bool is_regclass = argument->type == REGCLASSOID;
    if (is_regclass && argument->is_in_statement)
        reject_outer_name(lock_relation_name(argument->value)->relname, NIL, call->environment);
    char *sql = is_regclass ? format_relation_input(argument->value) : TextDatumGetCString(argument->value);
    Input *input = open_input(name, sql, argument->binding, call->environment);
    require_any_select_privilege(input);
    return input;
}
