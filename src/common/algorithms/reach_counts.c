#include "common/algorithms/reach_counts_options.h"
#include "common/graph_descriptor.h"

/* The bit sets of an acyclic graph take quadratic time. */
static double estimate_cpu_ns(InputSize size)
{
    return size.row_count * (150 + size.row_count / 4096);
}

const Algorithm reach_counts_algorithm = {
    .name = "gpu_reach_counts",
    .comment = "the number of other nodes that each node reaches",
    .since = SQL_0_2_0,
    .family = FAMILY_GRAPH,
    .tables = {EDGE_TABLE()},
    .options = {DIRECTION_OPTION(ReachCountsOptions)},
    .results = {NODE_RESULT("node"), VALUE_RESULT("reach_count", RESULT_INT64)},
    .estimate_cpu_ns = estimate_cpu_ns,
};
