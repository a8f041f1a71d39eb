#include "common/algorithms/search_options.h"
#include "common/descriptor.h"
#include "common/graph_descriptor.h"
#include "common/schema.h"

#include <math.h>

static double estimate_cpu_ns(InputSize size)
{
    return 45 * size.row_count;
}

const Algorithm bfs_algorithm = {
    .name = "gpu_bfs",
    .comment = "breadth-first search: each node reached from the starts, with its depth and parent",
    .since = SQL_0_1_0,
    .family = FAMILY_GRAPH,
    .tables = {EDGE_TABLE(), START_TABLE},
    .options = {DIRECTION_OPTION(SearchOptions), LIMIT_OPTION(SearchOptions, max_depth)},
    .results = {NODE_RESULT("node"), VALUE_RESULT("depth", RESULT_INT32),
                NULLABLE_KEY_RESULT("parent", SPACE_NODES)},
    FIXED_OPTIONS(SearchOptions, .max_distance = INFINITY),
    .is_search = true,
    .estimate_cpu_ns = estimate_cpu_ns,
};
