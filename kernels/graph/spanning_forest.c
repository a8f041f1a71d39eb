/*
 * The minimum or maximum spanning forest, by Boruvka's algorithm on the edge list. The graph is undirected,
 * and may have duplicate edges, self-loops and weights of any sign. In each round every component takes its
 * first edge in the order of edge_order.h, and the components that these edges join are contracted.
 *
 * With a high mean degree the lightest edges are solved first. They connect most nodes, so one pass then
 * discards most of the others, as in Filter-Kruskal (Osipov, Sanders and Singler, 2009).
 */
#include "backend/bits.h"
#include "backend/device.h"
#include "backend/sort.h"
#include "common/algorithms/spanning_forest_options.h"
#include "dataset/edges.h"
#include "dataset/graph.h"
#include "dataset/job.h"
#include "dataset/operations.h"
#include "graph/edge_order.h"
#include "graph/edge_result.h"
#include "primitives/arrays.h"
#include "primitives/id_set.h"
#include "primitives/union_find.h"
#include "runtime/memory.h"

static constexpr size_t LIGHT_EDGES_PER_NODE = 2;
static constexpr size_t PREFIX_SAMPLE_COUNT = 4096;
static constexpr size_t PREFETCH_DISTANCE = 16;
static constexpr uint64_t NO_CANDIDATE = UINT64_MAX;

/* An edge between two different components. */
typedef struct __attribute__((aligned(16))) Candidate {
    uint32_t prefix, edge;
    uint32_t first, second;
} Candidate;

typedef struct Candidates {
    size_t count;
    Candidate *items;
} Candidates;

typedef struct Contraction {
    uint32_t component_count;
    uint32_t *components; /* of each node; nullptr unless a later phase needs them */
    IdSet selected_edges;
    uint64_t *round_count;
} Contraction;

/* A key is a candidate's prefix << 32 | its index. */
DEVICE_INLINE bool is_earlier_key(uint64_t key, uint64_t other, Candidates candidates, EdgeOrder order)
{
    if (key >> 32 != other >> 32 || other == NO_CANDIDATE)
        return key < other;
    return is_earlier_edge(candidates.items[(uint32_t)key].edge, candidates.items[(uint32_t)other].edge,
                           order);
}

DEVICE_INLINE void update_best_key(uint64_t *best_key, uint64_t key, Candidates candidates, EdgeOrder order)
{
    for (uint64_t expected = load_relaxed(best_key); is_earlier_key(key, expected, candidates, order);) {
        uint64_t observed = atomic_compare_swap(best_key, expected, key);
        if (observed == expected)
            return;
        expected = observed;
    }
}

DEVICE_INLINE void propose_candidate(size_t offset, size_t first_index, Candidates candidates,
                                     EdgeOrder order, uint64_t *best_keys)
{
    size_t i = first_index + offset;
    if (BACKEND_MEMORY_SPACE == MEMORY_HOST && i + PREFETCH_DISTANCE < candidates.count) {
        prefetch(&best_keys[candidates.items[i + PREFETCH_DISTANCE].first]);
        prefetch(&best_keys[candidates.items[i + PREFETCH_DISTANCE].second]);
    }
    Candidate candidate = candidates.items[i];
    uint64_t key = (uint64_t)candidate.prefix << 32 | i;
    update_best_key(&best_keys[candidate.first], key, candidates, order);
    update_best_key(&best_keys[candidate.second], key, candidates, order);
}

/* The launches grow, so that a large component has a good key before many threads contend for it. */
static uint64_t *find_best_keys(Candidates candidates, EdgeOrder order, uint32_t component_count)
{
    uint64_t *best_keys = NEW_FILLED(uint64_t, component_count, 0xFF);
    for (size_t first = 0, end = 1024; first < candidates.count; first = end, end *= 64)
        LAUNCH(propose_candidate, MIN(end, candidates.count) - first, first, candidates, order, best_keys);
    return best_keys;
}

DEVICE_INLINE bool select_best_edge(size_t component, Pair *endpoints, const uint64_t *best_keys,
                                    Candidates candidates, uint32_t *selected_bitmap)
{
    if (best_keys[component] == NO_CANDIDATE)
        return false;
    Candidate candidate = candidates.items[(uint32_t)best_keys[component]];
    *endpoints = make_pair(candidate.first, candidate.second);
    return claim_bit(selected_bitmap, candidate.edge);
}

DEVICE_INLINE bool contract_candidate(size_t i, Candidate *contracted, Candidates candidates,
                                      const uint32_t *labels)
{
    Candidate candidate = candidates.items[i];
    candidate.first = labels[candidate.first];
    candidate.second = labels[candidate.second];
    *contracted = candidate;
    return candidate.first != candidate.second;
}

/* Returns the new component of each old one. */
static uint32_t *merge_components(Contraction *contraction, Candidates candidates, EdgeOrder order)
{
    uint32_t component_count = contraction->component_count;
    uint64_t *best_keys = find_best_keys(candidates, order, component_count);
    Pair *pairs = NEW(Pair, component_count);
    size_t pair_count = FILTER(select_best_edge, component_count, pairs, best_keys, candidates,
                               contraction->selected_edges.bits);
    RELEASE(best_keys);
    uint32_t *labels = label_connected_components(pairs, pair_count, component_count);
    RELEASE(pairs);
    contraction->component_count -= (uint32_t)pair_count;
    return labels;
}

/* Releases the candidates. Each round at least halves the number of components that have one. */
static void contract_components(Contraction *contraction, Candidates candidates, EdgeOrder order)
{
    for (; candidates.count > 0; ++*contraction->round_count) {
        uint32_t *labels = merge_components(contraction, candidates, order);
        Candidate *remaining = NEW(Candidate, candidates.count);
        candidates.count = FILTER(contract_candidate, candidates.count, remaining, candidates, labels);
        RELEASE(candidates.items);
        candidates.items = remaining;
        if (contraction->components)
            relabel_ids(contraction->components, order.edges.node_count, labels);
        RELEASE(labels);
    }
    RELEASE(candidates.items);
}

DEVICE_INLINE Pair get_endpoint_components(size_t e, Edges edges, const uint32_t *components)
{
    uint32_t source = load_streaming(&edges.sources[e]), target = load_streaming(&edges.targets[e]);
    return components ? make_pair(components[source], components[target]) : make_pair(source, target);
}

DEVICE_INLINE bool is_candidate_edge(size_t e, uint32_t *edge, EdgeOrder order, const uint32_t *components,
                                     uint32_t max_prefix)
{
    Pair endpoints = get_endpoint_components(e, order.edges, components);
    *edge = (uint32_t)e;
    return (endpoints.first != endpoints.second) &
           (max_prefix == UINT32_MAX || get_order_prefix(e, order) <= max_prefix);
}

DEVICE_INLINE void init_candidate(size_t i, const uint32_t *edge_indexes, EdgeOrder order,
                                  const uint32_t *components, Candidate *items)
{
    uint32_t e = edge_indexes[i];
    Pair endpoints = get_endpoint_components(e, order.edges, components);
    Candidate candidate = {get_order_prefix(e, order), e, endpoints.first, endpoints.second};
    items[i] = candidate;
}

static Candidates list_candidates(EdgeOrder order, const uint32_t *components, uint32_t max_prefix)
{
    uint32_t *edge_indexes = NEW(uint32_t, order.edges.count);
    size_t count = FILTER(is_candidate_edge, order.edges.count, edge_indexes, order, components, max_prefix);
    Candidates candidates = {count, NEW(Candidate, count)};
    LAUNCH(init_candidate, count, edge_indexes, order, components, candidates.items);
    RELEASE(edge_indexes);
    return candidates;
}

DEVICE_INLINE void sample_prefix(size_t i, size_t sample_count, EdgeOrder order, uint64_t *prefixes)
{
    prefixes[i] = get_order_prefix(i * order.edges.count / sample_count, order);
}

/* The prefix that about `rank` edges precede. */
static uint32_t estimate_prefix_at_rank(EdgeOrder order, size_t rank)
{
    size_t sample_count = MIN(PREFIX_SAMPLE_COUNT, order.edges.count);
    uint64_t *prefixes = NEW(uint64_t, sample_count), *no_values = nullptr, prefix;
    LAUNCH(sample_prefix, sample_count, sample_count, order, prefixes);
    sort_words(&prefixes, &no_values, sample_count, 0, 32);
    download_memory(&prefix, &prefixes[rank * sample_count / order.edges.count], sizeof prefix);
    RELEASE(prefixes);
    return (uint32_t)prefix;
}

static void run_spanning_forest(Job *job)
{
    begin_computing(job);
    Edges edges = get_edges(job);
    check_edge_count(edges);
    EdgeOrder order = create_edge_order(edges, ((const SpanningForestOptions *)job->options)->maximum);
    Contraction contraction = {edges.node_count, nullptr, create_id_set(edges.count), job->iteration_count};
    *job->iteration_count = 0;
    size_t light_count = LIGHT_EDGES_PER_NODE * edges.node_count;
    if (edges.count > 2 * light_count) {
        uint32_t max_prefix = estimate_prefix_at_rank(order, light_count);
        contraction.components = create_identity(edges.node_count);
        contract_components(&contraction, list_candidates(order, nullptr, max_prefix), order);
    }
    Candidates candidates = list_candidates(order, contraction.components, UINT32_MAX);
    RELEASE(contraction.components);
    contraction.components = nullptr;
    contract_components(&contraction, candidates, order);

    rank_id_set(&contraction.selected_edges);
    add_edge_columns(job, list_id_set_members(contraction.selected_edges), contraction.selected_edges.count,
                     true);
}

DEFINE_KERNEL(spanning_forest, run_spanning_forest, nullptr);
