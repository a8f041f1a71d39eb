/*
 * Reduces the residual graph repeatedly, then assigns the removed nodes to components in reverse order.
 *
 * Once the time since the edge count last halved exceeds the estimate for Tarjan's algorithm, that algorithm
 * solves the remainder. So the total stays within a constant factor of linear time on any graph.
 */
#include "graph/scc/residual_graph.h"

#include "backend/counting.h"
#include "backend/device.h"
#include "graph/components.h"
#include "graph/scc/reductions.h"
#include "graph/scc/tarjan_host.h"
#include "primitives/csr.h"
#include "primitives/id_set.h"
#include "runtime/clock.h"
#include "runtime/memory.h"
#include "runtime/tuning.h"

static constexpr double TARJAN_MS_PER_EDGE = 4e-5;
static constexpr size_t MAX_SERIAL_EDGE_COUNT = 8192; /* up to this, launch overhead dominates */

typedef struct Removal {
    uint32_t node;
    uint32_t anchors[2];
} Removal;

typedef struct ReductionState {
    ResidualGraph graph;
    uint32_t *original_ids; /* each residual node's id in the input graph; NULL while they are equal */
    uint32_t *representatives;
    Removal *removals;
    size_t removal_count;
    uint32_t salt;
    size_t last_halving_edge_count;
    double last_halving_ms;
} ReductionState;

DEVICE_INLINE void renumber_endpoints(size_t e, Pair *edges, IdSet used)
{
    edges[e] = make_pair(get_id_rank(used, edges[e].first), get_id_rank(used, edges[e].second));
}

DEVICE_INLINE void map_to_original_id(size_t node, uint32_t *members, const uint32_t *original_ids)
{
    members[node] = original_ids[members[node]];
}

static void drop_unused_nodes(ReductionState *state)
{
    ResidualGraph *graph = &state->graph;
    IdSet used = create_id_set(graph->node_count);
    mark_ids((const uint32_t *)graph->edges, 2 * graph->edge_count, 0, used.bits, used.word_count);
    rank_id_set(&used);
    LAUNCH(renumber_endpoints, graph->edge_count, graph->edges, used);
    uint32_t *members = list_id_set_members(used);
    if (state->original_ids)
        LAUNCH(map_to_original_id, used.count, members, state->original_ids);
    RELEASE(state->original_ids);
    state->original_ids = members;
    graph->node_count = (uint32_t)used.count;
    release_id_set(used);
}

DEVICE_INLINE bool is_removed(size_t node, Removal *removal, const Pair *anchors,
                              const uint32_t *original_ids)
{
    if (anchors[node].first == node)
        return false;
    removal->node = original_ids[node];
    removal->anchors[0] = original_ids[anchors[node].first];
    removal->anchors[1] = original_ids[anchors[node].second];
    return true;
}

static double get_deadline_ms(const ReductionState *state)
{
    return debug_kernels ? HUGE_VAL
                         : state->last_halving_ms + (double)state->graph.edge_count * TARJAN_MS_PER_EDGE;
}

/* Uses the cheapest reduction that is expected to remove a large fraction of the graph. */
static void reduce_graph(ReductionState *state)
{
    ResidualGraph graph = state->graph;
    uint32_t salt = state->salt += 0x61C88647U;
    Pair *anchors = NEW(Pair, graph.node_count), *kept_edges = NEW(Pair, graph.edge_count);
    NodeClassification classification = classify_nodes(graph, salt);
    bool should_contract_chains = classification.removable_count > graph.node_count / 4;
    if (should_contract_chains)
        state->graph.edge_count = contract_chains(graph, classification, anchors, kept_edges);
    RELEASE(classification.kinds, classification.neighbors);
    if (!should_contract_chains)
        state->graph.edge_count =
            should_contract_antiparallel_edges(graph, salt, kept_edges)
                ? contract_antiparallel_edges(graph, anchors, kept_edges)
                : propagate_labels(graph, salt, get_deadline_ms(state), anchors, kept_edges);
    state->graph.edges = kept_edges;
    state->removal_count += FILTER(is_removed, graph.node_count, state->removals + state->removal_count,
                                   anchors, state->original_ids);
    RELEASE(anchors, graph.edges);
    if (state->graph.edge_count > 0)
        drop_unused_nodes(state);
}

DEVICE_INLINE void store_representative(size_t node, const uint32_t *residual_representatives,
                                        const uint32_t *original_ids, uint32_t *representatives)
{
    representatives[original_ids[node]] = original_ids[residual_representatives[node]];
}

static void finish_serially(ReductionState *state)
{
    EdgeArrays arrays = split_pairs(state->graph.edges, state->graph.edge_count);
    Csr csr = group_into_csr(&arrays.sources, &arrays.targets, arrays.count, state->graph.node_count);
    csr.offsets = (uint64_t *)move_block(MEMORY_HOST, csr.offsets);
    csr.targets = (uint32_t *)move_block(MEMORY_HOST, csr.targets);
    uint32_t *residual_representatives = (uint32_t *)move_block(BACKEND_MEMORY_SPACE, run_tarjan(csr));
    LAUNCH(store_representative, csr.row_count, residual_representatives, state->original_ids,
           state->representatives);
    RELEASE(residual_representatives, arrays.sources);
    release_csr(&csr);
}

static bool should_finish_serially(ReductionState *state)
{
    size_t edge_count = state->graph.edge_count;
    if (edge_count <= state->last_halving_edge_count / 2) {
        state->last_halving_edge_count = edge_count;
        state->last_halving_ms = get_time_ms();
    }
    return edge_count <= select_threshold(MAX_SERIAL_EDGE_COUNT, 6) || get_time_ms() > get_deadline_ms(state);
}

DEVICE_INLINE void restore_node(size_t i, const Removal *removals, uint32_t *representatives)
{
    uint32_t representative = representatives[removals[i].anchors[0]];
    if (representative == representatives[removals[i].anchors[1]])
        representatives[removals[i].node] = representative;
}

/* NOLINTNEXTLINE(misc-no-recursion): a few dozen levels, since each removes a large fraction */
static void reduce_and_restore(ReductionState *state)
{
    if (state->graph.edge_count == 0)
        return;
    if (should_finish_serially(state)) {
        finish_serially(state);
        return;
    }
    size_t first_removal = state->removal_count;
    reduce_graph(state);
    size_t removal_count = state->removal_count - first_removal;
    reduce_and_restore(state);
    LAUNCH(restore_node, removal_count, state->removals + first_removal, state->representatives);
}

void solve_residual_graph(Pair *edges, size_t edge_count, uint32_t node_count, uint32_t *representatives)
{
    ReductionState state = {
        {node_count, edge_count, edges}, nullptr, representatives, nullptr, 0, 0, SIZE_MAX, 0};
    /* Differs between calls, so that no input always has the worst case. */
    state.salt = debug_kernels ? 0 : (uint32_t)double_to_bits(get_time_ms());
    drop_unused_nodes(&state);
    state.removals = NEW(Removal, state.graph.node_count);
    reduce_and_restore(&state);
    RELEASE(state.graph.edges, state.original_ids, state.removals);
}
