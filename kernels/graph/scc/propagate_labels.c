/*
 * Reduces a residual graph by label propagation, as in ECL-SCC (Alabandi, Sands, Biros and Burtscher, 2023).
 * Each node's labels are the highest priority among its ancestors and among its descendants. Priorities are
 * random, so the running time does not depend on the input's numbering.
 *
 * A node whose two labels are equal is in the component of the node with that priority, and no edge between
 * nodes with different labels is on a cycle. Labels propagate in iterations over all edges, with pointer
 * jumping, while the number of changes falls quickly. Where a few labels have long paths, as on a mesh, a
 * frontier propagates them.
 */
#include "backend/bits.h"
#include "backend/csr_matrix.h"
#include "backend/device.h"
#include "common/size_limits.h"
#include "graph/components.h"
#include "graph/scc/reductions.h"
#include "primitives/csr.h"
#include "primitives/frontier.h"
#include "primitives/frontier_state.h"
#include "runtime/clock.h"
#include "runtime/memory.h"
#include "runtime/tuning.h"

/* Small components converge before these iterations, which enable the more expensive methods. */
static constexpr size_t FIRST_JUMP_ITERATION = 4;
static constexpr size_t FIRST_FRONTIER_ITERATION = 7;

/* Per node and edge in one traversal, after which the deadline is checked. */
static constexpr size_t MAX_MEAN_VISITS = 64;

DEVICE_INLINE void init_labels(size_t node, Pair *labels, uint32_t salt)
{
    uint32_t priority = get_node_priority((uint32_t)node, salt);
    labels[node] = make_pair(priority, priority);
}

DEVICE_INLINE bool increase_label(uint32_t *label, uint32_t current, uint32_t candidate)
{
    if (candidate > current)
        atomic_max(label, candidate);
    return candidate > current;
}

DEVICE_INLINE uint64_t propagate_along_edge(size_t e, ResidualGraph graph, Pair *labels)
{
    if (BACKEND_MEMORY_SPACE == MEMORY_HOST && e + 16 < graph.edge_count)
        prefetch(&labels[graph.edges[e + 16].second]);
    Pair edge = graph.edges[e], from = load_pair(&labels[edge.first]), to = load_pair(&labels[edge.second]);
    bool has_target_changed = increase_label(&labels[edge.second].first, to.first, from.first);
    bool has_source_changed = increase_label(&labels[edge.first].second, from.second, to.second);
    return has_target_changed || has_source_changed;
}

/* Pointer jumping: the path from a node's best ancestor to its best descendant acts as an edge. */
DEVICE_INLINE void propagate_by_jump(size_t node, Pair *labels, uint32_t salt)
{
    Pair node_labels = load_pair(&labels[node]);
    Pair *ancestor = &labels[get_node_by_priority(node_labels.first, salt)],
         *descendant = &labels[get_node_by_priority(node_labels.second, salt)];
    Pair ancestor_labels = load_pair(ancestor), descendant_labels = load_pair(descendant);
    increase_label(&labels[node].first, node_labels.first, ancestor_labels.first);
    increase_label(&labels[node].second, node_labels.second, descendant_labels.second);
    increase_label(&descendant->first, descendant_labels.first, ancestor_labels.first);
    increase_label(&ancestor->second, ancestor_labels.second, descendant_labels.second);
}

/* For the propagation of one of the two labels. */
typedef struct PropagationState {
    uint32_t *labels; /* with a stride of 2 */
    uint32_t *queued_levels;
} PropagationState;

DEVICE_INLINE uint32_t propagate_label(EdgeVisit visit, PropagationState state)
{
    uint32_t label = load_relaxed(&state.labels[2 * (size_t)visit.from]),
             *target_label = &state.labels[2 * (size_t)visit.to];
    bool has_increased = label > load_relaxed(target_label) && label > atomic_max(target_label, label);
    return has_increased ? enqueue_target_once(state.queued_levels, visit) : NO_NODE;
}

DEVICE_INLINE bool propagate_first_level(size_t e, uint32_t *updated_node, const Pair *edges,
                                         bool is_backward, PropagationState state)
{
    EdgeVisit visit = {is_backward ? edges[e].second : edges[e].first,
                       is_backward ? edges[e].first : edges[e].second, e, 0};
    *updated_node = propagate_label(visit, state);
    return *updated_node != NO_NODE;
}

static void propagate_by_frontier(ResidualGraph graph, Pair *labels, bool is_backward, Csr *csr)
{
    if (!csr->offsets) {
        EdgeArrays arrays = split_pairs(graph.edges, graph.edge_count);
        if (is_backward)
            SWAP(arrays.sources, arrays.targets);
        *csr = group_into_csr(&arrays.sources, &arrays.targets, arrays.count, graph.node_count);
        RELEASE(arrays.sources);
    }
    PropagationState state = {(uint32_t *)labels + is_backward, NEW_ZEROED(uint32_t, graph.node_count)};
    Frontier frontier = create_frontier(graph.node_count);
    frontier.count =
        FILTER(propagate_first_level, graph.edge_count, frontier.nodes, graph.edges, is_backward, state);
    frontier.level = 1;
    frontier.work_budget =
        (int64_t)(select_threshold(MAX_MEAN_VISITS, 1) * (graph.node_count + graph.edge_count));
    uint32_t max_level_count =
        (uint32_t)MIN(select_threshold(256 + 16 * graph.edge_count / LEVEL_COST, 4), (size_t)1 << 16);
    TRAVERSE(propagate_label, &frontier, *csr, max_level_count, SIZE_MAX, state);
    release_frontier(frontier);
    RELEASE(state.queued_levels);
}

/* False if the labels have not converged at `deadline_ms`. */
static bool propagate_until_converged(ResidualGraph graph, Pair *labels, uint32_t salt, double deadline_ms)
{
    Csr adjacency[2] = {};
    size_t change_count = REDUCE_SUM(propagate_along_edge, graph.edge_count, graph, labels),
           previous_change_count = SIZE_MAX;
    for (size_t iteration = 1; change_count > 0 && get_time_ms() < deadline_ms; iteration++) {
        if (iteration >= select_threshold(FIRST_JUMP_ITERATION, 1))
            LAUNCH(propagate_by_jump, graph.node_count, labels, salt);
        for (int is_backward = 0;
             is_backward < 2 && iteration >= select_threshold(FIRST_FRONTIER_ITERATION, 2) &&
             change_count > previous_change_count / 2;
             is_backward++)
            propagate_by_frontier(graph, labels, is_backward, &adjacency[is_backward]);
        previous_change_count = change_count;
        change_count = REDUCE_SUM(propagate_along_edge, graph.edge_count, graph, labels);
    }
    release_csr(&adjacency[0]);
    release_csr(&adjacency[1]);
    return change_count == 0;
}

DEVICE_INLINE void anchor_to_label(size_t node, const Pair *labels, bool has_converged, uint32_t salt,
                                   Pair *anchors)
{
    bool is_assigned = has_converged && labels[node].first == labels[node].second;
    uint32_t anchor = is_assigned ? get_node_by_priority(labels[node].first, salt) : (uint32_t)node;
    anchors[node] = make_pair(anchor, anchor);
}

DEVICE_INLINE bool can_be_on_cycle(size_t e, Pair *kept_edge, const Pair *edges, const Pair *labels,
                                   bool has_converged)
{
    *kept_edge = edges[e];
    Pair source_labels = labels[kept_edge->first];
    return !has_converged || (source_labels.first != source_labels.second &&
                              source_labels.first == labels[kept_edge->second].first &&
                              source_labels.second == labels[kept_edge->second].second);
}

size_t propagate_labels(ResidualGraph graph, uint32_t salt, double deadline_ms, Pair *anchors,
                        Pair *kept_edges)
{
    Pair *labels = anchors; /* anchor_to_label() converts them in place */
    LAUNCH(init_labels, graph.node_count, labels, salt);
    bool has_converged = propagate_until_converged(graph, labels, salt, deadline_ms);
    size_t kept_count =
        FILTER(can_be_on_cycle, graph.edge_count, kept_edges, graph.edges, labels, has_converged);
    LAUNCH(anchor_to_label, graph.node_count, labels, has_converged, salt, anchors);
    return kept_count;
}
