#include "common/algorithms/pagerank_descriptor.h"
#include "common/descriptor.h"
#include "common/graph_descriptor.h"

const Algorithm personalized_pagerank_algorithm = {
    .name = "gpu_personalized_pagerank",
    .comment = "PageRank of each node for a walk that restarts at the starts; the ranks sum to 1",
    .since = SQL_0_2_0,
    .family = FAMILY_GRAPH,
    .tables = {EDGE_TABLE(WEIGHT_COLUMN), ISOLATED_NODE_TABLE, START_TABLE},
    PAGERANK_FIELDS,
};
