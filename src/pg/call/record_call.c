#include "pg/call/record_call.h"

#include "common/key_format.h"
#include "common/schema.h"
#include "pg/call/hints.h"
#include "pg/call/named_columns.h"
#include "pg/keys/key_types.h"
#include "pg/keys/match_values.h"
#include "pg/query/columns.h"
#include "pg/query/input_plan.h"
#include "pg/reader/batch.h"
#include "pg/reader/sink.h"

#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

static List *list_match_columns(const Call *call, const Input *input)
{
    ArrayType *array = DatumGetArrayTypeP(require_argument(call, "match_on")->value);
    if (array_contains_nulls(array))
        ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED), errmsg("match_on must not contain NULL"));
    Datum *names;
    int name_count;
    deconstruct_array(array, TEXTOID, -1, false, TYPALIGN_INT, &names, nullptr, &name_count);
    List *columns = NIL;
    for (int i = 0; i < name_count; i++) {
        InputColumn *column = require_named_column(input, TextDatumGetCString(names[i]), "match_on");
        columns = list_append_unique_ptr(columns, column);
    }
    if (columns == NIL)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("match_on is empty, but must name at least one column"), add_column_detail(input));
    return columns;
}

/* For an array column, a copy that has the type of its elements. */
static InputColumn get_element_column(const InputColumn *column)
{
    InputColumn elements = *column;
    Oid element_type = get_element_type(column->type);
    if (OidIsValid(element_type)) {
        elements.declared_type = element_type;
        elements.type = getBaseType(element_type);
    }
    return elements;
}

void prepare_record_task(Task *task)
{
    const Call *call = task->call;
    Input *input = open_call_input(call, "records");
    InputColumn *id = find_option_column(call, input, "id");
    List *match_columns = list_match_columns(call, input);
    task->keys[SPACE_NODES]->type = resolve_key_type(id, nullptr);
    task->keys[SPACE_MATCH_VALUES]->type.format = KEYS_TEXT;
    check_output_type(call, task->output_type, task->keys[SPACE_NODES]->type);

    InputScan *scan =
        add_input_scan(task, input, list_concat(list_make1(id), match_columns), TABLE_MATCH_VALUES, 0);
    Keys *ranked_values = task->keys[SPACE_RANKED_MATCH_VALUES];
    ListCell *cell;
    foreach (cell, match_columns) {
        const InputColumn *column = lfirst(cell);
        InputColumn elements = get_element_column(column);
        KeyType *type = palloc(sizeof(KeyType));
        *type = resolve_key_type(&elements, nullptr);
        ranked_values->match_types = lappend(ranked_values->match_types, type);
        Field *field = &scan->layout->fields[1 + foreach_current_index(cell)];
        *field = describe_field(&elements);
        field->is_array = elements.type != column->type;
        if (choose_match_method(type->type, type->collation) == MATCH_RANKED) {
            ranked_values->type.format = KEYS_RANKED;
            task->request.optional_roles[TABLE_RANKED_MATCH_VALUES] =
                ROLE_BIT(ROLE_NODE) | ROLE_BIT(ROLE_MATCH_VALUE);
        }
    }
}

/* The argument `id` is not NULL only if it is a constant. */
double estimate_record_count(const Call *call, const Input *input)
{
    const Argument *name = find_argument(call, "id");
    InputColumn *id = name->is_null ? nullptr : find_input_column(input, TextDatumGetCString(name->value));
    return estimate_row_count(input, id ? list_make1(id) : input->columns);
}

void report_skipped_records(const Task *task, uint64 row_count)
{
    if (row_count > 0)
        ereport(NOTICE,
                errmsg_plural("skipped %llu row in which column \"%s\" is NULL",
                              "skipped %llu rows in which column \"%s\" is NULL", row_count,
                              (unsigned long long)row_count, NameStr(task->scans[0].layout->fields[0].name)));
}
