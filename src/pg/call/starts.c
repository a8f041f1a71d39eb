#include "pg/call/starts.h"

#include "common/descriptor.h"
#include "common/key_format.h"
#include "common/schema.h"
#include "pg/call/call.h"
#include "pg/call/hints.h"
#include "pg/keys/key_types.h"
#include "pg/keys/keys.h"
#include "pg/query/input.h"
#include "pg/reader/batch.h"

#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

/* The argument's value if it is text of the form {...}, or NULL. Drivers send untyped lists that way. */
static const char *get_array_literal(const Argument *argument)
{
    const char *value =
        argument->type == TEXTOID && !argument->is_null ? TextDatumGetCString(argument->value) : "";
    return value[0] == '{' && value[strlen(value) - 1] == '}' ? value : nullptr;
}

/* Casts both start and target, since a driver that sends one as an untyped list sends the other that way too.
 */
static char *format_call_with_array_casts(const Call *call, const char *key_type)
{
    Call copy = *call;
    for (Argument *argument = copy.arguments; argument < copy.arguments + copy.argument_count; argument++) {
        const char *literal = get_array_literal(argument);
        if (literal && (strcmp(argument->name, "start") == 0 || strcmp(argument->name, "target") == 0))
            argument->hint_sql = psprintf("%s::%s[]", quote_literal_cstr(literal), key_type);
    }
    return format_call(&copy);
}

void reject_array_literal(const Task *task, const char *name)
{
    if (!get_array_literal(find_argument(task->call, name)))
        return;
    KeyType keys = task->keys[SPACE_NODES]->type;
    const char *type = format_type_sql(get_default_output_type(keys));
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("%s is one text value that is written like an array, and no edge has it as a key", name),
            errhint("For several %ss, cast the literal or parameter to %s[]: %s", name, type,
                    format_call_with_array_casts(task->call, type)));
}

static bool can_be_key(const char *array_literal, Oid key_type)
{
    if (key_type == UUIDOID) /* whose input function accepts braces */
        return strlen(array_literal) > 2 && !strpbrk(array_literal, ",\"");
    char category;
    bool is_preferred;
    get_type_category_preferred(key_type, &category, &is_preferred);
    return category == TYPCATEGORY_STRING || category == TYPCATEGORY_ARRAY || category == TYPCATEGORY_USER ||
           category == TYPCATEGORY_RANGE;
}

/* NULL for a single key. */
static ArrayType *get_key_array(const Argument *argument)
{
    return type_is_array_domain(argument->type) ? DatumGetArrayTypeP(argument->value) : nullptr;
}

int count_keys(const Argument *argument)
{
    const ArrayType *array = argument->is_null ? nullptr : get_key_array(argument);
    return array ? ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array)) : 1;
}

static void validate_keys(const Task *task, const Argument *argument)
{
    ArrayType *array = get_key_array(argument);
    if (array && array_contains_nulls(array))
        ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
                errmsg("%s must not contain NULL", argument->name));
    const char *literal = get_array_literal(argument);
    if (literal && !can_be_key(literal, task->keys[SPACE_NODES]->type.type))
        reject_array_literal(task, argument->name);
}

/* NULL if the call has no target. */
static const Argument *find_target(const Call *call)
{
    const ColumnDescriptor *column = find_table_column(call->algorithm, TABLE_TARGETS, ROLE_NODE);
    const Argument *target =
        (column && column->is_required ? require_argument : find_argument)(call, "target");
    return target && !target->is_null ? target : nullptr;
}

void validate_starts(Task *task)
{
    const Argument *start = find_argument(task->call, "start"), *target = find_target(task->call);
    validate_keys(task, start);
    /* A search from no start has no rows, but ranks that restart nowhere are undefined. */
    if (!task->call->algorithm->is_search && count_keys(start) == 0)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("start must contain at least one key, but it is an empty array"));
    if (target)
        validate_keys(task, target);
    task->request.optional_roles[TABLE_TARGETS] = target ? ROLE_BIT(ROLE_NODE) : 0;
}

static void add_conversion_context(void *argument_name)
{
    errcontext("converting argument %s to the type of the keys", (const char *)argument_name);
}

/* Through text, which rejects values that a cast would round. A whole numeric, such as 3.0, is an integer. */
static Datum convert_key(Datum key, Oid type, const Field *field)
{
    if (type == NUMERICOID && field->type == INT8OID)
        key = DirectFunctionCall1(numeric_trim_scale, key);
    Oid input_function, input_parameter;
    getTypeInputInfo(field->type, &input_function, &input_parameter);
    ErrorContextCallback context = {error_context_stack, add_conversion_context,
                                    (void *)NameStr(field->name)};
    error_context_stack = &context;
    key = OidInputFunctionCall(input_function, format_datum(key, type), input_parameter, -1);
    error_context_stack = context.previous;
    return key;
}

static void send_keys(const Task *task, Channel *channel, const Argument *argument, TableRole table)
{
    Datum *values = (Datum *)&argument->value;
    int key_count = 1;
    Oid type = argument->type;
    ArrayType *array = get_key_array(argument);
    if (array) {
        type = ARR_ELEMTYPE(array);
        Field element = describe_field(&(InputColumn){.name = pstrdup(argument->name), .type = type});
        deconstruct_array(array, type, element.length, element.is_by_value, element.alignment, &values,
                          nullptr, &key_count);
    }
    KeyType keys = task->keys[SPACE_NODES]->type;
    Field field = describe_field(&(InputColumn){.name = pstrdup(argument->name),
                                                .type = keys.format == KEYS_INTEGER ? INT8OID : keys.type});

    Batch batch = create_batch(channel, table);
    for (int i = 0; i < key_count; i++) {
        CHECK_FOR_INTERRUPTS();
        Datum key = type == field.type ? values[i] : convert_key(values[i], type, &field);
        append_key(&batch, 0, key, &field);
        commit_rows(&batch, 1);
    }
    send_batch(&batch);
}

void send_starts(Task *task, Channel *channel)
{
    send_keys(task, channel, find_argument(task->call, "start"), TABLE_STARTS);
    const Argument *target = find_target(task->call);
    if (target)
        send_keys(task, channel, target, TABLE_TARGETS);
}
