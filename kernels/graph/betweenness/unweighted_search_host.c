/*
 * Brandes's algorithm by breadth-first search, without predecessor lists. The graph has no duplicate edges or
 * self-loops. If it is symmetric, the edges between two levels are read from the side that has fewer (Beamer,
 * Asanovic and Patterson, 2012).
 *
 * The backward pass clears each level's bits, so in both passes the edges on shortest paths are those between
 * a marked node and an unmarked one.
 */
#include "backend/bits.h"
#include "backend/device.h"
#include "graph/betweenness/path_count.h"
#include "graph/betweenness/source_search.h"
#include "primitives/csr.h"

static constexpr uint32_t NODE_BLOCK_SIZE = 256;
static constexpr size_t EDGE_BUFFER_CAPACITY = 2048;
static constexpr size_t EDGE_PREFETCH_DISTANCE = 16;
static constexpr uint32_t NODE_PREFETCH_DISTANCE = 12;
static constexpr size_t IDS_PER_CACHE_LINE = 16;

/* A push updates the neighbors of a block's nodes, and a pull updates the nodes from their neighbors. */
typedef enum Pass {
    PUSH_COUNTS,       /* from the last marked level */
    PULL_COUNTS,       /* to the unmarked nodes */
    PULL_COEFFICIENTS, /* to the last marked level */
    PUSH_COEFFICIENTS  /* from the first unmarked level */
} Pass;

/* Nodes whose edges on shortest paths are buffered, so that they need no branch and can be prefetched. */
typedef struct NodeBlock {
    PathCount counts[NODE_BLOCK_SIZE];
    double successor_sums[NODE_BLOCK_SIZE];
    Pair edges[EDGE_BUFFER_CAPACITY]; /* an index into the block, and a neighbor */
} NodeBlock;

DEVICE_INLINE void process_edges(Search *search, NodeBlock *block, size_t edge_count, Pass pass)
{
    PathCount *counts = search->counts;
    uint32_t *order = search->order;
    double *successor_sums = search->successor_sums;
    size_t reached_count = search->reached_count;
    for (size_t k = 0; k < edge_count; k++) {
        uint32_t later_neighbor = block->edges[MIN(k + EDGE_PREFETCH_DISTANCE, edge_count - 1)].second;
        prefetch(&counts[later_neighbor]);
        uint32_t i = block->edges[k].first, neighbor = block->edges[k].second;
        if (pass == PUSH_COUNTS) {
            order[reached_count] = neighbor;
            reached_count += add_path_count(&counts[neighbor], block->counts[i]);
        } else if (pass == PULL_COUNTS) {
            add_path_count(&block->counts[i], counts[neighbor]);
        } else if (pass == PULL_COEFFICIENTS) {
            block->successor_sums[i] += scale_coefficient(counts[neighbor], block->counts[i]);
        } else {
            prefetch(&successor_sums[later_neighbor]);
            successor_sums[neighbor] += scale_coefficient(block->counts[i], counts[neighbor]);
        }
    }
    search->reached_count = reached_count;
}

DEVICE_INLINE void prefetch_targets(const uint32_t *targets, uint64_t begin, uint64_t end)
{
    prefetch(&targets[begin]);
    prefetch(&targets[MIN(begin + IDS_PER_CACHE_LINE, end)]);
    prefetch(&targets[MIN(begin + 2 * IDS_PER_CACHE_LINE, end)]);
}

DEVICE_INLINE void process_block(Search *search, NodeBlock *block, const uint32_t *nodes, uint32_t node_count,
                                 Pass pass)
{
    uint64_t begins[NODE_BLOCK_SIZE], ends[NODE_BLOCK_SIZE];
    const uint32_t *targets = search->graph.targets, *bitmap = search->reached_bitmap;
    const uint32_t xor_mask = pass == PUSH_COUNTS || pass == PULL_COEFFICIENTS ? UINT32_MAX : 0;
    for (uint32_t i = 0; i < node_count; i++) {
        block->counts[i] = pass == PULL_COUNTS ? (PathCount){} : search->counts[nodes[i]];
        block->successor_sums[i] = 0;
        begins[i] = search->graph.offsets[nodes[i]];
        ends[i] = search->graph.offsets[nodes[i] + 1];
    }
    size_t edge_count = 0;
    for (uint32_t i = 0; i < node_count; i++) {
        if (i + NODE_PREFETCH_DISTANCE < node_count)
            prefetch_targets(targets, begins[i + NODE_PREFETCH_DISTANCE], ends[i + NODE_PREFETCH_DISTANCE]);
        for (uint64_t e = begins[i]; e < ends[i];) {
            for (uint64_t end = MIN(ends[i], e + EDGE_BUFFER_CAPACITY / 2); e < end; e++) {
                uint32_t target = targets[e];
                block->edges[edge_count] = make_pair(i, target);
                edge_count += (bitmap[target / 32] ^ xor_mask) >> (target % 32) & 1;
            }
            if (edge_count > EDGE_BUFFER_CAPACITY / 2) {
                process_edges(search, block, edge_count, pass);
                edge_count = 0;
            }
        }
    }
    process_edges(search, block, edge_count, pass);
}

DEVICE_INLINE void add_dependency(Search *search, uint32_t node, double successor_sum)
{
    search->dependencies[node] += convert_count_to_coefficient(&search->counts[node].value, successor_sum);
}

/* Processes order[first] up to order[end]. PULL_COUNTS keeps the nodes that it reaches, in place. */
DEVICE_INLINE void process_nodes(Search *search, size_t first, size_t end, Pass pass)
{
    for (NodeBlock block; first < end; first += NODE_BLOCK_SIZE) {
        const uint32_t *nodes = search->order + first;
        uint32_t node_count = (uint32_t)MIN(end - first, NODE_BLOCK_SIZE);
        process_block(search, &block, nodes, node_count, pass);
        for (uint32_t i = 0; i < node_count; i++) {
            if (pass == PULL_COEFFICIENTS) {
                add_dependency(search, nodes[i], block.successor_sums[i]);
            } else if (pass == PULL_COUNTS) {
                search->counts[nodes[i]] = block.counts[i];
                search->order[search->reached_count] = nodes[i];
                search->reached_count += block.counts[i].search_id != 0;
            }
        }
    }
}

/* Fills the rest of `order`. */
static void list_unmarked_nodes(Search *search)
{
    size_t count = search->reached_count, node_count = search->graph.row_count;
    for (uint32_t word = 0; count < node_count; word++)
        for (uint32_t bits = ~search->reached_bitmap[word]; bits && count < node_count; bits &= bits - 1)
            search->order[count++] = 32 * word + find_lowest_bit(bits);
}

/* 0 if the direction is fixed. */
DEVICE_INLINE uint64_t count_level_edges(const Search *search, uint32_t level)
{
    uint64_t edge_count = 0;
    if (search->successor_sums)
        for (uint32_t i = search->level_offsets[level]; i < search->level_offsets[level + 1]; i++)
            edge_count += get_degree(search->graph, search->order[i]);
    return edge_count;
}

DEVICE_INLINE void toggle_level_bits(Search *search, uint32_t level)
{
    uint32_t *bitmap = search->reached_bitmap;
    const uint32_t *order = search->order;
    for (uint32_t i = search->level_offsets[level], end = search->level_offsets[level + 1]; i < end; i++)
        bitmap[order[i] / 32] ^= 1U << order[i] % 32;
}

/* Returns the number of levels. The level after them is empty. */
static uint32_t count_paths(Search *search)
{
    uint32_t level = 0, node_count = search->graph.row_count, *offsets = search->level_offsets;
    uint64_t unmarked_edge_count = search->graph.entry_count;
    for (offsets[0] = 0; (offsets[level + 1] = (uint32_t)search->reached_count) > offsets[level]; level++) {
        toggle_level_bits(search, level);
        uint64_t edge_count = count_level_edges(search, level);
        unmarked_edge_count -= edge_count;
        if (unmarked_edge_count + 4 * (node_count - search->reached_count) + node_count / 32 < edge_count) {
            list_unmarked_nodes(search);
            process_nodes(search, search->reached_count, node_count, PULL_COUNTS);
        } else {
            process_nodes(search, offsets[level], offsets[level + 1], PUSH_COUNTS);
        }
    }
    return level;
}

void search_without_lengths(Search *search, uint32_t source)
{
    const uint32_t *offsets = search->level_offsets;
    search->order[0] = source;
    search->reached_count = 1;
    uint64_t next_edge_count = 0;
    for (uint32_t level = count_paths(search) - 1; level > 0; level--) {
        uint64_t edge_count = count_level_edges(search, level);
        /* A push has two random accesses for each edge on a shortest path. */
        if (3 * next_edge_count < 2 * edge_count) {
            process_nodes(search, offsets[level + 1], offsets[level + 2], PUSH_COEFFICIENTS);
            for (const uint32_t *node = search->order + offsets[level];
                 node < search->order + offsets[level + 1]; node++) {
                add_dependency(search, *node, search->successor_sums[*node]);
                search->successor_sums[*node] = 0;
            }
        } else {
            process_nodes(search, offsets[level], offsets[level + 1], PULL_COEFFICIENTS);
        }
        toggle_level_bits(search, level);
        next_edge_count = edge_count;
    }
    toggle_level_bits(search, 0);
}
