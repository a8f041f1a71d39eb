/*
 * Topological levels of the strong components, by Kahn's algorithm: a component's level is one more than that
 * of its deepest predecessor. The graph is directed, and may have cycles, duplicate edges and self-loops.
 */
#include "backend/counting.h"
#include "backend/csr_matrix.h"
#include "backend/device.h"
#include "common/error_code.h"
#include "common/result_format.h"
#include "common/size_limits.h"
#include "dataset/csr_properties.h"
#include "dataset/edges.h"
#include "dataset/graph.h"
#include "dataset/job.h"
#include "dataset/operations.h"
#include "dataset/reorder.h"
#include "dataset/result.h"
#include "graph/components.h"
#include "graph/scc/scc.h"
#include "primitives/arrays.h"
#include "primitives/csr.h"
#include "primitives/frontier.h"
#include "primitives/frontier_state.h"
#include "runtime/error.h"
#include "runtime/memory.h"

DEVICE_INLINE bool is_source_component(size_t node, uint32_t *source, const uint32_t *components,
                                       const uint32_t *in_degrees)
{
    *source = (uint32_t)node;
    return components[node] == node && in_degrees[node] == 0;
}

DEVICE_INLINE uint32_t decrement_in_degree(EdgeVisit visit, uint32_t *in_degrees, uint32_t *levels)
{
    if (atomic_add(&in_degrees[visit.to], UINT32_MAX) != 1)
        return NO_NODE;
    levels[visit.to] = visit.level + 1;
    return visit.to;
}

/* NULL if the search must restart after reorder_nodes(). */
static uint32_t *compute_component_levels(Job *job)
{
    const uint32_t *components = find_strong_components(job);
    Edges edges = get_edges(job);
    EdgeArrays crossing_edges = list_crossing_edges(edges, components);
    if (crossing_edges.count > UINT32_MAX)
        raise_error(ERROR_LIMIT_EXCEEDED, "the input has %zu edges between components, and the limit is %u",
                    crossing_edges.count, UINT32_MAX);
    Csr condensation = group_into_csr(&crossing_edges.sources, &crossing_edges.targets, crossing_edges.count,
                                      edges.node_count);
    RELEASE(crossing_edges.sources);
    uint32_t *in_degrees = NEW_ZEROED(uint32_t, edges.node_count),
             *levels = NEW_ZEROED(uint32_t, edges.node_count);
    count_occurrences(condensation.targets, condensation.entry_count, in_degrees);

    Frontier frontier = create_frontier(edges.node_count);
    frontier.count = FILTER(is_source_component, edges.node_count, frontier.nodes, components, in_degrees);
    bool can_restart = should_reorder_nodes(edges);
    bool is_finished =
        TRAVERSE_ALL(can_restart, decrement_in_degree, &frontier, condensation, in_degrees, levels);
    release_frontier(frontier);
    release_csr(&condensation);
    RELEASE(in_degrees, is_finished ? nullptr : levels);
    return is_finished ? levels : nullptr;
}

DEVICE_INLINE void copy_component_level(size_t node, const uint32_t *components, uint32_t *levels,
                                        uint8_t *is_cyclic)
{
    uint32_t component = components[node];
    if (component == node)
        return;
    levels[node] = levels[component];
    is_cyclic[node] = 1;
    if (!load_relaxed(&is_cyclic[component]))
        store_relaxed(&is_cyclic[component], (uint8_t)1);
}

DEVICE_INLINE void mark_self_loop(size_t e, Edges edges, uint8_t *is_cyclic)
{
    if (edges.sources[e] == edges.targets[e])
        store_relaxed(&is_cyclic[edges.sources[e]], (uint8_t)1);
}

static void run_toposort(Job *job)
{
    uint32_t *levels;
    while (!(levels = compute_component_levels(job)))
        reorder_nodes(job, *get_csr(job, OUTGOING_EDGES));
    uint32_t *components = find_strong_components(job);
    Edges edges = get_edges(job);
    uint8_t *is_cyclic = NEW_ZEROED(uint8_t, edges.node_count);
    LAUNCH(copy_component_level, edges.node_count, components, levels, is_cyclic);
    LAUNCH(mark_self_loop, edges.count, edges, is_cyclic);
    if (job->graph.key_ranks)
        relabel_ids(components, edges.node_count, job->graph.key_ranks);

    job->result.row_count = edges.node_count;
    add_result_column(&job->result, job->graph.key_ranks ? ENCODING_UINT32 : ENCODING_ROW_INDEX,
                      job->graph.key_ranks);
    add_result_column(&job->result, ENCODING_UINT32, components);
    add_result_column(&job->result, ENCODING_UINT32, levels);
    add_result_column(&job->result, ENCODING_BOOL, is_cyclic);
}

DEFINE_KERNEL(toposort, run_toposort, nullptr);
