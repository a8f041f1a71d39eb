#include "pg/call/graph_estimate.h"

#include "pg/call/edge_columns.h"
#include "pg/call/path_estimate.h"
#include "pg/call/starts.h"
#include "pg/keys/key_types.h"
#include "pg/query/input_plan.h"

#include <math.h>

#include "access/htup_details.h"
#include "catalog/pg_statistic.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rls.h"
#include "utils/syscache.h"

/* With fewer distinct values than this, ANALYZE's default sample of 30,000 rows has seen most of them. */
constexpr double MIN_UNDERSAMPLED_COUNT = 10000;
/* The most common value over the mean. Sampling a uniform column gives less. */
constexpr double MIN_SKEW = 30;
/* With fewer edges, a better estimate is not worth more planning. */
constexpr double MIN_REFINED_EDGE_COUNT = 1000;

/* Of the column's most common value, or 0 if the caller may not know it. */
static double get_max_frequency(const InputColumn *column)
{
    Oid table = column->origin_table;
    if (!OidIsValid(table) || check_enable_rls(table, InvalidOid, true) == RLS_ENABLED)
        return 0;
    HeapTuple statistics =
        SearchSysCache3(STATRELATTINH, ObjectIdGetDatum(table), Int16GetDatum(column->origin_column),
                        BoolGetDatum(get_rel_relkind(table) == RELKIND_PARTITIONED_TABLE));
    if (!HeapTupleIsValid(statistics))
        return 0;
    AttStatsSlot slot;
    bool has_values =
        get_attstatsslot(&slot, statistics, STATISTIC_KIND_MCV, InvalidOid, ATTSTATSSLOT_NUMBERS);
    double frequency = has_values ? slot.numbers[0] : 0;
    free_attstatsslot(&slot);
    ReleaseSysCache(statistics);
    return frequency;
}

/* ANALYZE misses the tail of a skewed column. The root of the skew is an empirical factor for power laws. */
static double estimate_endpoint_count(const Input *input, InputColumn *column)
{
    resolve_key_type(column, nullptr);
    double count = estimate_distinct_count(input, column);
    double skew = count < MIN_UNDERSAMPLED_COUNT ? 1 : get_max_frequency(column) * count;
    return skew < MIN_SKEW ? count : count * sqrt(skew);
}

/* As if every edge that a search follows led to a new node. */
static double estimate_reached_count(const Call *call, double degree, int max_depth)
{
    const Argument *direction = find_argument(call, "direction");
    if (direction && !direction->is_null && pg_strcasecmp(TextDatumGetCString(direction->value), "both") == 0)
        degree *= 2;
    double depth = Max(max_depth, 0);
    return count_keys(find_argument(call, "start")) * (depth + pow(Max(degree, 1), depth));
}

/* Errors whose hint contains a call are deferred to execution, when every argument has its value. */
double estimate_graph_row_count(const Call *call, const Input *input)
{
    EdgeColumns edges = find_endpoints(call, input);
    if (!edges.source)
        return -1;
    double node_count = estimate_endpoint_count(input, edges.source);
    double edge_count =
        node_count < 0 ? -1 : estimate_row_count(input, list_make2(edges.source, edges.target));
    if (edge_count >= MIN_REFINED_EDGE_COUNT && edges.target->type == edges.source->type)
        node_count = fmin(fmax(node_count, estimate_endpoint_count(input, edges.target)), edge_count);
    if (edges.group && edge_count >= 0) {
        resolve_key_type(edges.group, nullptr);
        node_count = fmax(node_count, estimate_distinct_count(input, edges.group) * node_count);
        node_count = fmin(node_count, edge_count);
    }
    if (node_count >= 0 && find_argument(call, "target"))
        return estimate_path_row_count(call, node_count);
    const Argument *max_depth = find_argument(call, "max_depth");
    if (edge_count < 0 || !max_depth || max_depth->is_null)
        return node_count;
    return fmin(node_count,
                estimate_reached_count(call, edge_count / node_count, DatumGetInt32(max_depth->value)));
}
