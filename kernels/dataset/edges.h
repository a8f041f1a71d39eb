/* The edge table as arrays. */
#ifndef GPUGRAPH_EDGES_H
#define GPUGRAPH_EDGES_H

#include "backend/device.h"

typedef struct Edges {
    uint32_t node_count;
    size_t count;
    const uint32_t *sources;
    const uint32_t *targets;
    const double *weights;     /* NULL for an unweighted input */
    const uint32_t *key_ranks; /* NULL until reorder_nodes() */
    const int64_t *ids;        /* NULL for an input without them; NO_EDGE_ID for a NULL */
    const int64_t *times;      /* in microseconds; NULL without order_by */
} Edges;

#define NO_EDGE_ID INT64_MIN /* NULL in a result */

DEVICE_INLINE int64_t get_edge_id(Edges edges, size_t edge)
{
    return edges.ids ? edges.ids[edge] : NO_EDGE_ID;
}

/* Orders equally good edges: the smallest is preferred, and a NULL id is last. */
DEVICE_INLINE uint64_t get_edge_id_order(Edges edges, size_t edge)
{
    return (uint64_t)get_edge_id(edges, edge) + INT64_MAX;
}

/* The node's id in key order, which breaks ties and identifies the node in a result. */
DEVICE_INLINE uint32_t get_key_rank(Edges edges, uint32_t node)
{
    return edges.key_ranks ? edges.key_ranks[node] : node;
}

#endif
