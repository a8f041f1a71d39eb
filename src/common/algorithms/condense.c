#include "common/descriptor.h"
#include "common/graph_descriptor.h"

static double estimate_cpu_ns(InputSize size)
{
    return 100 * size.row_count;
}

const Algorithm condense_algorithm = {
    .name = "gpu_condense",
    .comment = "the graph between strong components, with the number of edges behind each pair",
    .since = SQL_0_1_0,
    .family = FAMILY_GRAPH,
    .tables = {EDGE_TABLE()},
    .results = {NODE_RESULT("source"), NODE_RESULT("target"), VALUE_RESULT("edges", RESULT_INT64)},
    .is_groupable = true,
    .estimate_cpu_ns = estimate_cpu_ns,
};
