#include "common/graph_descriptor.h"

static double estimate_cpu_ns(InputSize size)
{
    return 120 * size.row_count;
}

const Algorithm kcore_algorithm = {
    .name = "gpu_kcore",
    .comment = "the core number of each node in the undirected graph without self-loops or repeated edges",
    .since = SQL_0_2_0,
    .family = FAMILY_GRAPH,
    .tables = {EDGE_TABLE()},
    .results = {NODE_RESULT("node"), VALUE_RESULT("core", RESULT_INT32)},
    .ignores_reversal = true,
    .is_groupable = true,
    .estimate_cpu_ns = estimate_cpu_ns,
};
