/*
 * Bridges: the edges of any spanning forest whose subtree no other edge leaves (Tarjan, 1974). The graph is
 * undirected, and may have self-loops. Two rows are parallel edges only if they have the same direction.
 */
#include "backend/device.h"
#include "common/schema.h"
#include "common/size_limits.h"
#include "dataset/job.h"
#include "dataset/operations.h"
#include "graph/biconnectivity/low_high.h"
#include "graph/biconnectivity/preorder.h"
#include "graph/edge_result.h"
#include "runtime/memory.h"

DEVICE_INLINE bool is_parent_edge_bridge(size_t preorder, uint32_t *edge, TaggedForest forest)
{
    *edge = forest.tree_nodes[preorder].parent_edge;
    return forest.tree_nodes[preorder].parent_node != NO_NODE &&
           is_within_subtree(forest.extents[preorder], (uint32_t)preorder, forest);
}

static void run_bridges(Job *job)
{
    TaggedForest forest = build_tagged_forest(job);
    uint32_t node_count = get_id_count(job, SPACE_NODES), *bridges = NEW(uint32_t, node_count);
    size_t bridge_count = FILTER(is_parent_edge_bridge, node_count, bridges, forest);
    RELEASE(forest.tree_nodes, forest.extents);
    add_edge_columns(job, bridges, bridge_count, false);
}

DEFINE_KERNEL(bridges, run_bridges, nullptr);
