#include "common/descriptor.h"
#include "common/graph_descriptor.h"

static double estimate_cpu_ns(InputSize size)
{
    return 28 * size.row_count;
}

const Algorithm wcc_algorithm = {
    .name = "gpu_wcc",
    .comment = "weakly connected components: each node with its component's smallest member and size",
    .since = SQL_0_1_0,
    .family = FAMILY_GRAPH,
    .tables = {EDGE_TABLE()},
    .results = {NODE_RESULT("node"), NODE_RESULT("component"), VALUE_RESULT("size", RESULT_INT64)},
    .ignores_reversal = true,
    .is_groupable = true,
    .estimate_cpu_ns = estimate_cpu_ns,
};
