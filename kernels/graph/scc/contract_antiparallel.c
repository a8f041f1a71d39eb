/*
 * Reduces a residual graph by merging parallel edges and contracting the endpoints of antiparallel ones. A
 * few iterations eliminate almost all of a road network.
 */
#include "backend/bits.h"
#include "backend/device.h"
#include "backend/sort.h"
#include "graph/scc/reductions.h"
#include "primitives/arrays.h"
#include "primitives/union_find.h"
#include "runtime/memory.h"

static constexpr size_t SAMPLE_EDGE_COUNT = 16384;

/* The smaller endpoint, the larger endpoint, and one bit for the direction. */
DEVICE_INLINE uint64_t encode_edge(Pair edge, int id_bit_count)
{
    uint64_t endpoints =
        (uint64_t)MIN(edge.first, edge.second) << id_bit_count | MAX(edge.first, edge.second);
    return endpoints << 1 | (edge.first > edge.second);
}

DEVICE_INLINE Pair decode_edge(uint64_t key, int id_bit_count)
{
    uint32_t smaller = (uint32_t)(key >> (id_bit_count + 1)),
             larger = (uint32_t)(key >> 1 & ((1ULL << id_bit_count) - 1));
    return key & 1 ? make_pair(larger, smaller) : make_pair(smaller, larger);
}

/* The edges between two nodes are sampled all together or not at all. */
DEVICE_INLINE bool sample_edge(size_t e, uint64_t *key, const Pair *edges, int id_bit_count, uint32_t salt,
                               uint32_t threshold)
{
    *key = encode_edge(edges[e], id_bit_count);
    uint32_t smaller = MIN(edges[e].first, edges[e].second), larger = MAX(edges[e].first, edges[e].second);
    return get_node_priority(get_node_priority(smaller, salt) ^ larger, salt) <= threshold;
}

/* An antiparallel pair counts twice, since both of its edges are removed. */
DEVICE_INLINE uint64_t count_removable_edges(size_t i, const uint64_t *keys)
{
    return i == 0 || keys[i] >> 1 != keys[i - 1] >> 1 ? 0 : keys[i] == keys[i - 1] ? 1 : 2;
}

bool should_contract_antiparallel_edges(ResidualGraph graph, uint32_t salt, Pair *scratch)
{
    int id_bit_count = count_id_bits(graph.node_count);
    uint32_t threshold = (uint32_t)(UINT32_MAX / (1 + graph.edge_count / SAMPLE_EDGE_COUNT));
    uint64_t *sampled_keys = (uint64_t *)scratch, *no_values = nullptr;
    size_t key_count =
        FILTER(sample_edge, graph.edge_count, sampled_keys, graph.edges, id_bit_count, salt, threshold);
    uint64_t *keys = NEW_COPY(uint64_t, sampled_keys, key_count);
    sort_words(&keys, &no_values, key_count, 0, 2 * id_bit_count + 1);
    size_t removable_count = REDUCE_SUM(count_removable_edges, key_count, keys);
    RELEASE(keys);
    return removable_count > key_count / 3;
}

DEVICE_INLINE void write_key(size_t e, const Pair *edges, int id_bit_count, uint64_t *keys)
{
    keys[e] = encode_edge(edges[e], id_bit_count);
}

DEVICE_INLINE void unite_antiparallel_endpoints(size_t i, const uint64_t *keys, int id_bit_count,
                                                Forest forest)
{
    if (i > 0 && (keys[i] ^ keys[i - 1]) == 1)
        unite_sets(forest, decode_edge(keys[i], id_bit_count).first,
                   decode_edge(keys[i], id_bit_count).second);
}

DEVICE_INLINE bool should_keep_edge(size_t i, Pair *kept_edge, const uint64_t *keys, size_t key_count,
                                    int id_bit_count, const uint32_t *roots)
{
    if ((i > 0 && keys[i] >> 1 == keys[i - 1] >> 1) || (i + 1 < key_count && (keys[i] ^ keys[i + 1]) == 1))
        return false;
    Pair edge = decode_edge(keys[i], id_bit_count);
    *kept_edge = make_pair(roots[edge.first], roots[edge.second]);
    return kept_edge->first != kept_edge->second;
}

DEVICE_INLINE void anchor_to_root(size_t node, const uint32_t *roots, Pair *anchors)
{
    anchors[node] = make_pair(roots[node], roots[node]);
}

size_t contract_antiparallel_edges(ResidualGraph graph, Pair *anchors, Pair *kept_edges)
{
    int id_bit_count = count_id_bits(graph.node_count);
    uint64_t *keys = NEW(uint64_t, graph.edge_count), *no_values = nullptr;
    LAUNCH(write_key, graph.edge_count, graph.edges, id_bit_count, keys);
    /* The direction bit need not be sorted. */
    sort_words(&keys, &no_values, graph.edge_count, 1, 2 * id_bit_count + 1);
    Forest forest = allocate_forest(graph.node_count);
    fill_identity(forest.parents, forest.node_count);
    do
        LAUNCH_IN_ORDER(unite_antiparallel_endpoints, graph.edge_count, keys, id_bit_count, forest);
    while (!compress_and_check_forest(&forest));
    uint32_t *roots = forest.parents;
    LAUNCH(anchor_to_root, graph.node_count, roots, anchors);
    size_t kept_count =
        FILTER(should_keep_edge, graph.edge_count, kept_edges, keys, graph.edge_count, id_bit_count, roots);
    RELEASE(keys, roots);
    return kept_count;
}
