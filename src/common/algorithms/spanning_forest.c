#include "common/algorithms/spanning_forest_options.h"
#include "common/graph_descriptor.h"

static double estimate_cpu_ns(InputSize size)
{
    return 60 * size.row_count;
}

const Algorithm spanning_forest_algorithm = {
    .name = "gpu_spanning_forest",
    .comment = "the edges of the minimum or maximum spanning forest of the undirected graph",
    .since = SQL_0_2_0,
    .family = FAMILY_GRAPH,
    .tables = {EDGE_TABLE(LENGTH_COLUMN, EDGE_ID_COLUMN)},
    .options = {BOOL_OPTION(SpanningForestOptions, maximum, false)},
    .results = {NODE_RESULT("source"), NODE_RESULT("target"), VALUE_RESULT("weight", RESULT_FLOAT64),
                EDGE_ID_RESULT},
    .allows_negative_lengths = true,
    .ignores_reversal = true,
    .is_groupable = true,
    .estimate_cpu_ns = estimate_cpu_ns,
};
