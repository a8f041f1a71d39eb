#include "pg/call/edge_columns.h"

#include "pg/call/edge_hints.h"
#include "pg/call/named_columns.h"
#include "pg/keys/key_types.h"
#include "pg/query/columns.h"
#include "pg/query/endpoint_names.h"
#include "pg/query/select_list.h"

#include "utils/builtins.h"

static bool has_role_names(const InputColumn *source, const InputColumn *target)
{
    return is_endpoint_name_pair(source->name, target->name) ||
           (get_endpoint_role(source->name) == ENDPOINT_SOURCE &&
            get_endpoint_role(target->name) == ENDPOINT_TARGET);
}

EdgeColumns find_endpoints(const Call *call, const Input *input)
{
    EdgeColumns columns = {.input = input,
                           .source = find_column_by_role(input, "source", "src"),
                           .target = find_column_by_role(input, "target", "dst"),
                           .group = find_option_column(call, input, "group_by"),
                           .time = find_option_column(call, input, "order_by")};
    if (columns.source && columns.target)
        return columns;
    List *others = list_difference_ptr(input->columns, list_make2(columns.group, columns.time));
    if (list_length(others) != 2) {
        columns.source = columns.target = nullptr;
        return columns;
    }
    InputColumn *first = linitial(others), *second = lsecond(others);
    bool is_reversed = columns.source == second || columns.target == first ||
                       (has_role_names(second, first) && !has_role_names(first, second));
    columns.source = is_reversed ? second : first;
    columns.target = is_reversed ? first : second;
    return columns;
}

/* Other number types count too, since tools that import a table often choose them for whole numbers. */
static InputColumn *find_id_column(const EdgeColumns *columns)
{
    InputColumn *id = nullptr;
    ListCell *cell;
    foreach (cell, list_columns_by_role(columns->input, "edge_id", "id")) {
        InputColumn *column = lfirst(cell);
        if (!is_number_type(column->type) || column->type == BOOLOID || column == columns->source ||
            column == columns->target)
            continue;
        if (id)
            ereport(ERROR, errcode(ERRCODE_AMBIGUOUS_COLUMN),
                    errmsg("columns \"%s\" and \"%s\" of the input could both be the edge id", id->name,
                           column->name),
                    errhint("Pass a query that selects only one of them."));
        id = column;
    }
    return id;
}

static void find_value_columns(EdgeColumns *columns)
{
    if (find_table_column(columns->task->call->algorithm, TABLE_EDGES, ROLE_EDGE_ID))
        columns->id = find_id_column(columns);
    columns->cost = find_column_by_role(columns->input, "cost", nullptr);
    columns->reverse_cost = find_column_by_role(columns->input, "reverse_cost", nullptr);
    if (find_length_column(columns) || is_weight_accepted(columns))
        columns->weight = find_column_by_role(columns->input, "weight", nullptr);
    if (!columns->cost || columns->reverse_cost)
        return;
    if (find_length_column(columns) && !columns->weight)
        columns->weight = columns->cost;
    else if (!is_number_type(columns->cost->type))
        columns->cost = nullptr; /* not a routing cost, and not needed */
}

static void require_time_column(const InputColumn *column)
{
    if (column->type != DATEOID && column->type != TIMESTAMPOID && column->type != TIMESTAMPTZOID)
        ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                errmsg("order_by column \"%s\" is of type %s, not a date or timestamp", column->name,
                       format_type_be(column->declared_type)),
                errhint("Pass a query that converts it, with a cast or to_timestamp()."));
}

static void require_node_column(const Input *input, const InputColumn *column)
{
    if (is_weight_name(column->name) && is_number_type(column->type))
        ereport(
            ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
            errmsg("column \"%s\" is named as an edge weight, so the edges lack an endpoint", column->name),
            add_column_detail(input),
            errhint("Pass a query that selects one column AS source and another AS target."));
}

/* An alias such as "b AS target" states the role, whatever its position. */
static bool has_role_alias(const EdgeColumns *columns, const InputColumn *column)
{
    return get_column_naming(columns->input, column) == NAMING_ALIASED &&
           (get_endpoint_role(column->name) != ENDPOINT_UNKNOWN ||
            has_role_names(columns->source, columns->target));
}

/* NULL if the names and the order of the endpoints are unambiguous. */
static const char *describe_direction_conflict(const EdgeColumns *columns)
{
    const InputColumn *source = columns->source, *target = columns->target;
    if (target->position < source->position && !has_role_alias(columns, source) &&
        !has_role_alias(columns, target) &&
        (get_column_naming(columns->input, source) == NAMING_LISTED ||
         get_column_naming(columns->input, target) == NAMING_LISTED))
        return psprintf(
            "The query selects \"%s\" before \"%s\", which could be intended to reverse the edges.",
            target->name, source->name);
    if (has_role_names(source, target))
        return nullptr;
    if (get_endpoint_role(source->name) == ENDPOINT_TARGET)
        return psprintf("Column \"%s\" would be the source, but its name suggests a target.", source->name);
    if (get_endpoint_role(target->name) == ENDPOINT_SOURCE)
        return psprintf("Column \"%s\" would be the target, but its name suggests a source.", target->name);
    return nullptr;
}

EdgeColumns choose_edge_columns(const Task *task, const Input *input, Direction direction)
{
    EdgeColumns columns = find_endpoints(task->call, input);
    columns.task = task;
    find_value_columns(&columns);
    if (!columns.source)
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
                errmsg("the edges need columns named source and target, or exactly two columns"),
                add_column_detail(input), errhint("%s", format_endpoint_hint(&columns)));
    if (columns.time)
        require_time_column(columns.time);
    require_node_column(input, columns.source);
    require_node_column(input, columns.target);
    if (!has_common_key_type(columns.source, columns.target))
        ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                describe_key_type_mismatch(columns.source, columns.target),
                errhint("%s", format_key_type_hint(&columns)));

    bool is_directed = !task->call->algorithm->ignores_reversal && direction != DIRECTION_BOTH;
    const char *conflict = is_directed ? describe_direction_conflict(&columns) : nullptr;
    if (conflict)
        ereport(ERROR, errcode(ERRCODE_AMBIGUOUS_COLUMN), errmsg("the direction of the edges is ambiguous"),
                errdetail_internal("%s", conflict), errhint("%s", format_direction_hint(&columns)));

    if (columns.reverse_cost && !columns.cost)
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
                errmsg("the edges have a column named reverse_cost, but none named cost"),
                add_column_detail(input), errhint("%s", format_reverse_cost_hint(&columns)));
    if (is_length_required(&columns) && !columns.weight && !columns.cost)
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
                errmsg("the edges need a column named weight or cost"), add_column_detail(input),
                errhint("%s", format_weight_hint(&columns)));
    return columns;
}
