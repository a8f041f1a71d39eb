/* The residual graph, whose strong components are not known yet, and three reductions of it. */
#ifndef GPUGRAPH_SCC_REDUCTIONS_H
#define GPUGRAPH_SCC_REDUCTIONS_H

#include "backend/bits.h"
#include "backend/device.h"

typedef struct ResidualGraph {
    uint32_t node_count;
    size_t edge_count;
    Pair *edges; /* without self-loops */
} ResidualGraph;

typedef enum NodeKind : uint8_t {
    NODE_BRANCH,
    NODE_SOURCE_OR_SINK, /* has no predecessor or no successor */
    NODE_CHAIN           /* has one predecessor and one successor, and is contracted */
} NodeKind;

typedef struct NodeClassification {
    NodeKind *kinds;
    Pair *neighbors;        /* a chain node's predecessor and successor */
    size_t removable_count; /* the nodes that are not branch nodes */
} NodeClassification;

/* A bijection, so that a random priority also identifies its node. */
DEVICE_INLINE uint32_t get_node_priority(uint32_t node, uint32_t salt)
{
    uint32_t mixed = (node + salt) * 0x9E3779B1U;
    mixed = (mixed ^ mixed >> 16) * 0x85EBCA6BU;
    return mixed ^ mixed >> 16;
}

DEVICE_INLINE uint32_t get_node_by_priority(uint32_t priority, uint32_t salt)
{
    uint32_t mixed = (priority ^ priority >> 16) * 0xA5CB9243U;
    return (mixed ^ mixed >> 16) * 0x0E8B2F51U - salt;
}

/* The caller releases both arrays. */
NodeClassification classify_nodes(ResidualGraph graph, uint32_t salt);

/* Whether a sample predicts that contract_antiparallel_edges() is effective. `scratch` fits every edge. */
bool should_contract_antiparallel_edges(ResidualGraph graph, uint32_t salt, Pair *scratch);

/*
 * Each reduction writes the remaining edges to `kept_edges` and returns their count. It gives every node two
 * anchors. A remaining node is its own anchor. A removed node is in the component of its anchors if both are
 * in the same one, and is a singleton component otherwise.
 */
size_t contract_chains(ResidualGraph graph, NodeClassification classification, Pair *anchors,
                       Pair *kept_edges);
size_t contract_antiparallel_edges(ResidualGraph graph, Pair *anchors, Pair *kept_edges);

/* Keeps every edge if the labels have not converged at `deadline_ms`, a value of get_time_ms(). */
size_t propagate_labels(ResidualGraph graph, uint32_t salt, double deadline_ms, Pair *anchors,
                        Pair *kept_edges);

#endif
