#include "common/graph_descriptor.h"

static double estimate_cpu_ns(InputSize size)
{
    return 100 * size.row_count;
}

const Algorithm bridges_algorithm = {
    .name = "gpu_bridges",
    .comment = "the edges whose removal splits their weak component",
    .since = SQL_0_2_0,
    .family = FAMILY_GRAPH,
    .tables = {EDGE_TABLE(EDGE_ID_COLUMN)},
    .results = {NODE_RESULT("source"), NODE_RESULT("target"), EDGE_ID_RESULT},
    .ignores_reversal = true,
    .is_groupable = true,
    .estimate_cpu_ns = estimate_cpu_ns,
};
