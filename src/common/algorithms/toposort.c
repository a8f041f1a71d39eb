#include "common/descriptor.h"
#include "common/graph_descriptor.h"

static double estimate_cpu_ns(InputSize size)
{
    return 110 * size.row_count;
}

const Algorithm toposort_algorithm = {
    .name = "gpu_toposort",
    .comment = "build order: each node's level among the strong components, and whether it is on a cycle",
    .since = SQL_0_1_0,
    .family = FAMILY_GRAPH,
    .tables = {EDGE_TABLE(), ISOLATED_NODE_TABLE},
    .results = {NODE_RESULT("node"), NODE_RESULT("component"), VALUE_RESULT("level", RESULT_INT32),
                VALUE_RESULT("cyclic", RESULT_BOOL)},
    .is_groupable = true,
    .estimate_cpu_ns = estimate_cpu_ns,
};
