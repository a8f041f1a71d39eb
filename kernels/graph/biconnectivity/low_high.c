/*
 * One pass over the edges finds each node's smallest and largest neighbor in preorder. A subtree is a range
 * of preorder numbers, so its values are a range query, which a sparse table over blocks answers.
 */
#include "graph/biconnectivity/low_high.h"

#include "backend/device.h"
#include "common/size_limits.h"
#include "dataset/edges.h"
#include "dataset/graph.h"
#include "runtime/memory.h"

static constexpr uint32_t BLOCK_SIZE = 32;
static constexpr size_t PREFETCH_DISTANCE = 16;

/* All that an edge needs of an endpoint, in one cache line. */
typedef struct __attribute__((aligned(16))) NodeTags {
    uint32_t preorder, parent_node;
    uint32_t low, high;
} NodeTags;

DEVICE_INLINE void init_tags(size_t preorder, const TreeNode *tree_nodes, NodeTags *tags)
{
    uint32_t number = (uint32_t)preorder;
    NodeTags node_tags = {number, tree_nodes[preorder].parent_node, number, number};
    tags[tree_nodes[preorder].node] = node_tags;
}

/* A bridge has at most one row besides the tree's, so there is no race where the result matters. */
DEVICE_INLINE void prefer_smaller_edge_id(size_t e, Edges edges, TreeNode *tree_node)
{
    if (get_edge_id_order(edges, e) < get_edge_id_order(edges, load_relaxed(&tree_node->parent_edge)))
        store_relaxed(&tree_node->parent_edge, (uint32_t)e);
}

/* `direction_bitmap` has a bit for each direction of each node's parent edge. */
DEVICE_INLINE void update_tags(size_t e, Edges edges, TreeNode *tree_nodes, NodeTags *tags,
                               uint32_t *direction_bitmap)
{
    if (BACKEND_MEMORY_SPACE == MEMORY_HOST && e + PREFETCH_DISTANCE < edges.count) {
        prefetch(&tags[edges.sources[e + PREFETCH_DISTANCE]]);
        prefetch(&tags[edges.targets[e + PREFETCH_DISTANCE]]);
    }
    uint32_t source = load_streaming(&edges.sources[e]), target = load_streaming(&edges.targets[e]);
    bool is_source_later = tags[source].preorder > tags[target].preorder;
    uint32_t earlier = is_source_later ? target : source, later = source ^ target ^ earlier;
    if (tags[later].parent_node == earlier && claim_bit(direction_bitmap, 2 * later + is_source_later)) {
        if (edges.ids)
            prefer_smaller_edge_id(e, edges, &tree_nodes[tags[later].preorder]);
        return;
    }
    if (tags[earlier].preorder < load_relaxed(&tags[later].low))
        atomic_min(&tags[later].low, tags[earlier].preorder);
    if (tags[later].preorder > load_relaxed(&tags[earlier].high))
        atomic_max(&tags[earlier].high, tags[later].preorder);
}

DEVICE_INLINE void copy_node_extent(size_t preorder, const TreeNode *tree_nodes, const NodeTags *tags,
                                    Pair *extents)
{
    NodeTags node_tags = tags[tree_nodes[preorder].node];
    extents[preorder] = make_pair(node_tags.low, node_tags.high);
}

static Pair *find_node_extents(Edges edges, TreeNode *tree_nodes)
{
    NodeTags *tags = NEW(NodeTags, edges.node_count);
    uint32_t *direction_bitmap = NEW_ZEROED(uint32_t, count_bitmap_words((size_t)2 * edges.node_count));
    Pair *extents = NEW(Pair, edges.node_count);
    LAUNCH(init_tags, edges.node_count, tree_nodes, tags);
    LAUNCH(update_tags, edges.count, edges, tree_nodes, tags, direction_bitmap);
    LAUNCH(copy_node_extent, edges.node_count, tree_nodes, tags, extents);
    RELEASE(tags, direction_bitmap);
    return extents;
}

typedef struct SparseTable {
    const Pair *node_extents;
    size_t block_count;
    Pair *spans; /* [level * block_count + b] covers 2^level blocks from block b */
} SparseTable;

DEVICE_INLINE Pair merge_extents(Pair a, Pair b)
{
    return make_pair(MIN(a.first, b.first), MAX(a.second, b.second));
}

DEVICE_INLINE Pair scan_extents(SparseTable table, size_t first, size_t end)
{
    Pair extent = make_pair(NO_NODE, 0);
    for (size_t i = first; i < end; i++)
        extent = merge_extents(extent, table.node_extents[i]);
    return extent;
}

DEVICE_INLINE void init_block_span(size_t block, SparseTable table)
{
    table.spans[block] = scan_extents(table, block * BLOCK_SIZE, (block + 1) * BLOCK_SIZE);
}

DEVICE_INLINE void double_span(size_t block, SparseTable table, int level)
{
    const Pair *halves = table.spans + (level - 1) * table.block_count;
    table.spans[level * table.block_count + block] =
        merge_extents(halves[block], halves[block + ((size_t)1 << (level - 1))]);
}

DEVICE_INLINE Pair query_extent(SparseTable table, size_t first, size_t end)
{
    size_t first_block = (first + BLOCK_SIZE - 1) / BLOCK_SIZE, end_block = end / BLOCK_SIZE;
    if (first_block >= end_block)
        return scan_extents(table, first, end);
    /* The exponent of the block count is its logarithm. */
    uint64_t level = (double_to_bits((double)(uint32_t)(end_block - first_block)) >> 52) - 1023;
    const Pair *spans = table.spans + level * table.block_count;
    return merge_extents(merge_extents(spans[first_block], spans[end_block - ((size_t)1 << level)]),
                         merge_extents(scan_extents(table, first, first_block * BLOCK_SIZE),
                                       scan_extents(table, end_block * BLOCK_SIZE, end)));
}

DEVICE_INLINE void query_subtree(size_t preorder, SparseTable table, TaggedForest forest)
{
    forest.extents[preorder] = query_extent(table, preorder, forest.tree_nodes[preorder].end);
}

TaggedForest build_tagged_forest(Job *job)
{
    begin_computing(job);
    Edges edges = get_edges(job);
    TreeNode *tree_nodes = list_nodes_in_preorder(edges);
    *job->iteration_count = 1;

    uint32_t block_count = edges.node_count / BLOCK_SIZE;
    int level_count = count_id_bits(block_count + 1);
    SparseTable table = {find_node_extents(edges, tree_nodes), block_count,
                         NEW(Pair, (size_t)level_count * block_count)};
    LAUNCH(init_block_span, block_count, table);
    for (int level = 1; level < level_count; level++)
        LAUNCH(double_span, block_count + 1 - (1U << level), table, level);
    TaggedForest forest = {tree_nodes, NEW(Pair, edges.node_count)};
    LAUNCH(query_subtree, edges.node_count, table, forest);
    RELEASE(table.node_extents, table.spans);
    ++*job->iteration_count;
    return forest;
}
