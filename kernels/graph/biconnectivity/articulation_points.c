/*
 * Articulation points, as in FAST-BCC (Dong, Wang, Gu and Sun, 2023). The graph is undirected, and may have
 * duplicate edges and self-loops.
 *
 * A tree edge is a fence if no edge from the child's subtree leaves the parent's. The skeleton has the other
 * tree edges, and the cross edges, which join two nodes of which neither is the other's ancestor. Each
 * component of the skeleton, with the parent of its first node in preorder, is a biconnected component.
 */
#include "backend/bits.h"
#include "backend/device.h"
#include "common/result_format.h"
#include "common/size_limits.h"
#include "dataset/edges.h"
#include "dataset/graph.h"
#include "dataset/job.h"
#include "dataset/operations.h"
#include "dataset/result.h"
#include "graph/biconnectivity/low_high.h"
#include "graph/biconnectivity/preorder.h"
#include "primitives/arrays.h"
#include "primitives/id_set.h"
#include "primitives/union_find.h"
#include "runtime/memory.h"

typedef struct Skeleton {
    TaggedForest forest;
    uint32_t *preorders; /* of each node */
    Forest sets;         /* of preorder numbers */
} Skeleton;

DEVICE_INLINE void store_preorder(size_t preorder, Skeleton skeleton)
{
    skeleton.preorders[skeleton.forest.tree_nodes[preorder].node] = (uint32_t)preorder;
}

/* NO_NODE for a root. */
DEVICE_INLINE uint32_t get_parent_preorder(size_t preorder, Skeleton skeleton)
{
    uint32_t parent_node = skeleton.forest.tree_nodes[preorder].parent_node;
    return parent_node == NO_NODE ? NO_NODE : skeleton.preorders[parent_node];
}

/* Sets the parent of the node's set. A parent precedes its child, as the union-find requires. */
DEVICE_INLINE void link_unless_fence(size_t preorder, Skeleton skeleton)
{
    uint32_t parent = get_parent_preorder(preorder, skeleton);
    bool is_linked =
        parent != NO_NODE && !is_within_subtree(skeleton.forest.extents[preorder], parent, skeleton.forest);
    skeleton.sets.parents[preorder] = is_linked ? parent : (uint32_t)preorder;
}

/* `labels` has each node's set before any cross edge, which excludes most edges in two loads. */
DEVICE_INLINE void unite_cross_edge(size_t e, Edges edges, const uint32_t *labels, Skeleton skeleton)
{
    uint32_t source = load_streaming(&edges.sources[e]), target = load_streaming(&edges.targets[e]);
    if (labels[source] == labels[target])
        return;
    uint32_t a = skeleton.preorders[source], b = skeleton.preorders[target];
    if (MAX(a, b) >= skeleton.forest.tree_nodes[MIN(a, b)].end)
        unite_sets(skeleton.sets, labels[source], labels[target]);
}

/* A root has no biconnected component through a parent, so the one of its first child does not count. */
DEVICE_INLINE void mark_component_head(size_t preorder, Skeleton skeleton, uint32_t *bitmap)
{
    if (skeleton.sets.parents[preorder] != preorder)
        return;
    uint32_t parent = get_parent_preorder(preorder, skeleton);
    if (parent != NO_NODE &&
        (preorder > parent + 1 || skeleton.forest.tree_nodes[parent].parent_node != NO_NODE))
        claim_bit(bitmap, skeleton.forest.tree_nodes[preorder].parent_node);
}

static void run_articulation_points(Job *job)
{
    Edges edges = get_edges(job);
    Skeleton skeleton = {build_tagged_forest(job), NEW(uint32_t, edges.node_count),
                         allocate_forest(edges.node_count)};
    LAUNCH(store_preorder, edges.node_count, skeleton);
    LAUNCH(link_unless_fence, edges.node_count, skeleton);
    compress_forest(skeleton.sets);

    uint32_t *labels = NEW_COPY(uint32_t, skeleton.preorders, edges.node_count);
    relabel_ids(labels, edges.node_count, skeleton.sets.parents);
    do
        LAUNCH_IN_ORDER(unite_cross_edge, edges.count, edges, labels, skeleton);
    while (!compress_and_check_forest(&skeleton.sets));

    IdSet heads = create_id_set(edges.node_count);
    LAUNCH(mark_component_head, edges.node_count, skeleton, heads.bits);
    RELEASE(labels, skeleton.preorders, skeleton.sets.parents, skeleton.forest.tree_nodes,
            skeleton.forest.extents);
    rank_id_set(&heads);
    uint32_t *nodes = list_id_set_members(heads);
    job->result.row_count = heads.count;
    add_result_column(&job->result, ENCODING_UINT32, nodes);
}

DEFINE_KERNEL(articulation_points, run_articulation_points, nullptr);
