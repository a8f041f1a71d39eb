#include "common/algorithms/search_descriptor.h"
#include "common/algorithms/search_options.h"
#include "common/descriptor.h"
#include "common/graph_descriptor.h"
#include "common/schema.h"
#include "common/size_limits.h"

#include <math.h>

const Algorithm route_algorithm = {
    .name = "gpu_route",
    .comment = "one shortest route from each start to each target, with a row for each node on it",
    .since = SQL_0_2_0,
    .family = FAMILY_GRAPH,
    .tables = {EDGE_TABLE(LENGTH_COLUMN, EDGE_ID_COLUMN), ISOLATED_NODE_TABLE, START_TABLE,
               TARGET_TABLE(true)},
    .options = {DIRECTION_OPTION(SearchOptions)},
    .results = {NODE_RESULT("start"),
                NODE_RESULT("target"),
                VALUE_RESULT("step", RESULT_INT32),
                NODE_RESULT("node"),
                EDGE_ID_RESULT,
                {"cost", RESULT_FLOAT64, SPACE_NONE, true},
                VALUE_RESULT("distance", RESULT_FLOAT64)},
    FIXED_OPTIONS(SearchOptions, .max_distance = INFINITY, .max_depth = UNLIMITED),
    .is_search = true,
    .estimate_cpu_ns = estimate_pair_search_ns,
};
