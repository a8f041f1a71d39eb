/*
 * The number of other nodes that each node reaches. The graph is directed, and may have cycles, duplicate
 * edges and self-loops. The counts are those of the condensation, whose nodes weigh their components' sizes.
 *
 * Bit sets take quadratic time, so they are kept for the nodes that a sum would count twice. The core is the
 * nodes with several successors, and all that they reach. A node of the core is shared if it has several
 * predecessors there; the weight of any other is added to its one predecessor's. Outside the core, a node
 * adds its weight to the total of its one successor. So a forest needs no bit set, in either direction.
 */
#include "backend/bits.h"
#include "backend/counting.h"
#include "backend/csr_matrix.h"
#include "backend/device.h"
#include "common/algorithms/reach_counts_options.h"
#include "common/direction.h"
#include "common/result_format.h"
#include "common/size_limits.h"
#include "dataset/edges.h"
#include "dataset/graph.h"
#include "dataset/job.h"
#include "dataset/operations.h"
#include "dataset/result.h"
#include "graph/components.h"
#include "graph/reach/bit_sets.h"
#include "graph/scc/scc.h"
#include "primitives/csr.h"
#include "primitives/frontier.h"
#include "primitives/frontier_state.h"
#include "primitives/levels.h"
#include "primitives/list_ranking.h"
#include "primitives/union_find.h"
#include "runtime/memory.h"

/* Nodes that do not represent a component have no edges, and the weight 0. */
typedef struct Condensation {
    Csr successors, predecessors;
    uint32_t *core_bitmap;
    uint32_t *core_in_degrees;
    uint32_t *totals; /* each node's weight at first, and in the end all the weight that it reaches */
} Condensation;

DEVICE_INLINE bool has_several_successors(size_t node, uint32_t *member, Condensation dag)
{
    *member = (uint32_t)node;
    return get_degree(dag.successors, node) > 1 && claim_bit(dag.core_bitmap, (uint32_t)node);
}

DEVICE_INLINE bool is_shared(Condensation dag, uint32_t node)
{
    return load_relaxed(&dag.core_in_degrees[node]) > 1;
}

DEVICE_INLINE uint32_t extend_core(EdgeVisit visit, Condensation dag)
{
    if (!is_shared(dag, visit.to))
        atomic_add(&dag.core_in_degrees[visit.to], 1U);
    return claim_bit(dag.core_bitmap, visit.to) ? visit.to : NO_NODE;
}

static void find_core(Condensation dag)
{
    Frontier frontier = create_frontier(dag.successors.row_count);
    frontier.count = FILTER(has_several_successors, dag.successors.row_count, frontier.nodes, dag);
    TRAVERSE_ALL(false, extend_core, &frontier, dag.successors, dag);
    release_frontier(frontier);
}

/* Kahn's algorithm on the core, from its sinks. */
typedef struct LevelState {
    uint32_t *out_degrees;
    uint32_t *row_bitmap; /* the nodes that need a bit set: those that are shared, or reach one that is */
    uint32_t *levels;     /* NO_NODE for a node that needs none */
} LevelState;

DEVICE_INLINE bool init_core_sink(size_t node, uint32_t *sink, Condensation dag, LevelState state)
{
    *sink = (uint32_t)node;
    state.out_degrees[node] = (uint32_t)get_degree(dag.successors, node);
    state.levels[node] = 0;
    if (is_shared(dag, *sink))
        claim_bit(state.row_bitmap, *sink);
    return state.out_degrees[node] == 0 && is_bit_set(dag.core_bitmap, *sink);
}

DEVICE_INLINE uint32_t update_core_predecessor(EdgeVisit visit, Condensation dag, LevelState state)
{
    if (!is_bit_set(dag.core_bitmap, visit.to))
        return NO_NODE;
    if (!is_shared(dag, visit.from))
        atomic_add(&dag.totals[visit.to], load_coherent(&dag.totals[visit.from]));
    if (load_coherent(&state.row_bitmap[visit.from / 32]) >> (visit.from % 32) & 1)
        claim_bit(state.row_bitmap, visit.to);
    if (atomic_add(&state.out_degrees[visit.to], UINT32_MAX) != 1)
        return NO_NODE;
    state.levels[visit.to] = visit.level + 1;
    return visit.to;
}

DEVICE_INLINE void clear_unneeded_level(size_t node, LevelState state)
{
    if (!is_bit_set(state.row_bitmap, (uint32_t)node))
        state.levels[node] = NO_NODE;
}

/* Adds the weights of unshared nodes to their predecessors. Returns the nodes that need a set, by level. */
static Csr merge_unshared_nodes(Condensation dag)
{
    uint32_t node_count = dag.successors.row_count;
    LevelState state = {NEW(uint32_t, node_count), NEW_ZEROED(uint32_t, count_bitmap_words(node_count)),
                        NEW(uint32_t, node_count)};
    Frontier frontier = create_frontier(node_count);
    frontier.count = FILTER(init_core_sink, node_count, frontier.nodes, dag, state);
    TRAVERSE_ALL(false, update_core_predecessor, &frontier, dag.predecessors, dag, state);
    release_frontier(frontier);
    LAUNCH(clear_unneeded_level, node_count, state);
    Csr levels = group_nodes_by_depth(state.levels, node_count, frontier.level);
    RELEASE(state.out_degrees, state.row_bitmap, state.levels);
    return levels;
}

DEVICE_INLINE void init_row(size_t row, const uint32_t *nodes, Condensation dag, uint32_t *node_rows,
                            uint32_t *weights)
{
    node_rows[nodes[row]] = (uint32_t)row;
    weights[row] = is_shared(dag, nodes[row]) ? dag.totals[nodes[row]] : 0;
}

DEVICE_INLINE bool is_edge_between_rows(size_t e, Pair *edge, const uint32_t *sources, Csr successors,
                                        const uint32_t *node_rows)
{
    *edge = make_pair(node_rows[sources[e]], node_rows[successors.targets[e]]);
    return edge->first != NO_NODE && edge->second != NO_NODE;
}

/* A shared node's sum includes its own weight, which its total already has. */
DEVICE_INLINE void add_shared_weights(size_t row, const uint32_t *nodes, const uint32_t *weights,
                                      const uint32_t *sums, uint32_t *totals)
{
    totals[nodes[row]] += sums[row] - weights[row];
}

/* `sources` has the row of each entry of dag.successors. */
static void add_shared_nodes(Condensation dag, const uint32_t *sources, Csr levels, uint64_t *band_count)
{
    uint32_t row_count = (uint32_t)levels.entry_count, *weights = NEW(uint32_t, row_count);
    uint32_t *node_rows = NEW_FILLED(uint32_t, dag.successors.row_count, 0xFF);
    LAUNCH(init_row, row_count, levels.targets, dag, node_rows, weights);
    Pair *pairs = NEW(Pair, dag.successors.entry_count);
    size_t pair_count =
        FILTER(is_edge_between_rows, dag.successors.entry_count, pairs, sources, dag.successors, node_rows);
    uint32_t *components = label_connected_components(pairs, pair_count, row_count);
    EdgeArrays edges = split_pairs(pairs, pair_count);
    RELEASE(node_rows, pairs);
    Csr successors = group_into_csr(&edges.sources, &edges.targets, pair_count, row_count);
    RELEASE(edges.sources);

    uint64_t *level_offsets = (uint64_t *)copy_block(MEMORY_HOST, levels.offsets);
    WeightedDag rows = {successors, weights, components, levels.row_count, level_offsets};
    uint32_t *sums = sum_reached_weights(rows, band_count);
    LAUNCH(add_shared_weights, row_count, levels.targets, weights, sums, dag.totals);
    release_csr(&successors);
    RELEASE(weights, components, level_offsets, sums);
}

DEVICE_INLINE void link_to_successor(size_t node, Condensation dag, Pair *links)
{
    bool is_final = is_bit_set(dag.core_bitmap, (uint32_t)node) || get_degree(dag.successors, node) == 0;
    links[node] = make_pair(is_final ? NO_NODE : dag.successors.targets[dag.successors.offsets[node]],
                            dag.totals[node]);
}

DEVICE_INLINE void store_total(size_t node, const Pair *links, uint32_t *totals)
{
    totals[node] = links[node].second;
}

static void solve_outside_core(Condensation dag)
{
    Pair *links = NEW(Pair, dag.successors.row_count);
    LAUNCH(link_to_successor, dag.successors.row_count, dag, links);
    sum_along_paths(&links, dag.successors.row_count);
    LAUNCH(store_total, dag.successors.row_count, links, dag.totals);
    RELEASE(links);
}

/* Replaces the size of each strong component by the total size of the components that it reaches. */
static void sum_reached_sizes(Job *job, Direction direction, const uint32_t *components, uint32_t *sizes)
{
    uint32_t node_count = get_edges(job).node_count, *sources;
    EdgeArrays edges = list_crossing_edges(get_edges(job), components);
    if (direction == DIRECTION_IN)
        SWAP(edges.sources, edges.targets);
    Entries entries = {edges.count, edges.sources, edges.targets, nullptr, false};
    Csr successors = merge_into_csr(entries, node_count, node_count, DUPLICATES_DROP, &sources);
    copy_memory(edges.sources, sources, successors.entry_count * sizeof *sources);
    copy_memory(edges.targets, successors.targets, successors.entry_count * sizeof *sources);
    Csr predecessors = group_into_csr(&edges.targets, &edges.sources, successors.entry_count, node_count);
    RELEASE(edges.targets);

    Condensation dag = {successors, predecessors, NEW_ZEROED(uint32_t, count_bitmap_words(node_count)),
                        NEW_ZEROED(uint32_t, node_count), sizes};
    find_core(dag);
    Csr levels = merge_unshared_nodes(dag);
    if (levels.entry_count > 0)
        add_shared_nodes(dag, sources, levels, job->iteration_count);
    solve_outside_core(dag);
    release_csr(&levels);
    release_csr(&successors);
    release_csr(&predecessors);
    RELEASE(sources, dag.core_bitmap, dag.core_in_degrees);
}

DEVICE_INLINE void pair_endpoints(size_t e, Edges edges, Pair *pairs)
{
    pairs[e] = make_pair(edges.sources[e], edges.targets[e]);
}

static uint32_t *label_weak_components(Job *job)
{
    begin_computing(job);
    Edges edges = get_edges(job);
    Pair *pairs = NEW(Pair, edges.count);
    LAUNCH(pair_endpoints, edges.count, edges, pairs);
    uint32_t *components = label_connected_components(pairs, edges.count, edges.node_count);
    RELEASE(pairs);
    return components;
}

DEVICE_INLINE void write_reach_count(size_t node, const uint32_t *components, const uint32_t *totals,
                                     uint32_t *reach_counts)
{
    reach_counts[node] = totals[components[node]] - 1;
}

static void run_reach_counts(Job *job)
{
    Direction direction = ((const ReachCountsOptions *)job->options)->direction;
    const uint32_t *components =
        direction == DIRECTION_BOTH ? label_weak_components(job) : find_strong_components(job);
    begin_computing(job); /* memoized components do not end the build phase */
    uint32_t node_count = get_edges(job).node_count, *totals = NEW_ZEROED(uint32_t, node_count);
    count_occurrences(components, node_count, totals);
    if (direction != DIRECTION_BOTH)
        sum_reached_sizes(job, direction, components, totals);
    uint32_t *reach_counts = NEW(uint32_t, node_count);
    LAUNCH(write_reach_count, node_count, components, totals, reach_counts);
    job->result.row_count = node_count;
    add_result_column(&job->result, ENCODING_ROW_INDEX, nullptr);
    add_result_column(&job->result, ENCODING_UINT32, reach_counts);
}

DEFINE_KERNEL(reach_counts, run_reach_counts, nullptr);
