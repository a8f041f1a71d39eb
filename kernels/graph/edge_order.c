#include "graph/edge_order.h"

DEVICE_INLINE uint64_t read_weight_code(size_t e, EdgeOrder order, uint64_t xor_mask)
{
    return get_weight_code(e, order) ^ xor_mask;
}

/* The mask of the lowest set bit and all above it, so the largest result has the fewest trailing zeros. */
DEVICE_INLINE uint64_t mask_significant_bits(size_t e, EdgeOrder order)
{
    uint64_t code = get_weight_code(e, order);
    return code | (0 - code);
}

EdgeOrder create_edge_order(Edges edges, bool is_descending)
{
    EdgeOrder order = {edges, is_descending, (uint64_t)1 << 63, 0, 0, count_id_bits(edges.node_count)};
    if (!edges.weights || edges.count == 0)
        return order;
    order.min_weight_code = ~REDUCE_MAX(read_weight_code, edges.count, order, UINT64_MAX);
    uint64_t range = REDUCE_MAX(read_weight_code, edges.count, order, (uint64_t)0) - order.min_weight_code;
    if (range > 0) {
        uint64_t significant_bits = REDUCE_MAX(mask_significant_bits, edges.count, order);
        order.zero_bit_count = __builtin_ctzll(significant_bits);
        order.weight_bit_count = 64 - __builtin_clzll(range) - order.zero_bit_count;
    }
    return order;
}
