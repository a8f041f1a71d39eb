#include "pg/call/graph_call.h"

#include "common/descriptor.h"
#include "common/direction.h"
#include "common/schema.h"
#include "pg/call/cycle_options.h"
#include "pg/call/edge_columns.h"
#include "pg/call/edge_hints.h"
#include "pg/call/edge_roles.h"
#include "pg/call/hints.h"
#include "pg/call/starts.h"
#include "pg/keys/key_types.h"
#include "pg/query/columns.h"
#include "pg/query/input_plan.h"
#include "pg/reader/layout.h"
#include "pg/reader/sink.h"

#include "utils/lsyscache.h"

/* Returns the field index of `column`, or NO_FIELD if it is NULL. */
static int add_field(List **columns, InputColumn *column)
{
    if (column && llast(*columns) != column)
        *columns = lappend(*columns, column);
    return column ? list_length(*columns) - 1 : NO_FIELD;
}

static int add_value_column(List **columns, InputColumn *column)
{
    if (column)
        require_number_column(column);
    return add_field(columns, column);
}

static RoleSet list_optional_roles(const EdgeColumns *edges)
{
    return (edges->weight ? ROLE_BIT(ROLE_WEIGHT) : 0) |
           (edges->weight || edges->reverse_cost ? ROLE_BIT(ROLE_LENGTH) : 0) |
           (edges->group ? ROLE_BIT(ROLE_GROUP) : 0) | (edges->id ? ROLE_BIT(ROLE_EDGE_ID) : 0) |
           (edges->time ? ROLE_BIT(ROLE_TIME) : 0);
}

static void report_null_groups(Task *task, Channel *channel)
{
    unsigned long long row_count = channel->control->input_state.null_row_count;
    if (row_count > 0)
        ereport(NOTICE, errmsg_plural("skipped %llu row in which column \"%s\" is NULL",
                                      "skipped %llu rows in which column \"%s\" is NULL", row_count,
                                      row_count, NameStr(task->scans[0].layout->fields[GROUP_FIELD].name)));
}

void prepare_graph_task(Task *task)
{
    const Call *call = task->call;
    const Argument *start = require_argument(call, "start");
    require_argument(call, "group_by");
    check_cycle_options(task);
    const OptionDescriptor *option = find_option(call->algorithm, "direction");
    Direction direction = option ? (Direction)load_option(option, task->request.options) : DIRECTION_OUT;

    Input *input = open_call_input(call, "edges");
    EdgeColumns edges = choose_edge_columns(task, input, direction);
    task->keys[SPACE_NODES]->type = resolve_key_type(edges.source, edges.target);
    if (start)
        validate_starts(task);
    check_output_type(call, task->output_type, task->keys[SPACE_NODES]->type);

    List *columns = list_make2(edges.source, edges.target);
    if (edges.group) {
        /* A copy, since it can be an endpoint too, and resolving a key type can change the column. */
        InputColumn *group = memcpy(palloc(sizeof *group), edges.group, sizeof *group);
        task->keys[SPACE_GROUPS]->type = resolve_key_type(group, nullptr);
        task->request.optional_roles[TABLE_ISOLATED_NODES] = ROLE_BIT(ROLE_GROUP);
        columns = lappend(columns, group);
    }
    int weight_field = add_value_column(&columns, edges.weight),
        cost_field = add_value_column(&columns, edges.cost);
    int reverse_cost_field = add_value_column(&columns, edges.reverse_cost);

    int id_field = add_field(&columns, edges.id), time_field = add_field(&columns, edges.time);

    InputScan *scan = add_input_scan(task, input, columns, TABLE_EDGES, list_optional_roles(&edges));
    scan->layout->id_field = id_field;
    scan->layout->time_field = time_field;
    scan->layout->weight_field = weight_field;
    scan->layout->cost_field = cost_field;
    scan->layout->reverse_cost_field = reverse_cost_field;
    if (edges.cost && !edges.reverse_cost)
        scan->cost_hint = format_negative_cost_hint(&edges);
    task->finish_input = start ? send_starts : edges.group ? report_null_groups : nullptr;
}

/* A view's column could fail to evaluate, and a numeric could fail to convert. */
static bool can_read_unused_weight(const InputColumn *column)
{
    return is_number_type(column->type) && column->type != NUMERICOID && OidIsValid(column->origin_table) &&
           get_rel_relkind(column->origin_table) != RELKIND_VIEW;
}

InputScan plan_scan_with_weights(const Task *task)
{
    const InputScan *original = &task->scans[0];
    const Layout *layout = original->layout;
    List *weights = list_columns_by_role(original->input, "weight", nullptr);
    if (weights == NIL ? layout->cost_field == NO_FIELD
                       : list_length(weights) > 1 || !can_read_unused_weight(linitial(weights)))
        return (InputScan){};
    List *columns = list_concat_copy(original->columns, weights);
    InputScan scan = plan_input_scan(original->input, columns, layout->algorithm_id, TABLE_EDGES);
    scan.cost_hint = original->cost_hint;
    scan.layout->is_weight_unused = true;
    scan.layout->id_field = layout->id_field;
    scan.layout->time_field = layout->time_field;
    scan.layout->cost_field = layout->cost_field;
    scan.layout->reverse_cost_field = layout->reverse_cost_field;
    scan.layout->weight_field = weights != NIL                           ? list_length(columns) - 1
                                : layout->reverse_cost_field == NO_FIELD ? layout->cost_field
                                                                         : NO_FIELD;
    return has_read_privileges(scan.plan) ? scan : (InputScan){};
}
