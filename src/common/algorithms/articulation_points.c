#include "common/graph_descriptor.h"

static double estimate_cpu_ns(InputSize size)
{
    return 100 * size.row_count;
}

const Algorithm articulation_points_algorithm = {
    .name = "gpu_articulation_points",
    .comment = "the nodes whose removal splits their weak component",
    .since = SQL_0_2_0,
    .family = FAMILY_GRAPH,
    .tables = {EDGE_TABLE()},
    .results = {NODE_RESULT("node")},
    .ignores_reversal = true,
    .is_groupable = true,
    .estimate_cpu_ns = estimate_cpu_ns,
};
