#include "pg/call/hints.h"

#include "pg/keys/keys.h"
#include "pg/query/columns.h"

#include <math.h>

#include "catalog/namespace.h"
#include "optimizer/optimizer.h"
#include "parser/parse_coerce.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

char *format_type_sql(Oid type)
{
    return format_type_extended(type, -1, FORMAT_TYPE_TYPEMOD_GIVEN);
}

static char *format_argument(const Argument *argument)
{
    if (argument->is_null)
        return psprintf("NULL::%s", format_type_sql(argument->type));
    if (argument->type == BOOLOID)
        return DatumGetBool(argument->value) ? "true" : "false";
    char *text = format_datum(argument->value, argument->type);
    /* The type of start chooses the overload, and a literal such as 1.5 would be numeric. */
    bool is_float_option = argument->type == FLOAT8OID && strcmp(argument->name, "start") != 0 &&
                           isfinite(DatumGetFloat8(argument->value));
    if (argument->type == INT4OID || argument->type == INT8OID || is_float_option)
        return text;
    bool is_input_name = argument->type == REGCLASSOID && strcmp(argument->name, "start") != 0;
    if (argument->type == TEXTOID || argument->type == CSTRINGOID || is_input_name)
        return quote_literal_cstr(text);
    return psprintf("%s::%s", quote_literal_cstr(text), format_type_sql(argument->type));
}

static List *list_default_values(Oid function)
{
    bool is_null;
    HeapTuple procedure = SearchSysCache1(PROCOID, ObjectIdGetDatum(function));
    Datum stored = SysCacheGetAttr(PROCOID, procedure, Anum_pg_proc_proargdefaults, &is_null);
    List *defaults = is_null ? NIL : stringToNode(TextDatumGetCString(stored));
    ReleaseSysCache(procedure);
    return (List *)eval_const_expressions(nullptr, (Node *)defaults);
}

static bool has_default_value(const Argument *argument, const Const *default_value)
{
    if (argument->is_null || default_value->constisnull)
        return argument->is_null == default_value->constisnull;
    return datum_image_eq(argument->value, default_value->constvalue, default_value->constbyval,
                          default_value->constlen);
}

char *format_call_with_argument(const Call *call, const char *name, const char *sql)
{
    List *defaults = list_default_values(call->function);
    int required_count = call->argument_count - list_length(defaults);
    bool should_add_key_type = strcmp(name, "key_type") == 0 && !find_argument(call, name);
    char *schema =
        FunctionIsVisible(call->function) ? nullptr : get_namespace_name(get_func_namespace(call->function));

    StringInfoData text;
    initStringInfo(&text);
    appendStringInfo(&text, "SELECT * FROM %s(",
                     quote_qualified_identifier(schema, get_func_name(call->function)));
    for (int i = 0; i < call->argument_count; i++) {
        const Argument *argument = &call->arguments[i];
        bool is_replaced = strcmp(argument->name, name) == 0,
             is_key_type = strcmp(argument->name, "key_type") == 0;
        if (i >= required_count && !is_replaced &&
            has_default_value(argument, list_nth(defaults, i - required_count)))
            continue;
        /* A positional typed NULL could resolve to the next option. */
        appendStringInfoString(&text, i > 0 ? ", " : "");
        if (i >= required_count || find_option(call->algorithm, argument->name) ||
            (is_key_type && defaults) || strcmp(argument->name, "group_by") == 0)
            appendStringInfo(&text, "%s => ", argument->name);
        appendStringInfoString(&text, is_replaced          ? sql
                                      : argument->hint_sql ? argument->hint_sql
                                                           : format_argument(argument));
        if (should_add_key_type && i == count_inputs(call->algorithm) - 1)
            appendStringInfo(&text, ", %s%s", defaults ? "key_type => " : "", sql);
    }
    appendStringInfoChar(&text, ')');
    return text.data;
}

static bool has_repeated_name(const Input *input, const InputColumn *column)
{
    ListCell *cell;
    foreach (cell, input->columns) {
        const InputColumn *other = lfirst(cell);
        if (other->position != column->position && strcmp(other->name, column->name) == 0)
            return true;
    }
    return false;
}

const char *format_column_reference(const Input *input, const InputColumn *column)
{
    return has_repeated_name(input, column) ? psprintf("column_%d", column->position + 1)
                                            : quote_identifier(column->name);
}

/* Only a query can repeat a name, and its FROM item ends in an alias that can take a column list. */
static const char *format_from_item(const Input *input)
{
    StringInfoData names;
    initStringInfo(&names);
    bool needs_column_list = false;
    ListCell *cell;
    foreach (cell, IsA(input->from, RangeVar) ? NIL : input->columns) {
        needs_column_list |= has_repeated_name(input, lfirst(cell));
        appendStringInfo(&names, "%s%s", names.len ? ", " : "", format_column_reference(input, lfirst(cell)));
    }
    return needs_column_list ? psprintf("%s (%s)", input->from_sql, names.data) : input->from_sql;
}

Call replace_input(const Call *call, const Input *input, const char *select_list, const char *condition)
{
    char *query = psprintf("SELECT %s FROM %s%s%s", select_list, format_from_item(input),
                           condition ? " WHERE " : "", condition ? condition : "");
    Call copy = *call;
    copy.arguments[find_argument(call, input->argument) - call->arguments] =
        (Argument){.name = input->argument, .type = TEXTOID, .value = CStringGetTextDatum(query)};
    return copy;
}

char *format_call(const Call *call)
{
    return format_call_with_argument(call, "", "");
}

char *format_call_with_query(const Call *call, const Input *input, const char *select_list,
                             const char *condition)
{
    Call rewritten = replace_input(call, input, select_list, condition);
    return format_call(&rewritten);
}

static const char *add_alias(const char *reference, const char *alias)
{
    return strcmp(reference, alias) == 0 ? alias : psprintf("%s AS %s", reference, alias);
}

const char *format_column_as(const InputColumn *column, const char *alias)
{
    return add_alias(quote_identifier(column->name), alias);
}

const char *format_select_item(const Input *input, const InputColumn *column, const char *alias)
{
    return add_alias(format_column_reference(input, column), alias);
}

char *format_column_names(List *columns)
{
    StringInfoData names;
    initStringInfo(&names);
    for (int i = 0; i < Min(list_length(columns), MAX_LISTED_COLUMNS); i++)
        appendStringInfo(&names, "%s%s", i > 0 ? ", " : "",
                         quote_identifier(((InputColumn *)list_nth(columns, i))->name));
    if (list_length(columns) > MAX_LISTED_COLUMNS)
        appendStringInfo(&names, " and %d more", list_length(columns) - MAX_LISTED_COLUMNS);
    return names.data;
}

char *format_text_array(List *texts)
{
    StringInfoData sql;
    initStringInfo(&sql);
    ListCell *cell;
    foreach (cell, texts)
        appendStringInfo(&sql, "%s%s", sql.len ? ", " : "", quote_literal_cstr(lfirst(cell)));
    return psprintf("ARRAY[%s]", sql.data);
}

/* NULL if the text of `start` may be invalid for `key_type`: 1 is not a uuid, and 1.5 is not a bigint. */
static char *format_converted_start(const Argument *start, Oid key_type)
{
    bool is_array = type_is_array(start->type);
    Oid element_type = getBaseType(is_array ? get_element_type(start->type) : start->type);
    char key_category = TypeCategory(key_type), *text = format_datum(start->value, start->type);
    bool is_convertible =
        key_category == TYPCATEGORY_STRING ||
        (key_category == TYPCATEGORY_NUMERIC && TypeCategory(element_type) == TYPCATEGORY_NUMERIC &&
         (key_type != INT8OID || text[strspn(text, "{},-0123456789")] == '\0'));
    return is_convertible ? psprintf("%s::%s%s", quote_literal_cstr(text), format_type_sql(key_type),
                                     is_array ? "[]" : "")
                          : nullptr;
}

char *format_call_for_keys(const Call *call, Oid output_type, KeyType keys)
{
    if (can_represent_keys(output_type, keys))
        return format_call(call);
    Oid key_type = get_default_output_type(keys);
    const Argument *start = find_argument(call, "start");
    if (!start)
        return format_call_with_argument(call, "key_type", psprintf("NULL::%s", format_type_sql(key_type)));
    char *converted = format_converted_start(start, key_type);
    return converted ? format_call_with_argument(call, "start", converted) : nullptr;
}

void check_output_type(const Call *call, Oid output_type, KeyType keys)
{
    if (can_represent_keys(output_type, keys))
        return;
    const Argument *start = find_argument(call, "start");
    char *hint = format_call_for_keys(call, output_type, keys);
    if (!hint)
        hint = psprintf("Pass start as a value of type %s, or as text.",
                        format_type_sql(get_default_output_type(keys)));
    const Argument *key_type = find_argument(call, "key_type");
    if (!start && (!key_type || key_type->type == CSTRINGOID))
        ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                errmsg("the keys are of type %s, so the call must name that type",
                       format_type_be(keys.declared_type)),
                errhint("%s", hint));
    ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
            errmsg("keys of type %s cannot be returned as %s without loss",
                   format_type_be(keys.declared_type), format_type_be(output_type)),
            errdetail("The type of %s sets the type of the keys returned.", start ? "start" : "key_type"),
            errhint("%s", hint));
}
