#include "pg/call/path_estimate.h"

#include "pg/call/starts.h"

#include <math.h>

#include "catalog/pg_type.h"

/* The fraction of the nodes that is assumed to be within max_distance of a start. */
constexpr double MAX_DISTANCE_SELECTIVITY = 0.01;

double estimate_path_row_count(const Call *call, double node_count)
{
    const Argument *target = find_argument(call, "target"), *nearest = find_argument(call, "nearest");
    double start_count = count_keys(find_argument(call, "start"));
    if (!nearest) /* a route, which is as long as one across a grid */
        return start_count * count_keys(target) * sqrt(node_count);
    bool has_target = !target->is_null || target->type != TEXTOID;
    double reached_count = has_target ? count_keys(target)
                           : find_argument(call, "max_distance")->is_null
                               ? node_count
                               : MAX_DISTANCE_SELECTIVITY * node_count;
    double pair_count = start_count * reached_count;
    bool is_nearest = !nearest->is_null && DatumGetBool(nearest->value);
    return is_nearest ? fmin(pair_count, has_target ? reached_count : node_count) : pair_count;
}
