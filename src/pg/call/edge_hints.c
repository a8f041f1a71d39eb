#include "pg/call/edge_hints.h"

#include "common/key_format.h"
#include "pg/call/call.h"
#include "pg/call/hints.h"
#include "pg/keys/key_types.h"
#include "pg/query/columns.h"
#include "pg/query/endpoint_names.h"
#include "pg/query/input.h"

#include "utils/builtins.h"

constexpr int MAX_WEIGHT_CHOICES = 4;
constexpr int MAX_PAIRED_COLUMNS = 100; /* comparing every pair of names takes quadratic time */

/* The parts of a rewritten input. */
typedef struct EdgeQuery {
    const char *select_list;
    const char *condition;
    KeyType keys;
} EdgeQuery;

static const char *append_column(const EdgeColumns *columns, const char *select_list,
                                 const InputColumn *column, const char *alias)
{
    return column ? psprintf("%s, %s", select_list, format_select_item(columns->input, column, alias))
                  : select_list;
}

static EdgeQuery select_endpoints(const EdgeColumns *columns)
{
    InputColumn source = *columns->source, target = *columns->target; /* resolve_key_type() can change them */
    const char *source_item = format_select_item(columns->input, &source, "source");
    return (EdgeQuery){append_column(columns, source_item, &target, "target"), nullptr,
                       resolve_key_type(&source, &target)};
}

/* Appends the edge id and the columns that group_by and order_by name, unless they are already selected. */
static EdgeQuery add_named_columns(const EdgeColumns *columns, EdgeQuery query)
{
    List *selected_names = list_make2(makeString("source"), makeString("target"));
    const InputColumn *value_columns[] = {columns->weight, columns->cost, columns->reverse_cost};
    for (size_t i = 0; i < lengthof(value_columns); i++)
        if (value_columns[i])
            selected_names = lappend(selected_names, makeString(value_columns[i]->name));
    const InputColumn *named_columns[] = {columns->id, columns->group, columns->time};
    for (size_t i = 0; i < lengthof(named_columns); i++) {
        const InputColumn *column = named_columns[i];
        if (!column || list_member(selected_names, makeString(column->name)))
            continue;
        selected_names = lappend(selected_names, makeString(column->name));
        query.select_list = append_column(columns, query.select_list, column, quote_identifier(column->name));
    }
    return query;
}

static EdgeQuery add_value_columns(const EdgeColumns *columns, EdgeQuery query)
{
    if (columns->weight != columns->cost)
        query.select_list = append_column(columns, query.select_list, columns->weight, "weight");
    query.select_list = append_column(columns, query.select_list, columns->cost, "cost");
    query.select_list = append_column(columns, query.select_list, columns->reverse_cost, "reverse_cost");
    return add_named_columns(columns, query);
}

static char *format_edge_call(const EdgeColumns *columns, EdgeQuery query)
{
    Call call = replace_input(columns->task->call, columns->input, query.select_list, query.condition);
    char *sql = format_call_for_keys(&call, columns->task->output_type, query.keys);
    return sql ? sql : format_call_with_argument(&call, "start", "...");
}

static List *list_weight_candidates(const EdgeColumns *columns, bool requires_weight_name)
{
    List *candidates = NIL;
    ListCell *cell;
    foreach (cell, columns->input->columns) {
        InputColumn *column = lfirst(cell);
        bool has_role = column == columns->source || column == columns->target || column == columns->cost ||
                        column == columns->reverse_cost || column == columns->id || column == columns->group;
        if (!has_role && is_number_type(column->type) && column->type != BOOLOID &&
            (requires_weight_name ? is_weight_name(column->name) : !is_identifier_name(column->name)))
            candidates = lappend(candidates, column);
    }
    return candidates;
}

/* A line for each of the candidates, selected as `alias`. NULL if there is none. */
static char *format_value_choices(const EdgeColumns *columns, const char *prefix, EdgeQuery query,
                                  List *candidates, const char *alias)
{
    if (list_length(candidates) > MAX_WEIGHT_CHOICES)
        return psprintf("%sSelect %s, and one of these columns AS %s: %s.", prefix, query.select_list, alias,
                        format_column_names(candidates));
    char *lines = nullptr;
    ListCell *cell;
    foreach (cell, candidates) {
        const InputColumn *candidate = lfirst(cell);
        EdgeQuery choice = query;
        choice.select_list = append_column(columns, query.select_list, candidate, alias);
        lines = psprintf("%s%s%sIf %s is the %s: %s", lines ? lines : "", lines ? "\n" : "", prefix,
                         quote_identifier(candidate->name), alias, format_edge_call(columns, choice));
    }
    return lines;
}

/* Completes a query that has only the endpoints. `label` says when it applies, and can be empty. */
static char *format_choice(const EdgeColumns *columns, const char *label, EdgeQuery query)
{
    bool needs_weight = is_length_required(columns) && !columns->weight && !columns->cost;
    const char *prefix = *label ? psprintf("%s. ", label) : "";
    query = add_value_columns(columns, query);
    List *candidates = NIL;
    bool accepts_weight = is_weight_accepted(columns) || (find_length_column(columns) && !columns->cost);
    if (needs_weight || (accepts_weight && !columns->weight))
        candidates = list_weight_candidates(columns, !needs_weight);
    if (candidates)
        return format_value_choices(columns, prefix, query, candidates, "weight");
    if (!needs_weight)
        return psprintf("%s: %s", label, format_edge_call(columns, query));
    query.select_list = psprintf("%s, 1 AS weight", query.select_list);
    return psprintf("%sTo give every edge the weight 1: %s", prefix, format_edge_call(columns, query));
}

char *format_weight_hint(const EdgeColumns *columns)
{
    return format_choice(columns, "", select_endpoints(columns));
}

static char *format_direction_choice(const EdgeColumns *columns)
{
    char *label = psprintf("For edges from %s to %s", quote_identifier(columns->source->name),
                           quote_identifier(columns->target->name));
    return format_choice(columns, label, select_endpoints(columns));
}

char *format_direction_hint(const EdgeColumns *columns)
{
    EdgeColumns reversed = *columns;
    reversed.source = columns->target;
    reversed.target = columns->source;
    return psprintf("%s\n%s", format_direction_choice(columns), format_direction_choice(&reversed));
}

/* True if exactly one pair of `candidates` has the names of a source and a target. */
static bool find_named_pair(EdgeColumns *columns, List *candidates)
{
    int pair_count = 0;
    ListCell *source_cell, *target_cell;
    foreach (source_cell, candidates) {
        InputColumn *source = lfirst(source_cell);
        foreach (target_cell, is_interval_bound_name(source->name) ? NIL : candidates) {
            InputColumn *target = lfirst(target_cell);
            if (source == target || !is_endpoint_name_pair(source->name, target->name))
                continue;
            pair_count++;
            columns->source = source;
            columns->target = target;
        }
    }
    return pair_count == 1;
}

static bool is_temporal_type(Oid type)
{
    return type == DATEOID || type == TIMESTAMPOID || type == TIMESTAMPTZOID || type == TIMEOID;
}

char *format_endpoint_hint(const EdgeColumns *columns)
{
    List *candidates = NIL;
    ListCell *cell;
    foreach (cell, columns->input->columns) {
        InputColumn *column = lfirst(cell);
        if (!is_weight_name(column->name) && !is_dataframe_index_name(column->name) &&
            column != columns->group && column != columns->time)
            candidates = lappend(candidates, column);
    }
    EdgeColumns choice = *columns;
    bool has_named_pair =
        list_length(candidates) <= MAX_PAIRED_COLUMNS && find_named_pair(&choice, candidates);
    if (!has_named_pair && list_length(candidates) == 2) {
        choice.source = linitial(candidates);
        choice.target = lsecond(candidates);
    }
    if ((has_named_pair || list_length(candidates) == 2) && choice.source->type == choice.target->type &&
        !is_temporal_type(choice.source->type))
        return has_named_pair ? format_direction_choice(&choice) : format_direction_hint(&choice);
    if (list_length(candidates) < 2)
        return "Pass a query that selects one column AS source and another AS target.";
    const char *values = add_value_columns(columns, (EdgeQuery){.select_list = ""}).select_list;
    return psprintf("Pass a query of the form SELECT ... AS source, ... AS target%s FROM %s, with two of "
                    "these columns: %s.",
                    values, columns->input->from_sql, format_column_names(candidates));
}

static EdgeQuery select_endpoints_as_text(const EdgeColumns *columns, bool should_add_prefix)
{
    char *select_list = psprintf(
        "%s%s::text AS source, %s%s::text AS target", should_add_prefix ? "'source:' || " : "",
        format_column_reference(columns->input, columns->source), should_add_prefix ? "'target:' || " : "",
        format_column_reference(columns->input, columns->target));
    return (EdgeQuery){select_list, nullptr, {KEYS_TEXT, TEXTOID, TEXTOID, InvalidOid}};
}

/* A cast without a prefix merges the nodes of two unrelated key spaces, such as user 7 and product '7'. */
char *format_key_type_hint(const EdgeColumns *columns)
{
    const char *label = "If the columns identify different kinds of node";
    EdgeQuery prefixed = select_endpoints_as_text(columns, true);
    /* The prefix for `start` is unknown, so the hint for a search is not a complete call. */
    char *prefixed_hint = find_argument(columns->task->call, "start")
                              ? psprintf("%s, select %s, and give start the prefix of its column.", label,
                                         add_value_columns(columns, prefixed).select_list)
                              : format_choice(columns, label, prefixed);
    return psprintf("%s\n%s", prefixed_hint,
                    format_choice(columns, "If values with equal text are the same node",
                                  select_endpoints_as_text(columns, false)));
}

char *format_reverse_cost_hint(const EdgeColumns *columns)
{
    EdgeColumns forward = *columns, bidirectional = *columns;
    forward.reverse_cost = nullptr;
    /* A weight that becomes the cost must not override reverse_cost as the length of the reverse edge. */
    if (is_length_required(columns))
        bidirectional.weight = nullptr;
    char *choices =
        format_value_choices(columns, "", add_value_columns(&bidirectional, select_endpoints(columns)),
                             list_weight_candidates(columns, false), "cost");
    return psprintf("%s\n%s", choices ? choices : "Select the cost from source to target AS cost.",
                    format_choice(&forward, "To ignore reverse_cost", select_endpoints(columns)));
}

char *format_negative_cost_hint(const EdgeColumns *columns)
{
    const char *cost = format_column_reference(columns->input, columns->cost);
    EdgeQuery skip_query = select_endpoints(columns), keep_query = skip_query;
    skip_query.select_list = append_column(columns, skip_query.select_list, columns->weight, "weight");
    skip_query.condition = psprintf("(%s < 0) IS NOT TRUE", cost);
    bool needs_absolute_cost =
        columns->weight == columns->cost && !columns->task->call->algorithm->allows_negative_lengths;
    keep_query.select_list = needs_absolute_cost
                                 ? psprintf("%s, abs(%s) AS weight", keep_query.select_list, cost)
                                 : skip_query.select_list;
    return psprintf("To skip such rows: %s\nTo keep them%s: %s",
                    format_edge_call(columns, add_named_columns(columns, skip_query)),
                    needs_absolute_cost ? ", with the absolute cost as their weight" : "",
                    format_edge_call(columns, add_named_columns(columns, keep_query)));
}
