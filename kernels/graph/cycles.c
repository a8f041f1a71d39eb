/*
 * One shortest cycle through the smallest node of each cyclic strong component. The graph is directed, and
 * may have duplicate edges and self-loops.
 *
 * A backward search from each component's smallest node, its root, gives every node's distance to the root.
 * Following the smallest of the successors nearest to the root traces the lexicographically first such cycle.
 */
#include "backend/counting.h"
#include "backend/csr_matrix.h"
#include "backend/device.h"
#include "common/result_format.h"
#include "common/size_limits.h"
#include "dataset/csr_properties.h"
#include "dataset/edges.h"
#include "dataset/graph.h"
#include "dataset/job.h"
#include "dataset/operations.h"
#include "dataset/reorder.h"
#include "dataset/result.h"
#include "graph/scc/scc.h"
#include "primitives/frontier.h"
#include "primitives/frontier_state.h"
#include "runtime/memory.h"

/* A successor is encoded as its distance to the root << 32 | its key rank. */
static constexpr uint64_t NO_SUCCESSOR = UINT64_MAX;

DEVICE_INLINE bool init_root(size_t node, uint32_t *root, const uint32_t *components,
                             uint32_t *root_distances)
{
    *root = (uint32_t)node;
    root_distances[node] = components[node] == node ? 0 : NO_NODE;
    return components[node] == node;
}

DEVICE_INLINE uint32_t visit_predecessor(EdgeVisit visit, const uint32_t *components,
                                         uint32_t *root_distances)
{
    bool is_first_visit = components[visit.to] == components[visit.from] &&
                          claim_depth(root_distances, visit.to, visit.level + 1);
    return is_first_visit ? visit.to : NO_NODE;
}

DEVICE_INLINE void update_best_successor(size_t e, Edges edges, const uint32_t *components,
                                         const uint32_t *root_distances, uint64_t *best_successors)
{
    uint32_t from = edges.sources[e], to = edges.targets[e];
    if (components[from] != components[to])
        return;
    uint64_t candidate = (uint64_t)root_distances[to] << 32 | get_key_rank(edges, to);
    if (candidate < load_relaxed(&best_successors[from]))
        atomic_min(&best_successors[from], candidate);
}

DEVICE_INLINE void decode_best_successor(size_t e, Edges edges, const uint64_t *best_successors,
                                         uint32_t *successors)
{
    if ((uint32_t)best_successors[edges.sources[e]] == get_key_rank(edges, edges.targets[e]))
        store_relaxed(&successors[edges.sources[e]], edges.targets[e]);
}

DEVICE_INLINE void store_cycle_length(size_t node, const uint32_t *components,
                                      const uint64_t *best_successors, uint32_t *lengths)
{
    lengths[node] = components[node] == node && best_successors[node] != NO_SUCCESSOR
                        ? (uint32_t)(best_successors[node] >> 32) + 1
                        : 0;
}

DEVICE_INLINE void trace_cycle(size_t root, Edges edges, const uint64_t *row_offsets,
                               const uint32_t *successors, uint32_t *components, uint32_t *steps,
                               uint32_t *nodes)
{
    uint32_t node = (uint32_t)root;
    for (uint64_t row = row_offsets[root]; row < row_offsets[root + 1]; row++) {
        components[row] = get_key_rank(edges, (uint32_t)root);
        steps[row] = (uint32_t)(row - row_offsets[root]);
        nodes[row] = get_key_rank(edges, node);
        node = successors[node];
    }
}

/* Each node's best successor, encoded. NULL if the search must restart after reorder_nodes(). */
static uint64_t *find_best_successors(Job *job)
{
    const uint32_t *components = find_strong_components(job);
    Csr incoming = *get_csr(job, INCOMING_EDGES);
    Edges edges = get_edges(job);
    uint32_t *root_distances = NEW(uint32_t, edges.node_count);
    Frontier frontier = create_frontier(edges.node_count);
    frontier.count = FILTER(init_root, edges.node_count, frontier.nodes, components, root_distances);
    bool can_restart = should_reorder_nodes(edges);
    bool is_finished =
        TRAVERSE_ALL(can_restart, visit_predecessor, &frontier, incoming, components, root_distances);
    release_frontier(frontier);

    uint64_t *best_successors = nullptr;
    if (is_finished) {
        best_successors = NEW_FILLED(uint64_t, edges.node_count, 0xFF);
        LAUNCH(update_best_successor, edges.count, edges, components, root_distances, best_successors);
    }
    RELEASE(root_distances);
    return best_successors;
}

static void run_cycles(Job *job)
{
    const uint64_t *best_successors;
    while (!(best_successors = find_best_successors(job)))
        reorder_nodes(job, *get_csr(job, OUTGOING_EDGES));
    const uint32_t *components = find_strong_components(job);
    Edges edges = get_edges(job);
    uint32_t *lengths = NEW(uint32_t, edges.node_count), *successors = NEW(uint32_t, edges.node_count);
    uint64_t *row_offsets = NEW(uint64_t, (size_t)edges.node_count + 1);
    LAUNCH(store_cycle_length, edges.node_count, components, best_successors, lengths);
    LAUNCH(decode_best_successor, edges.count, edges, best_successors, successors);
    size_t row_count = job->result.row_count = scan_counts(lengths, row_offsets, edges.node_count);
    RELEASE(lengths, best_successors);

    uint32_t *roots = NEW(uint32_t, row_count), *steps = NEW(uint32_t, row_count),
             *nodes = NEW(uint32_t, row_count);
    LAUNCH(trace_cycle, edges.node_count, edges, row_offsets, successors, roots, steps, nodes);
    add_result_column(&job->result, ENCODING_UINT32, roots);
    add_result_column(&job->result, ENCODING_UINT32, steps);
    add_result_column(&job->result, ENCODING_UINT32, nodes);
}

DEFINE_KERNEL(cycles, run_cycles, nullptr);
