#include "common/algorithms/search_descriptor.h"
#include "common/algorithms/search_options.h"
#include "common/descriptor.h"
#include "common/graph_descriptor.h"
#include "common/schema.h"
#include "common/size_limits.h"

static double estimate_cpu_ns(InputSize size)
{
    return 120 * size.row_count;
}

const Algorithm shortest_paths_algorithm = {
    .name = "gpu_shortest_paths",
    .comment = "weighted shortest paths: each node reached from the starts, with its distance and parent",
    .since = SQL_0_1_0,
    .family = FAMILY_GRAPH,
    .tables = {EDGE_TABLE({ROLE_LENGTH, SPACE_NONE, true}), ISOLATED_NODE_TABLE, START_TABLE},
    .options = {DIRECTION_OPTION(SearchOptions), MAX_DISTANCE_OPTION(.since = SQL_0_2_0)},
    .results = {NODE_RESULT("node"), VALUE_RESULT("distance", RESULT_FLOAT64),
                NULLABLE_KEY_RESULT("parent", SPACE_NODES)},
    FIXED_OPTIONS(SearchOptions, .max_depth = UNLIMITED, .nearest = true),
    .is_search = true,
    .estimate_cpu_ns = estimate_cpu_ns,
};
