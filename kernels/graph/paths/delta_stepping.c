/*
 * Weighted distances from a set of starts, by delta-stepping (Meyer and Sanders, 2003). The graph is
 * directed, and may have duplicate edges and self-loops. Weights must not be negative.
 *
 * The nodes of the current bucket relax their edges until no distance changes. The bucket width, delta,
 * adapts to the weights. Rounded addition is monotonic, so every order of relaxation gives bit-identical
 * distances.
 */
#include "graph/paths/delta_stepping.h"

#include "backend/bits.h"
#include "backend/csr_matrix.h"
#include "backend/device.h"
#include "common/size_limits.h"
#include "graph/dijkstra_host.h"
#include "primitives/frontier.h"
#include "primitives/frontier_state.h"
#include "runtime/memory.h"
#include "runtime/tuning.h"

static constexpr size_t WEIGHT_SAMPLE_COUNT = 1024;

typedef struct SsspState {
    uint64_t *distances;
    uint32_t *queued_levels; /* the level at which each node was last queued */
    const double *weights;
    uint64_t bucket_upper_bound, max_distance;
} SsspState;

DEVICE_INLINE void set_start_distance(size_t i, const uint32_t *starts, uint64_t *distances)
{
    store_relaxed(&distances[starts[i]], (uint64_t)0);
}

static uint64_t *create_initial_distances(Csr graph, DistanceQuery query)
{
    uint64_t *distances = NEW_FILLED(uint64_t, graph.row_count, 0xFF);
    LAUNCH(set_start_distance, query.start_count, query.starts, distances);
    return distances;
}

DEVICE_INLINE uint32_t relax_edge(EdgeVisit visit, SsspState state)
{
    uint64_t distance = double_to_bits(bits_to_double(load_relaxed(&state.distances[visit.from])) +
                                       state.weights[visit.edge]);
    bool should_queue =
        distance <= state.max_distance && distance < load_relaxed(&state.distances[visit.to]) &&
        distance < atomic_min(&state.distances[visit.to], distance) && distance <= state.bucket_upper_bound;
    return should_queue ? enqueue_target_once(state.queued_levels, visit) : NO_NODE;
}

/* Complemented, so that the largest result is the smallest distance of at least `lower_bound`. */
DEVICE_INLINE uint64_t encode_min_distance(size_t node, const uint64_t *distances, uint64_t lower_bound)
{
    return distances[node] >= lower_bound ? ~distances[node] : 0;
}

DEVICE_INLINE bool is_in_bucket(size_t node, uint32_t *member, SsspState state, uint64_t lower_bound)
{
    *member = (uint32_t)node;
    return state.distances[node] >= lower_bound && state.distances[node] <= state.bucket_upper_bound;
}

DEVICE_INLINE uint64_t get_target_distance(size_t i, const uint32_t *targets, const uint64_t *distances)
{
    return distances[targets[i]];
}

/* The sample's high bits, which approximate its logarithm, above a count of the usable samples. */
DEVICE_INLINE uint64_t sample_weight_magnitude(size_t sample, Csr graph)
{
    double weight = graph.values[sample * graph.entry_count / WEIGHT_SAMPLE_COUNT];
    return weight > 0 && weight < INFINITY ? double_to_bits(weight) >> 40 << 16 | 1 : 0;
}

/* From the geometric mean weight, which is robust to a few very large ones. */
double estimate_bucket_width(Csr graph)
{
    uint64_t sum = graph.entry_count ? REDUCE_SUM(sample_weight_magnitude, WEIGHT_SAMPLE_COUNT, graph) : 0;
    double mean_weight = sum ? bits_to_double((sum >> 16) / (sum & 0xFFFF) << 40) : 1;
    return mean_weight * (graph.row_count / (double)(graph.entry_count + 1));
}

typedef enum SsspStatus {
    SSSP_FINISHED,
    SSSP_NEEDS_RESTART,
    SSSP_OVER_BUDGET
} SsspStatus;

static SsspStatus run_delta_stepping(Csr graph, DistanceQuery query, uint64_t *distances, bool can_restart)
{
    SsspState state = {distances, NEW_ZEROED(uint32_t, graph.row_count), graph.values, 0,
                       encode_max_distance(query.max_distance)};
    Frontier frontier = create_frontier(graph.row_count);
    size_t graph_size = graph.row_count + graph.entry_count;
    frontier.work_budget = (int64_t)select_threshold(MAX_MEAN_VISITS * graph_size + 65536, graph_size);
    double delta = estimate_bucket_width(graph);
    uint64_t min_distance = 0;
    while (min_distance != UNREACHED && frontier.work_budget >= 0) {
        state.bucket_upper_bound = double_to_bits(bits_to_double(min_distance) + delta);
        frontier.count = FILTER(is_in_bucket, graph.row_count, frontier.nodes, state, min_distance);
        uint64_t previous_expanded_count = frontier.expanded_count;
        for (uint32_t level_count;
             (level_count = choose_level_count(&frontier, graph, UINT32_MAX, can_restart)) > 0;)
            TRAVERSE(relax_edge, &frontier, graph, MIN(level_count, 256), SIZE_MAX, state);
        if (frontier.count > 0)
            break;

        /* Each bucket scans every node, so delta adapts to amortize that, and the budget includes it. */
        uint64_t expanded_count = frontier.expanded_count - previous_expanded_count;
        delta *= expanded_count < graph.row_count / 32 ? 2 : expanded_count > graph.row_count / 4 ? 0.5 : 1;
        frontier.work_budget -= (int64_t)(graph_size / 64);
        min_distance =
            ~REDUCE_MAX(encode_min_distance, graph.row_count, distances, state.bucket_upper_bound + 1);
        uint64_t max_target_distance =
            query.targets ? REDUCE_MAX(get_target_distance, query.target_count, query.targets, distances)
                          : UNREACHED;
        if (max_target_distance < min_distance)
            min_distance = UNREACHED;
    }
    release_frontier(frontier);
    RELEASE(state.queued_levels);
    return min_distance == UNREACHED  ? SSSP_FINISHED
           : frontier.work_budget < 0 ? SSSP_OVER_BUDGET
                                      : SSSP_NEEDS_RESTART;
}

uint64_t *find_distances(Csr graph, DistanceQuery query, bool can_restart)
{
    uint64_t *distances = create_initial_distances(graph, query);
    SsspStatus status = run_delta_stepping(graph, query, distances, can_restart);
    if (status == SSSP_FINISHED)
        return distances;
    RELEASE(distances);
    if (status == SSSP_NEEDS_RESTART)
        return nullptr;
    static_assert(MAX_MEAN_VISITS == 24, "the reason below contains this value");
    request_cpu_fallback("CPU fallback: delta-stepping exceeded 24 visits per node and edge");
    distances = create_initial_distances(graph, query);
    run_dijkstra(graph, distances, query.max_distance);
    return distances;
}
