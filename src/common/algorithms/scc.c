#include "common/descriptor.h"
#include "common/graph_descriptor.h"

static double estimate_cpu_ns(InputSize size)
{
    return 85 * size.row_count;
}

const Algorithm scc_algorithm = {
    .name = "gpu_scc",
    .comment = "strongly connected components: each node with its component's smallest member and size",
    .since = SQL_0_1_0,
    .family = FAMILY_GRAPH,
    .tables = {EDGE_TABLE()},
    .results = {NODE_RESULT("node"), NODE_RESULT("component"), VALUE_RESULT("size", RESULT_INT64)},
    .ignores_reversal = true,
    .needs_only_components = true,
    .is_groupable = true,
    .estimate_cpu_ns = estimate_cpu_ns,
};
