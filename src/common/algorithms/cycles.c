#include "common/descriptor.h"
#include "common/graph_descriptor.h"

static double estimate_cpu_ns(InputSize size)
{
    return 120 * size.row_count;
}

const Algorithm cycles_algorithm = {
    .name = "gpu_cycles",
    .comment = "one shortest cycle through the smallest node of each cyclic component",
    .since = SQL_0_1_0,
    .family = FAMILY_GRAPH,
    .tables = {EDGE_TABLE(), ISOLATED_NODE_TABLE},
    .results = {NODE_RESULT("component"), VALUE_RESULT("step", RESULT_INT32), NODE_RESULT("node")},
    .is_groupable = true,
    .estimate_cpu_ns = estimate_cpu_ns,
};
