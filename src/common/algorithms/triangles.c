#include "common/descriptor.h"
#include "common/graph_descriptor.h"

static double estimate_cpu_ns(InputSize size)
{
    return 160 * size.row_count;
}

const Algorithm triangles_algorithm = {
    .name = "gpu_triangles",
    .comment =
        "the degree, triangle count and clustering coefficient of each node in the simple undirected graph",
    .since = SQL_0_2_0,
    .family = FAMILY_GRAPH,
    .tables = {EDGE_TABLE()},
    .results = {NODE_RESULT("node"), VALUE_RESULT("degree", RESULT_INT64),
                VALUE_RESULT("triangles", RESULT_INT64), VALUE_RESULT("clustering", RESULT_FLOAT64)},
    .ignores_reversal = true,
    .is_groupable = true,
    .estimate_cpu_ns = estimate_cpu_ns,
};
