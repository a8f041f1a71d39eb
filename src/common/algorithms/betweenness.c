#include "common/algorithms/betweenness_options.h"
#include "common/graph_descriptor.h"

/* The number of sources is unknown here: all the nodes of a small graph, or a sample of a large one. */
static double estimate_cpu_ns(InputSize size)
{
    return size.row_count * (200 + (size.row_count < 100000 ? size.row_count / 10 : 10000));
}

const Algorithm betweenness_algorithm = {
    .name = "gpu_betweenness",
    .comment = "the number of shortest paths through each node, with tied paths in equal parts",
    .since = SQL_0_2_0,
    .family = FAMILY_GRAPH,
    .tables = {EDGE_TABLE(LENGTH_COLUMN)},
    .options = {DIRECTION_OPTION(BetweennessOptions),
                FIELD_OPTION(BetweennessOptions, samples, OPTION_INT32, "NULL", 1, INT32_MAX,
                             NULL_MEANS(UNLIMITED))},
    .results = {NODE_RESULT("node"), VALUE_RESULT("betweenness", RESULT_FLOAT64)},
    .estimate_cpu_ns = estimate_cpu_ns,
};
