/*
 * Strongly connected components of a directed graph, which may have duplicate edges and self-loops.
 *
 * Two cheap steps assign most nodes of a typical graph. Trimming repeatedly removes sources and sinks, and
 * the nodes that are both descendants and ancestors of a pivot are a component (Fleischer, Hendrickson and
 * Pinar, 2000). Each step stops when its levels become inefficient, and residual_graph.c solves the
 * remainder.
 */
#include "graph/scc/scc.h"

#include "backend/bits.h"
#include "backend/csr_matrix.h"
#include "backend/device.h"
#include "common/schema.h"
#include "common/size_limits.h"
#include "dataset/csr_properties.h"
#include "dataset/edges.h"
#include "dataset/graph.h"
#include "dataset/operations.h"
#include "graph/components.h"
#include "graph/scc/residual_graph.h"
#include "graph/scc/tarjan_host.h"
#include "primitives/arrays.h"
#include "primitives/csr.h"
#include "primitives/frontier.h"
#include "primitives/frontier_state.h"
#include "runtime/memory.h"
#include "runtime/tuning.h"

static constexpr uint32_t TRIM_LEVEL_COUNT = 16; /* between checks of the frontier size */
static constexpr size_t MIN_TRIM_FRONTIER_SIZE = BACKEND_MEMORY_SPACE == MEMORY_GPU ? 512 : 32;
static constexpr size_t MIN_PULL_DEGREE = 8;   /* the mean degree from which pulling is faster than pushing */
static constexpr uint64_t MAX_PULL_EDGES = 16; /* per node, in each pass but the last */

DEVICE_INLINE void init_in_degree(size_t node, Csr transpose, uint32_t *in_degrees)
{
    /* A saturated count never reaches zero, so the node is not trimmed. */
    in_degrees[node] = (uint32_t)MIN(get_degree(transpose, node), UINT32_MAX);
}

DEVICE_INLINE void subtract_self_loop(size_t e, Edges edges, uint32_t *in_degrees)
{
    if (edges.sources[e] == edges.targets[e])
        atomic_add(&in_degrees[edges.sources[e]], UINT32_MAX);
}

DEVICE_INLINE bool has_zero_in_degree(size_t node, uint32_t *trimmed_node, const uint32_t *in_degrees,
                                      uint32_t *assigned)
{
    *trimmed_node = (uint32_t)node;
    return in_degrees[node] == 0 && claim_bit(assigned, (uint32_t)node);
}

DEVICE_INLINE uint32_t decrement_in_degree(EdgeVisit visit, uint32_t *in_degrees, uint32_t *assigned)
{
    bool is_last_edge = !is_bit_set(assigned, visit.to) && atomic_add(&in_degrees[visit.to], UINT32_MAX) == 1;
    return is_last_edge && claim_bit(assigned, visit.to) ? visit.to : NO_NODE;
}

/* `csr` is the direction of trimming, and in-degrees are the row lengths of `transpose`. */
static void trim_sources(Edges edges, Csr csr, Csr transpose, Frontier *frontier, uint32_t *assigned)
{
    uint32_t *in_degrees = NEW(uint32_t, edges.node_count);
    LAUNCH(init_in_degree, edges.node_count, transpose, in_degrees);
    LAUNCH(subtract_self_loop, edges.count, edges, in_degrees);
    frontier->count = FILTER(has_zero_in_degree, edges.node_count, frontier->nodes, in_degrees, assigned);
    while (frontier->count > 0) {
        TRAVERSE(decrement_in_degree, frontier, csr, TRIM_LEVEL_COUNT, SIZE_MAX, in_degrees, assigned);
        if (frontier->count < select_threshold(MIN_TRIM_FRONTIER_SIZE, 2))
            break;
    }
    RELEASE(in_degrees);
}

DEVICE_INLINE uint64_t score_pivot(size_t node, Csr outgoing, Csr incoming, const uint32_t *assigned)
{
    uint64_t product =
        MIN(get_degree(outgoing, node), UINT32_MAX) * MIN(get_degree(incoming, node), UINT32_MAX);
    uint64_t score = double_to_bits((double)product) >> 32;
    return is_bit_set(assigned, (uint32_t)node) ? 0 : score << 32 | node;
}

DEVICE_INLINE void init_pivot_search(size_t i, uint32_t pivot, uint32_t *nodes, uint32_t *visited)
{
    nodes[i] = pivot;
    claim_bit(visited, pivot);
}

DEVICE_INLINE uint32_t push_along_edge(EdgeVisit visit, uint32_t *visited)
{
    return claim_bit(visited, visit.to) ? visit.to : NO_NODE;
}

/* Excluded nodes are marked in `visited` from the start. */
DEVICE_INLINE bool is_reached(uint32_t node, const uint32_t *visited, const uint32_t *excluded)
{
    return is_bit_set(visited, node) && !is_bit_set(excluded, node);
}

/* True for a node that remains unvisited. */
DEVICE_INLINE bool pull_from_first_edges(size_t node, uint32_t *unvisited_node, Csr transpose,
                                         uint32_t *visited, const uint32_t *excluded)
{
    *unvisited_node = (uint32_t)node;
    if (is_bit_set(visited, (uint32_t)node))
        return false;
    uint64_t first = transpose.offsets[node], end = MIN(transpose.offsets[node + 1], first + MAX_PULL_EDGES);
    for (uint64_t e = first; e < end; e++)
        if (is_reached(transpose.targets[e], visited, excluded))
            return !claim_bit(visited, (uint32_t)node);
    return true;
}

DEVICE_INLINE uint32_t pull_along_edge(EdgeVisit visit, uint32_t *visited, const uint32_t *excluded)
{
    return is_reached(visit.to, visited, excluded) && claim_bit(visited, visit.from) ? visit.from : NO_NODE;
}

/*
 * Discards a large frontier, and searches the unvisited nodes' edges for a reached neighbor instead (Beamer,
 * Asanovic and Patterson, 2012). The last pass tries every edge, so it produces a complete new frontier.
 */
static void run_pull_passes(Csr transpose, Frontier *frontier, uint32_t *visited, const uint32_t *excluded)
{
    size_t previous_count;
    frontier->count = transpose.row_count;
    do {
        previous_count = frontier->count;
        frontier->count =
            FILTER(pull_from_first_edges, transpose.row_count, frontier->nodes, transpose, visited, excluded);
    } while (previous_count - frontier->count > transpose.row_count / 8);
    TRAVERSE(pull_along_edge, frontier, transpose, 1, SIZE_MAX, visited, excluded);
}

/* The bitmap of `excluded` and the other nodes that the pivot reaches. NULL if the search is too deep. */
static uint32_t *find_reachable_nodes(uint32_t pivot, Csr csr, Csr transpose, Frontier *frontier,
                                      const uint32_t *excluded)
{
    uint32_t *visited = NEW_COPY(uint32_t, excluded, count_bitmap_words(csr.row_count));
    uint32_t max_level_count =
        (uint32_t)MIN(select_threshold(128 + csr.entry_count / LEVEL_COST, 16), (size_t)1 << 20);
    LAUNCH(init_pivot_search, 1, pivot, frontier->nodes, visited);
    frontier->count = 1;
    if (csr.entry_count / csr.row_count >= select_threshold(MIN_PULL_DEGREE, 2)) {
        size_t max_frontier_size = csr.row_count / 256;
        TRAVERSE(push_along_edge, frontier, csr, max_level_count, max_frontier_size, visited);
        if (frontier->count > max_frontier_size)
            run_pull_passes(transpose, frontier, visited, excluded);
    }
    TRAVERSE(push_along_edge, frontier, csr, max_level_count, SIZE_MAX, visited);
    if (frontier->count == 0)
        return visited;
    RELEASE(visited);
    return nullptr;
}

DEVICE_INLINE void exclude_unreached_nodes(size_t word, uint32_t *visited, const uint32_t *assigned)
{
    visited[word] = ~visited[word] | assigned[word];
}

DEVICE_INLINE void assign_to_pivot(size_t node, uint32_t pivot, const uint32_t *visited,
                                   const uint32_t *excluded, uint32_t *representatives)
{
    if (is_reached((uint32_t)node, visited, excluded))
        representatives[node] = pivot;
}

DEVICE_INLINE void mark_reached_as_assigned(size_t word, const uint32_t *visited, const uint32_t *excluded,
                                            uint32_t *assigned)
{
    assigned[word] |= visited[word] & ~excluded[word];
}

static void assign_pivot_component(Csr outgoing, Csr incoming, Frontier *frontier, uint32_t *assigned,
                                   uint32_t *representatives)
{
    uint64_t best_score = REDUCE_MAX(score_pivot, outgoing.row_count, outgoing, incoming, assigned);
    uint32_t pivot = (uint32_t)best_score;
    uint32_t *excluded =
        best_score ? find_reachable_nodes(pivot, outgoing, incoming, frontier, assigned) : nullptr;
    if (!excluded)
        return;
    size_t word_count = count_bitmap_words(outgoing.row_count);
    LAUNCH(exclude_unreached_nodes, word_count, excluded, assigned);
    uint32_t *visited = find_reachable_nodes(pivot, incoming, outgoing, frontier, excluded);
    if (visited) {
        LAUNCH(assign_to_pivot, outgoing.row_count, pivot, visited, excluded, representatives);
        LAUNCH(mark_reached_as_assigned, word_count, visited, excluded, assigned);
    }
    RELEASE(visited, excluded);
}

DEVICE_INLINE uint64_t get_unassigned_degree(size_t node, Csr outgoing, const uint32_t *assigned)
{
    return is_bit_set(assigned, (uint32_t)node) ? 0 : get_degree(outgoing, node);
}

DEVICE_INLINE bool is_residual_edge(size_t e, Pair *edge, Edges edges, const uint32_t *assigned)
{
    if (is_bit_set(assigned, edges.sources[e]))
        return false;
    *edge = make_pair(edges.sources[e], edges.targets[e]);
    return edge->first != edge->second && !is_bit_set(assigned, edge->second);
}

static uint32_t *find_representatives_in_parallel(Job *job)
{
    Csr outgoing = *get_csr(job, OUTGOING_EDGES), incoming = *get_csr(job, INCOMING_EDGES);
    Edges edges = get_edges(job);
    begin_computing(job);

    uint32_t *representatives = create_identity(edges.node_count),
             *assigned = NEW_ZEROED(uint32_t, count_bitmap_words(edges.node_count));
    Frontier frontier = create_frontier(edges.node_count);
    trim_sources(edges, outgoing, incoming, &frontier, assigned);
    trim_sources(edges, incoming, outgoing, &frontier, assigned);
    assign_pivot_component(outgoing, incoming, &frontier, assigned, representatives);
    release_frontier(frontier);
    drop_csr(job, INCOMING_EDGES); /* reduces the peak memory below, and is cheap to rebuild */

    size_t max_edge_count = REDUCE_SUM(get_unassigned_degree, edges.node_count, outgoing, assigned);
    if (max_edge_count > 0) {
        Pair *residual_edges = NEW(Pair, max_edge_count);
        solve_residual_graph(residual_edges,
                             FILTER(is_residual_edge, edges.count, residual_edges, edges, assigned),
                             edges.node_count, representatives);
    }
    RELEASE(assigned);
    return representatives;
}

/* Tarjan's cost grows with the nodes, and the parallel algorithm's with the edges, for its second CSR. */
static bool should_use_parallel_scc(Edges edges)
{
    return cpu_thread_count > 1 && edges.count >= 100000 &&
           edges.count / edges.node_count < 4 * (size_t)cpu_thread_count;
}

uint32_t *find_strong_components(Job *job)
{
    if (job->graph.strong_components)
        return job->graph.strong_components;
    uint32_t *representatives;
    if (BACKEND_MEMORY_SPACE == MEMORY_GPU || debug_kernels || should_use_parallel_scc(get_edges(job))) {
        representatives = find_representatives_in_parallel(job);
    } else {
        Csr outgoing = *get_csr(job, OUTGOING_EDGES);
        begin_computing(job);
        representatives = run_tarjan(outgoing);
    }
    relabel_by_min_node(representatives, get_id_count(job, SPACE_NODES));
    return get_graph_views(job)->strong_components = representatives;
}

static void run_scc(Job *job)
{
    uint32_t *components = find_strong_components(job);
    add_component_columns(job, components, NEW(uint32_t, get_id_count(job, SPACE_NODES)));
}

DEFINE_KERNEL(scc, run_scc, nullptr);
