#include "common/algorithms/search_descriptor.h"
#include "common/algorithms/search_options.h"
#include "common/descriptor.h"
#include "common/graph_descriptor.h"
#include "common/schema.h"
#include "common/size_limits.h"

const Algorithm distances_algorithm = {
    .name = "gpu_distances",
    .comment = "the distance from each start, or from the nearest one, to each target or each node reached",
    .since = SQL_0_2_0,
    .family = FAMILY_GRAPH,
    .tables = {EDGE_TABLE(LENGTH_COLUMN), ISOLATED_NODE_TABLE, START_TABLE, TARGET_TABLE(false)},
    .options = {DIRECTION_OPTION(SearchOptions), MAX_DISTANCE_OPTION(),
                BOOL_OPTION(SearchOptions, nearest, false)},
    .results = {NODE_RESULT("start"), NODE_RESULT("node"), VALUE_RESULT("distance", RESULT_FLOAT64)},
    FIXED_OPTIONS(SearchOptions, .max_depth = UNLIMITED),
    .is_search = true,
    .estimate_cpu_ns = estimate_pair_search_ns,
};
