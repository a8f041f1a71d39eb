#include "common/algorithms/communities_options.h"
#include "common/descriptor.h"
#include "common/graph_descriptor.h"

static double estimate_cpu_ns(InputSize size)
{
    return 500 * size.row_count;
}

const Algorithm communities_algorithm = {
    .name = "gpu_communities",
    .comment =
        "Leiden communities: each node with its community's smallest member and size, and the modularity",
    .since = SQL_0_2_0,
    .family = FAMILY_GRAPH,
    .tables = {EDGE_TABLE(WEIGHT_COLUMN), ISOLATED_NODE_TABLE},
    .options = {FLOAT_OPTION(CommunitiesOptions, resolution, 1, 0, 1e12)},
    .results = {NODE_RESULT("node"), NODE_RESULT("community"), VALUE_RESULT("size", RESULT_INT64),
                VALUE_RESULT("modularity", RESULT_FLOAT64)},
    .estimate_cpu_ns = estimate_cpu_ns,
};
