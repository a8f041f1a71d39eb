/*
 * Core numbers: the largest k for which a node is in a subgraph whose degrees are all at least k. Nodes of
 * the smallest remaining degree are peeled level by level, as in ParK (Dasari, Ranjan and Zubair, 2014).
 *
 * Requires the simple graph: undirected, without self-loops or duplicate edges.
 */
#include "backend/csr_matrix.h"
#include "backend/device.h"
#include "common/result_format.h"
#include "common/size_limits.h"
#include "dataset/csr_properties.h"
#include "dataset/graph.h"
#include "dataset/job.h"
#include "dataset/operations.h"
#include "dataset/result.h"
#include "primitives/arrays.h"
#include "primitives/csr.h"
#include "primitives/frontier.h"
#include "primitives/frontier_state.h"

/* While `core` is peeled, a degree above it counts the neighbors not yet expanded. Any other is a core
 * number. */
typedef struct PeelState {
    uint32_t *degrees;
    uint32_t core;
} PeelState;

DEVICE_INLINE void init_degree(size_t node, Csr graph, uint32_t *degrees)
{
    degrees[node] = (uint32_t)get_degree(graph, node);
}

/* Complemented, so that the largest result is the smallest degree above state.core. */
DEVICE_INLINE uint64_t encode_degree(size_t i, const uint32_t *nodes, PeelState state)
{
    uint32_t degree = state.degrees[nodes[i]];
    return degree > state.core ? ~degree : 0;
}

DEVICE_INLINE bool has_core_degree(size_t i, uint32_t *node, const uint32_t *nodes, PeelState state)
{
    *node = nodes[i];
    return state.degrees[*node] == state.core;
}

DEVICE_INLINE bool is_unassigned(size_t i, uint32_t *node, const uint32_t *nodes, PeelState state)
{
    *node = nodes[i];
    return state.degrees[*node] > state.core;
}

DEVICE_INLINE void assign_core(size_t i, const uint32_t *nodes, PeelState state)
{
    state.degrees[nodes[i]] = MIN(state.degrees[nodes[i]], state.core);
}

/* An atomic waits for earlier loads on the CPU, so the next neighbors' degrees are requested together. */
DEVICE_INLINE void prefetch_degrees(EdgeVisit visit, Csr graph, const uint32_t *degrees)
{
    if (BACKEND_MEMORY_SPACE == MEMORY_HOST && (visit.edge - graph.offsets[visit.from]) % 64 == 0)
        for (uint64_t edge = visit.edge; edge < MIN(visit.edge + 64, graph.offsets[visit.from + 1]); edge++)
            prefetch(&degrees[graph.targets[edge]]);
}

/* Concurrent decrements can pass state.core, and even 0, until they are undone. */
DEVICE_INLINE uint32_t decrement_degree(EdgeVisit visit, Csr graph, PeelState state)
{
    prefetch_degrees(visit, graph, state.degrees);
    uint32_t *degree = &state.degrees[visit.to];
    if ((int32_t)load_relaxed(degree) <= (int32_t)state.core)
        return NO_NODE;
    uint32_t previous_degree = atomic_add(degree, UINT32_MAX);
    if ((int32_t)previous_degree <= (int32_t)state.core)
        atomic_add(degree, 1U);
    return previous_degree == state.core + 1 ? visit.to : NO_NODE;
}

/*
 * Expands the frontier until it is empty. Returns false instead, as soon as the nodes outside it are too few
 * for a higher core, which saves the last and often largest levels.
 */
static bool peel_core(Frontier *frontier, Csr graph, PeelState state)
{
    for (;;) {
        size_t unassigned_count = graph.row_count - frontier->expanded_count - frontier->count;
        if (unassigned_count <= (size_t)state.core + 1)
            return false;
        uint32_t level_count = choose_level_count(frontier, graph, UINT32_MAX, false);
        if (level_count == 0)
            return true;
        TRAVERSE(decrement_degree, frontier, graph, level_count, unassigned_count / 2, graph, state);
    }
}

/* A node is scanned a few times for each value up to its core number, so the total work is linear. */
static void run_kcore(Job *job)
{
    Csr graph = *get_csr(job, SIMPLE_GRAPH);
    begin_computing(job);

    size_t candidate_count = graph.row_count; /* the candidates include every unassigned node */
    uint32_t *candidates = create_identity(candidate_count);
    PeelState state = {NEW(uint32_t, graph.row_count), 0};
    Frontier frontier = create_frontier(graph.row_count);
    LAUNCH(init_degree, graph.row_count, graph, state.degrees);
    for (;;) {
        *job->iteration_count = state.core;
        frontier.count = FILTER(has_core_degree, candidate_count, frontier.nodes, candidates, state);
        bool has_gap = frontier.count == 0;
        if (!peel_core(&frontier, graph, state))
            break;
        if (graph.row_count - frontier.expanded_count < candidate_count / 4 * 3) {
            candidate_count = FILTER(is_unassigned, candidate_count, frontier.nodes, candidates, state);
            copy_memory(candidates, frontier.nodes, candidate_count * sizeof *candidates);
        }
        state.core = has_gap ? ~(uint32_t)REDUCE_MAX(encode_degree, candidate_count, candidates, state)
                             : state.core + 1;
    }
    LAUNCH(assign_core, candidate_count, candidates, state);
    job->result.row_count = graph.row_count;
    add_result_column(&job->result, ENCODING_ROW_INDEX, nullptr);
    add_result_column(&job->result, ENCODING_UINT32, state.degrees);
}

DEFINE_KERNEL(kcore, run_kcore, nullptr);
