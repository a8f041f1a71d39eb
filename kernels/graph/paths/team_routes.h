/*
 * Chooses the routes of a finished team search. A breadth-first search over the tight edges, which are those
 * on shortest paths, gives ties to the fewest edges and then to the smallest predecessor, as in search.c.
 * Of parallel edges the shortest is taken, and then that with the smallest id.
 */
#ifndef GPUGRAPH_TEAM_ROUTES_H
#define GPUGRAPH_TEAM_ROUTES_H

#include "backend/csr_matrix.h"
#include "backend/device.h"
#include "common/size_limits.h"
#include "dataset/edges.h"
#include "graph/paths/search_team.h"
#include "graph/paths/team_search.h"

/* The depth of a node that lies on a shortest path to a target, until the search arrives there. */
static constexpr uint32_t IS_ANCESTOR = NO_NODE - 1;
static constexpr uint64_t NO_PARENT = UINT64_MAX;

typedef struct RouteTree {
    Edges edges;
    Csr reverse_graph; /* optional: restricts the search to the ancestors of the targets */
    uint32_t *depths;  /* initially NO_NODE */
    uint64_t *parents; /* the predecessor above its CSR entry; initially NO_PARENT */
} RouteTree;

DEVICE_INLINE uint32_t get_parent_node(uint64_t parent)
{
    return (uint32_t)(parent >> 32);
}

DEVICE_INLINE uint32_t get_parent_entry(uint64_t parent)
{
    return (uint32_t)parent;
}

DEVICE_INLINE bool is_better_parent(uint64_t parent, uint64_t other, Csr graph, Edges edges)
{
    if (other == NO_PARENT)
        return true;
    if (get_parent_node(parent) != get_parent_node(other))
        return get_key_rank(edges, get_parent_node(parent)) < get_key_rank(edges, get_parent_node(other));
    uint32_t entry = get_parent_entry(parent), other_entry = get_parent_entry(other);
    if (graph.values[entry] != graph.values[other_entry]) /* the sums are equal after rounding */
        return graph.values[entry] < graph.values[other_entry];
    return graph.edge_ids && get_edge_id_order(edges, graph.edge_ids[entry]) <
                                 get_edge_id_order(edges, graph.edge_ids[other_entry]);
}

/* The distance of an unreached node is NaN, which equals nothing. */
DEVICE_INLINE void mark_ancestor(TeamSearch *search, Csr reverse_graph, uint32_t, double distance,
                                 uint64_t entry, uint32_t *depths)
{
    uint32_t node = reverse_graph.targets[entry];
    if (get_team_distance(search, node) + reverse_graph.values[entry] == distance)
        append_next_if(search, team_compare_swap(&depths[node], NO_NODE, IS_ANCESTOR) == NO_NODE, node);
}

DEVICE_INLINE bool mark_ancestors(TeamSearch *search, const RouteTree *tree)
{
    NodeList candidates = list_candidates(search);
    FOR_EACH_IN_TEAM (i, candidates.count) {
        uint32_t node = get_list_node(candidates, i);
        if (is_reached_target(search, node)) {
            tree->depths[node] = IS_ANCESTOR;
            append_next_if(search, true, node);
        }
    }
    bool has_capacity = advance_level(search);
    while (has_capacity && search->near_count > 0)
        has_capacity =
            EXPAND_LEVEL(get_team_distance, mark_ancestor, search, tree->reverse_graph, tree->depths);
    return has_capacity;
}

DEVICE_INLINE void follow_tight_entry(TeamSearch *search, Csr graph, uint32_t from, double distance,
                                      uint64_t entry, const RouteTree *tree, uint32_t depth)
{
    uint32_t node = graph.targets[entry];
    if (distance + graph.values[entry] != get_team_distance(search, node))
        return;
    uint32_t unvisited = tree->reverse_graph.offsets ? IS_ANCESTOR : NO_NODE;
    uint32_t previous_depth = team_compare_swap(&tree->depths[node], unvisited, depth);
    if (previous_depth != unvisited && previous_depth != depth)
        return;
    append_next_if(search, previous_depth == unvisited, node);
    uint64_t parent = (uint64_t)from << 32 | entry;
    for (uint64_t expected = NO_PARENT, observed;
         (observed = team_compare_swap(&tree->parents[node], expected, parent)) != expected &&
         is_better_parent(parent, observed, graph, tree->edges);)
        expected = observed;
}

/* Gives every reached target a depth and a chain of parents. Returns false if a queue overflows. */
DEVICE_INLINE bool build_route_tree(TeamSearch *search, const RouteTree *tree, uint32_t start)
{
    if (get_team_member() == 0)
        search->shared->queues.far = 0; /* a finished search may have left an overflow */
    if (tree->reverse_graph.offsets && !mark_ancestors(search, tree))
        return false;
    if (get_team_member() == 0) {
        tree->depths[start] = 0;
        append_next_if(search, true, start);
    }
    bool has_capacity = advance_level(search);
    for (uint32_t depth = 1; has_capacity && search->near_count > 0; depth++)
        has_capacity =
            EXPAND_LEVEL(get_team_distance, follow_tight_entry, search, search->space.graph, tree, depth);
    return has_capacity;
}

#endif
