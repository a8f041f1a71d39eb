/*
 * Breadth-first search from a set of starts. The graph is directed, and may have duplicate edges and
 * self-loops. Given distances, the search follows only the edges on shortest paths, which is how
 * gpu_shortest_paths breaks ties by edge count and avoids zero-weight cycles.
 */
#include "graph/search.h"

#include "backend/bits.h"
#include "backend/device.h"
#include "common/algorithms/search_options.h"
#include "common/direction.h"
#include "common/result_format.h"
#include "common/schema.h"
#include "common/size_limits.h"
#include "dataset/csr_properties.h"
#include "dataset/dataset.h"
#include "dataset/edges.h"
#include "dataset/graph.h"
#include "dataset/operations.h"
#include "dataset/reorder.h"
#include "dataset/result.h"
#include "graph/starts.h"
#include "primitives/frontier.h"
#include "primitives/frontier_state.h"
#include "runtime/memory.h"

typedef struct SearchTree {
    const uint64_t *distances; /* NULL for an unweighted search */
    uint32_t *depths;
    uint32_t *parents; /* as key ranks */
} SearchTree;

DEVICE_INLINE bool is_on_shortest_path(SearchTree tree, uint32_t from, uint32_t to, const double *weights,
                                       uint64_t edge)
{
    return !tree.distances ||
           double_to_bits(bits_to_double(tree.distances[from]) + weights[edge]) == tree.distances[to];
}

DEVICE_INLINE bool init_source(size_t i, uint32_t *start, const uint32_t *starts, SearchTree tree)
{
    *start = starts[i];
    return claim_depth(tree.depths, starts[i], 0);
}

DEVICE_INLINE uint32_t visit_successor(EdgeVisit visit, SearchTree tree, const double *weights)
{
    bool is_first_visit = is_on_shortest_path(tree, visit.from, visit.to, weights, visit.edge) &&
                          claim_depth(tree.depths, visit.to, visit.level + 1);
    return is_first_visit ? visit.to : NO_NODE;
}

DEVICE_INLINE void update_parent(uint32_t from, uint32_t to, size_t e, Edges edges, SearchTree tree)
{
    uint32_t depth = tree.depths[from];
    if (depth == NO_NODE || tree.depths[to] != depth + 1)
        return;
    uint32_t parent = get_key_rank(edges, from);
    if (parent < load_relaxed(&tree.parents[to]) && is_on_shortest_path(tree, from, to, edges.weights, e))
        atomic_min(&tree.parents[to], parent);
}

DEVICE_INLINE void update_edge_parents(size_t e, Edges edges, Direction direction, SearchTree tree)
{
    if (direction & DIRECTION_OUT)
        update_parent(edges.sources[e], edges.targets[e], e, edges, tree);
    if (direction & DIRECTION_IN)
        update_parent(edges.targets[e], edges.sources[e], e, edges, tree);
}

DEVICE_INLINE bool is_in_tree(size_t node, uint32_t *member, SearchTree tree)
{
    *member = (uint32_t)node;
    return tree.depths[node] != NO_NODE;
}

DEVICE_INLINE void write_row(size_t row, uint32_t *nodes, Edges edges, SearchTree tree, uint64_t *distances,
                             uint32_t *depths, uint32_t *parents)
{
    if (distances)
        distances[row] = tree.distances[nodes[row]];
    else
        depths[row] = tree.depths[nodes[row]];
    parents[row] = tree.parents[nodes[row]];
    nodes[row] = get_key_rank(edges, nodes[row]);
}

/* False if the search must restart after reorder_nodes(). */
static bool build_search_result(Job *job, Csr csr, const uint64_t *distances, bool can_restart)
{
    Edges edges = get_edges(job);
    const Table *starts = get_table(job, TABLE_STARTS);
    SearchTree tree = {distances, NEW_FILLED(uint32_t, edges.node_count, 0xFF),
                       NEW_FILLED(uint32_t, edges.node_count, 0xFF)};
    Frontier frontier = create_frontier(edges.node_count);
    frontier.count =
        FILTER(init_source, starts->row_count, frontier.nodes, get_key_ids(starts, ROLE_NODE), tree);
    SearchOptions options = *(const SearchOptions *)job->options;
    uint32_t max_depth = (uint32_t)options.max_depth;
    bool is_finished =
        TRAVERSE_UNTIL(max_depth, can_restart, visit_successor, &frontier, csr, tree, csr.values);
    if (!is_finished) {
        release_frontier(frontier);
        RELEASE(tree.depths, tree.parents);
        return false;
    }
    LAUNCH(update_edge_parents, edges.count, edges, options.direction, tree);
    find_isolated_keys(job, csr);

    size_t row_count = job->result.row_count = FILTER(is_in_tree, edges.node_count, frontier.nodes, tree);
    uint64_t *row_distances = distances ? NEW(uint64_t, row_count) : nullptr;
    uint32_t *row_depths = distances ? nullptr : NEW(uint32_t, row_count);
    LAUNCH(write_row, row_count, frontier.nodes, edges, tree, row_distances, row_depths, frontier.next_nodes);
    add_result_column(&job->result, ENCODING_UINT32, frontier.nodes);
    if (distances)
        add_result_column(&job->result, ENCODING_FLOAT64, row_distances);
    else
        add_result_column(&job->result, ENCODING_UINT32, row_depths);
    add_result_column(&job->result, ENCODING_UINT32, frontier.next_nodes);
    return true;
}

void add_distance_columns(Job *job, Csr csr, const uint64_t *distances)
{
    build_search_result(job, csr, distances, false);
}

Csr get_search_csr(Job *job, bool has_lengths)
{
    return *get_csr(job,
                    get_search_properties(((const SearchOptions *)job->options)->direction, has_lengths));
}

static void run_bfs(Job *job)
{
    get_search_csr(job, false);
    begin_computing(job);
    for (;;) {
        Csr csr = get_search_csr(job, false);
        if (build_search_result(job, csr, nullptr, should_reorder_nodes(get_edges(job))))
            return;
        reorder_nodes(job, csr);
    }
}

DEFINE_KERNEL(bfs, run_bfs, nullptr);
