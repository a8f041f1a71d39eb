#include "pg/call/vector_call.h"

#include "common/schema.h"
#include "pg/call/hints.h"
#include "pg/keys/key_types.h"
#include "pg/query/columns.h"
#include "pg/query/input_plan.h"
#include "pg/reader/batch.h"
#include "pg/reader/sink.h"
#include "pg/reader/vector_rows.h"

#include "utils/lsyscache.h"

/* InvalidOid unless the column is an array of numbers. */
static Oid get_number_element_type(const InputColumn *column)
{
    Oid type = get_element_type(column->type);
    return OidIsValid(type) && is_number_type(getBaseType(type)) ? getBaseType(type) : InvalidOid;
}

/* The id and the array. The id needs no name if those are the only columns. */
static List *find_vector_columns(const Input *input)
{
    InputColumn *id = find_column_by_role(input, "id", nullptr);
    List *arrays = NIL;
    ListCell *cell;
    foreach (cell, input->columns)
        if (lfirst(cell) != id && OidIsValid(get_number_element_type(lfirst(cell))))
            arrays = lappend(arrays, lfirst(cell));
    if (list_length(arrays) != 1)
        ereport(
            ERROR, errcode(arrays ? ERRCODE_AMBIGUOUS_COLUMN : ERRCODE_UNDEFINED_COLUMN),
            errmsg("%s has %d columns that are arrays of numbers, but needs exactly one", input->argument,
                   list_length(arrays)),
            add_column_detail(input),
            errhint(
                "Pass a query that selects id and one array, such as array_agg(value ORDER BY position)."));
    if (!id && list_length(input->columns) != 2)
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN), errmsg("%s has no column \"id\"", input->argument),
                add_column_detail(input), errhint("Pass a query that names a column id with AS."));
    if (!id)
        id = list_nth(input->columns, linitial(arrays) == linitial(input->columns) ? 1 : 0);
    return list_make2(id, linitial(arrays));
}

static void add_vector_scan(Task *task, const char *argument, TableRole table, KeySpaceId space)
{
    Input *input = open_call_input(task->call, argument);
    List *columns = find_vector_columns(input);
    task->keys[space]->type = resolve_key_type(linitial(columns), nullptr);
    InputColumn element = *(InputColumn *)lsecond(columns);
    element.type = get_number_element_type(&element);
    Field *field = &add_input_scan(task, input, columns, table, 0)->layout->fields[VECTOR_FIELD];
    *field = describe_field(&element);
    field->is_array = true;
}

void prepare_vector_task(Task *task)
{
    add_vector_scan(task, "basis", TABLE_MATRIX, SPACE_COLUMNS);
    add_vector_scan(task, "targets", TABLE_RESPONSES, SPACE_ROWS);
    check_output_type(task->call, task->output_type, task->keys[SPACE_ROWS]->type);
}

double estimate_target_count(const Call *call, const Input *)
{
    if (find_argument(call, "targets")->is_null)
        return -1;
    const Input *targets = open_call_input(call, "targets");
    return estimate_row_count(targets, find_vector_columns(targets));
}
