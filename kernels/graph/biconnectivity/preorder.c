/*
 * A union-find gives a spanning forest, which the Euler tour technique (Tarjan and Vishkin, 1985) numbers. A
 * virtual edge joins each tree to a virtual root, so there is one tour, and one edge for each node. Edge t
 * has the arcs 2t and 2t + 1. The earlier of the two in the tour enters a subtree, and the later one leaves
 * it.
 */
#include "graph/biconnectivity/preorder.h"

#include "backend/bit_mixing.h"
#include "backend/bits.h"
#include "backend/device.h"
#include "common/size_limits.h"
#include "graph/edge_result.h"
#include "primitives/arrays.h"
#include "primitives/id_set.h"
#include "primitives/list_ranking.h"
#include "runtime/memory.h"

static constexpr size_t PREFETCH_DISTANCE = 16;
static constexpr uint32_t VIRTUAL_EDGE = UINT32_MAX;

typedef struct Tour {
    uint32_t virtual_root; /* the node count */
    uint32_t *tree_edges;  /* indexes into the input */
    uint32_t *targets;     /* of each arc */
    Pair *links;           /* as in list_ranking.h */
} Tour;

/* With path splitting. A stale parent is still an ancestor. */
DEVICE_INLINE uint32_t find_root(uint32_t *parents, uint32_t node)
{
    uint32_t parent = load_relaxed(&parents[node]);
    for (uint32_t grandparent; (grandparent = load_relaxed(&parents[parent])) != parent;) {
        store_relaxed(&parents[node], grandparent);
        node = parent;
        parent = grandparent;
    }
    return parent;
}

/*
 * A root that is linked records the edge, which unite_sets() cannot, since it also moves subtrees between
 * sets. Linking in the order of a hash keeps the trees shallow on a path in key order too.
 */
DEVICE_INLINE void link_endpoints(size_t e, Edges edges, uint32_t *parents, uint32_t *tree_edges)
{
    if (BACKEND_MEMORY_SPACE == MEMORY_HOST && e + PREFETCH_DISTANCE < edges.count) {
        prefetch(&parents[edges.sources[e + PREFETCH_DISTANCE]]);
        prefetch(&parents[edges.targets[e + PREFETCH_DISTANCE]]);
        prefetch(&parents[load_relaxed(&parents[edges.sources[e + PREFETCH_DISTANCE / 2]])]);
        prefetch(&parents[load_relaxed(&parents[edges.targets[e + PREFETCH_DISTANCE / 2]])]);
    }
    uint32_t a = find_root(parents, load_streaming(&edges.sources[e]));
    uint32_t b = find_root(parents, load_streaming(&edges.targets[e]));
    while (a != b) {
        uint32_t child = mix_id_bits(a) < mix_id_bits(b) ? a : b, root = a ^ b ^ child;
        uint32_t parent = atomic_compare_swap(&parents[child], child, root);
        if (parent == child) {
            tree_edges[child] = (uint32_t)e;
            return;
        }
        a = find_root(parents, parent);
        b = find_root(parents, root);
    }
}

DEVICE_INLINE void init_arcs(size_t t, Edges edges, Tour tour)
{
    uint32_t e = tour.tree_edges[t];
    tour.targets[2 * t] = e == VIRTUAL_EDGE ? (uint32_t)t : edges.targets[e];
    tour.targets[2 * t + 1] = e == VIRTUAL_EDGE ? tour.virtual_root : edges.sources[e];
}

/* The arcs that leave a node form a list. The successor of an arc is the one after its reverse there. */
DEVICE_INLINE void link_arc(size_t arc, Tour tour, uint32_t *list_heads)
{
    if (BACKEND_MEMORY_SPACE == MEMORY_HOST && arc + PREFETCH_DISTANCE < (size_t)2 * tour.virtual_root)
        prefetch(&list_heads[tour.targets[arc + PREFETCH_DISTANCE]]);
    tour.links[arc] = make_pair(atomic_swap(&list_heads[tour.targets[arc]], (uint32_t)arc ^ 1), 0);
}

DEVICE_INLINE void close_arc_list(size_t arc, Tour tour, const uint32_t *list_heads)
{
    uint32_t head = list_heads[tour.targets[arc]], next = tour.links[arc].first;
    tour.links[arc].first = next == NO_NODE ? head : next;
}

static Tour build_ranked_tour(Edges edges)
{
    uint32_t node_count = edges.node_count, arc_count = 2 * node_count, first_arc;
    uint32_t *parents = create_identity(node_count), *tree_edges = NEW_FILLED(uint32_t, node_count, 0xFF);
    LAUNCH_IN_ORDER(link_endpoints, edges.count, edges, parents, tree_edges);
    RELEASE(parents);

    Tour tour = {node_count, tree_edges, NEW(uint32_t, arc_count), NEW(Pair, arc_count)};
    uint32_t *list_heads = NEW_FILLED(uint32_t, (size_t)node_count + 1, 0xFF);
    LAUNCH(init_arcs, node_count, edges, tour);
    LAUNCH(link_arc, arc_count, tour, list_heads);
    LAUNCH(close_arc_list, arc_count, tour, list_heads);
    download_memory(&first_arc, &list_heads[tour.virtual_root], sizeof first_arc);
    RELEASE(list_heads);
    rank_circular_list(tour.links, arc_count, first_arc);
    return tour;
}

DEVICE_INLINE size_t get_entering_arc(size_t t, Tour tour)
{
    return 2 * t + (tour.links[2 * t + 1].first < tour.links[2 * t].first);
}

DEVICE_INLINE void mark_entering_rank(size_t t, Tour tour, uint32_t *bitmap)
{
    claim_bit(bitmap, tour.links[get_entering_arc(t, tour)].first);
}

/* A preorder number counts the entering arcs that are earlier in the tour. */
DEVICE_INLINE void write_tree_node(size_t t, Tour tour, IdSet entering_ranks, TreeNode *tree_nodes)
{
    size_t arc = get_entering_arc(t, tour);
    TreeNode tree_node = {tour.targets[arc],
                          tour.tree_edges[t] == VIRTUAL_EDGE ? NO_NODE : tour.targets[arc ^ 1],
                          tour.tree_edges[t], get_id_rank(entering_ranks, tour.links[arc ^ 1].first)};
    tree_nodes[get_id_rank(entering_ranks, tour.links[arc].first)] = tree_node;
}

TreeNode *list_nodes_in_preorder(Edges edges)
{
    check_edge_count(edges);
    Tour tour = build_ranked_tour(edges);
    IdSet entering_ranks = create_id_set((size_t)2 * edges.node_count);
    LAUNCH(mark_entering_rank, edges.node_count, tour, entering_ranks.bits);
    rank_id_set(&entering_ranks);
    TreeNode *tree_nodes = NEW(TreeNode, edges.node_count);
    LAUNCH(write_tree_node, edges.node_count, tour, entering_ranks, tree_nodes);
    release_id_set(entering_ranks);
    RELEASE(tour.tree_edges, tour.targets, tour.links);
    return tree_nodes;
}
