/* Reduces a residual graph by removing its sources and sinks and replacing each chain by one edge. */
#include "backend/bits.h"
#include "backend/device.h"
#include "common/size_limits.h"
#include "graph/scc/reductions.h"

static constexpr uint32_t MULTIPLE_NEIGHBORS = NO_NODE - 1;

/* One chain node in this many is treated as a branch node, so that long chains are traversed in parallel. */
static constexpr uint32_t CHAIN_SPLIT_INTERVAL = 16;

DEVICE_INLINE void record_neighbor(uint32_t *recorded_neighbor, uint32_t neighbor)
{
    uint32_t previous_neighbor = load_relaxed(recorded_neighbor);
    if (previous_neighbor == NO_NODE)
        previous_neighbor = atomic_compare_swap(recorded_neighbor, NO_NODE, neighbor);
    if (previous_neighbor < MULTIPLE_NEIGHBORS && previous_neighbor != neighbor)
        store_relaxed(recorded_neighbor, MULTIPLE_NEIGHBORS);
}

DEVICE_INLINE void record_edge(size_t e, const Pair *edges, Pair *neighbors)
{
    record_neighbor(&neighbors[edges[e].second].first, edges[e].first);
    record_neighbor(&neighbors[edges[e].first].second, edges[e].second);
}

DEVICE_INLINE uint64_t classify_node(size_t node, NodeClassification classification, uint32_t salt)
{
    uint32_t max_neighbor = MAX(classification.neighbors[node].first, classification.neighbors[node].second);
    bool is_branch = max_neighbor == MULTIPLE_NEIGHBORS ||
                     get_node_priority((uint32_t)node, salt) % CHAIN_SPLIT_INTERVAL == 0;
    classification.kinds[node] = max_neighbor == NO_NODE ? NODE_SOURCE_OR_SINK
                                 : is_branch             ? NODE_BRANCH
                                                         : NODE_CHAIN;
    return classification.kinds[node] != NODE_BRANCH;
}

NodeClassification classify_nodes(ResidualGraph graph, uint32_t salt)
{
    NodeClassification classification = {NEW(NodeKind, graph.node_count),
                                         NEW_FILLED(Pair, graph.node_count, 0xFF), 0};
    LAUNCH(record_edge, graph.edge_count, graph.edges, classification.neighbors);
    classification.removable_count = REDUCE_SUM(classify_node, graph.node_count, classification, salt);
    return classification;
}

DEVICE_INLINE void anchor_to_self(size_t node, Pair *anchors)
{
    anchors[node] = make_pair((uint32_t)node, (uint32_t)node);
}

/*
 * A chain is traversed from the edge that enters it. Each node records the chain's first node, and only that
 * one records the chain's successor, which saves a second traversal. Duplicate edges write the same values.
 */
DEVICE_INLINE bool traverse_chain(size_t e, Pair *kept_edge, const Pair *edges,
                                  NodeClassification classification, Pair *anchors)
{
    uint32_t from = edges[e].first, first = edges[e].second, to = first;
    if (classification.kinds[from] == NODE_CHAIN)
        return false;
    for (; classification.kinds[to] == NODE_CHAIN; to = classification.neighbors[to].second)
        store_relaxed(&anchors[to].first, first);
    if (to != first)
        store_relaxed(&anchors[first].second, to);
    *kept_edge = make_pair(from, to);
    return from != to && classification.kinds[from] != NODE_SOURCE_OR_SINK &&
           classification.kinds[to] != NODE_SOURCE_OR_SINK;
}

DEVICE_INLINE void anchor_chain_node(size_t node, NodeClassification classification, Pair *anchors)
{
    if (classification.kinds[node] != NODE_CHAIN)
        return;
    uint32_t first = anchors[node].first, end = load_relaxed(&anchors[first].second);
    if (end != first) {
        anchors[node].first = classification.neighbors[first].first;
        store_relaxed(&anchors[node].second, end);
        return;
    }
    /* Not traversed: a cycle of chain nodes, which is short, since it contains no split point. */
    uint32_t min_node = (uint32_t)node;
    for (uint32_t next = classification.neighbors[node].second; next != node;
         next = classification.neighbors[next].second)
        min_node = MIN(min_node, next);
    anchors[node] = make_pair(min_node, min_node);
}

size_t contract_chains(ResidualGraph graph, NodeClassification classification, Pair *anchors,
                       Pair *kept_edges)
{
    LAUNCH(anchor_to_self, graph.node_count, anchors);
    size_t kept_count =
        FILTER(traverse_chain, graph.edge_count, kept_edges, graph.edges, classification, anchors);
    LAUNCH(anchor_chain_node, graph.node_count, classification, anchors);
    return kept_count;
}
