/*
 * The order in which a spanning forest prefers edges: by weight, smaller endpoint, larger endpoint and id.
 * A 32-bit prefix of those fields decides most comparisons without reading the edges again.
 */
#ifndef GPUGRAPH_EDGE_ORDER_H
#define GPUGRAPH_EDGE_ORDER_H

#include "backend/bits.h"
#include "backend/device.h"
#include "dataset/edges.h"

typedef struct EdgeOrder {
    Edges edges;
    bool is_descending; /* in the weight only */
    uint64_t min_weight_code;
    int zero_bit_count;   /* the trailing bits that are 0 in every weight code */
    int weight_bit_count; /* the other bits in which the codes differ */
    int node_bit_count;
} EdgeOrder;

EdgeOrder create_edge_order(Edges edges, bool is_descending);

/* An integer with the weight's order and the trailing zeros of its bits. Both zeros have one code. */
DEVICE_INLINE uint64_t get_weight_code(size_t e, EdgeOrder order)
{
    const uint64_t sign_bit = (uint64_t)1 << 63;
    uint64_t bits = order.edges.weights ? double_to_bits(order.edges.weights[e]) : 0;
    uint64_t magnitude = bits & ~sign_bit;
    return (bits >= sign_bit) != order.is_descending ? sign_bit - magnitude : sign_bit + magnitude;
}

/* The smaller endpoint and then the larger one, in the most significant bits. */
DEVICE_INLINE uint64_t get_endpoint_code(size_t e, EdgeOrder order)
{
    uint64_t source = order.edges.sources[e], target = order.edges.targets[e];
    return (MIN(source, target) << order.node_bit_count | MAX(source, target))
           << (64 - 2 * order.node_bit_count);
}

/* An edge with a smaller prefix comes first. */
DEVICE_INLINE uint32_t get_order_prefix(size_t e, EdgeOrder order)
{
    uint64_t weight = (get_weight_code(e, order) - order.min_weight_code) >> order.zero_bit_count;
    if (order.weight_bit_count >= 32)
        return (uint32_t)(weight >> (order.weight_bit_count - 32));
    return (uint32_t)(weight << (32 - order.weight_bit_count) |
                      get_endpoint_code(e, order) >> (32 + order.weight_bit_count));
}

/* The index only separates rows that are equal in every column, so the result does not depend on it. */
DEVICE_INLINE bool is_earlier_edge(uint32_t a, uint32_t b, EdgeOrder order)
{
    uint64_t code_a = get_weight_code(a, order), code_b = get_weight_code(b, order);
    if (code_a == code_b) {
        code_a = get_endpoint_code(a, order);
        code_b = get_endpoint_code(b, order);
    }
    if (code_a == code_b) {
        code_a = get_edge_id_order(order.edges, a);
        code_b = get_edge_id_order(order.edges, b);
    }
    return code_a == code_b ? a < b : code_a < code_b;
}

#endif
