#include "common/algorithms/pagerank_descriptor.h"
#include "common/descriptor.h"
#include "common/graph_descriptor.h"

const Algorithm pagerank_algorithm = {
    .name = "gpu_pagerank",
    .comment = "PageRank of each node; the ranks sum to 1",
    .since = SQL_0_1_0,
    .family = FAMILY_GRAPH,
    .tables = {EDGE_TABLE(WEIGHT_COLUMN), ISOLATED_NODE_TABLE},
    .is_groupable = true,
    PAGERANK_FIELDS,
};
