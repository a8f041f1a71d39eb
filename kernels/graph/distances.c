/*
 * Distances from each start, or from the nearest one. The graph is directed, and may have duplicate edges and
 * self-loops. Weights must not be negative.
 *
 * For the nearest start, one search leaves from all starts at once. Each node then takes the smallest start
 * that reaches it over tight edges, which are those on shortest paths.
 */
#include "backend/bits.h"
#include "backend/csr_matrix.h"
#include "backend/device.h"
#include "backend/sort.h"
#include "common/algorithms/search_options.h"
#include "common/result_format.h"
#include "common/schema.h"
#include "common/size_limits.h"
#include "dataset/graph.h"
#include "dataset/job.h"
#include "dataset/operations.h"
#include "dataset/path_view.h"
#include "dataset/result.h"
#include "graph/paths/delta_stepping.h"
#include "graph/paths/pair_searches.h"
#include "graph/starts.h"
#include "primitives/frontier.h"
#include "primitives/frontier_state.h"
#include "runtime/memory.h"
#include "runtime/tuning.h"

typedef struct NearestStarts {
    const uint64_t *distances;
    const double *weights;
    uint32_t *starts; /* for each node */
    uint32_t *queued_levels;
} NearestStarts;

DEVICE_INLINE bool init_nearest_start(size_t i, uint32_t *start, const uint32_t *starts,
                                      NearestStarts nearest)
{
    *start = starts[i];
    return claim_depth(nearest.starts, starts[i], starts[i]);
}

DEVICE_INLINE uint32_t propagate_start(EdgeVisit visit, NearestStarts nearest)
{
    uint32_t start = load_relaxed(&nearest.starts[visit.from]);
    bool is_improved = double_to_bits(bits_to_double(nearest.distances[visit.from]) +
                                      nearest.weights[visit.edge]) == nearest.distances[visit.to] &&
                       start < load_relaxed(&nearest.starts[visit.to]) &&
                       start < atomic_min(&nearest.starts[visit.to], start);
    return is_improved ? enqueue_target_once(nearest.queued_levels, visit) : NO_NODE;
}

/* Propagates `batch_size` starts at a time. Returns false if that exceeds `work_budget`. */
static bool assign_nearest_starts(Csr graph, NearestStarts nearest, DistinctNodes starts, uint32_t batch_size,
                                  int64_t work_budget)
{
    fill_memory(nearest.starts, 0xFF, graph.row_count * sizeof(uint32_t));
    fill_memory(nearest.queued_levels, 0, graph.row_count * sizeof(uint32_t));
    Frontier frontier = create_frontier(graph.row_count);
    frontier.work_budget = work_budget;
    bool is_finished = true;
    for (uint32_t first = 0; first < starts.count && is_finished; first += batch_size) {
        frontier.count =
            FILTER(init_nearest_start, batch_size, frontier.nodes, starts.nodes + first, nearest);
        is_finished = TRAVERSE_ALL(false, propagate_start, &frontier, graph, nearest);
    }
    release_frontier(frontier);
    return is_finished;
}

static uint32_t *find_nearest_starts(Csr graph, const uint64_t *distances, DistinctNodes starts)
{
    NearestStarts nearest = {distances, graph.values, NEW(uint32_t, graph.row_count),
                             NEW(uint32_t, graph.row_count)};
    size_t graph_size = graph.row_count + graph.entry_count;
    int64_t work_budget = (int64_t)select_threshold(MAX_MEAN_VISITS * graph_size, graph_size / 2);
    /* With many ties a node changes many times. One start at a time, from the smallest, changes it once. */
    if (!assign_nearest_starts(graph, nearest, starts, starts.count, work_budget)) {
        request_cpu_fallback("CPU fallback: many starts are equally near to the same nodes");
        uint32_t *unused_values = NEW_ZEROED(uint32_t, starts.count);
        sort_ids(&starts.nodes, &unused_values, starts.count, count_id_bits(graph.row_count));
        assign_nearest_starts(graph, nearest, starts, 1, NO_WORK_BUDGET);
    }
    RELEASE(nearest.queued_levels);
    return nearest.starts;
}

DEVICE_INLINE bool is_reached_target(size_t node, uint32_t *member, const uint64_t *distances,
                                     const uint32_t *target_bits)
{
    *member = (uint32_t)node;
    return distances[node] != UNREACHED && (!target_bits || is_bit_set(target_bits, (uint32_t)node));
}

DEVICE_INLINE void write_nearest_row(size_t row, const uint32_t *nodes, const uint32_t *nearest_starts,
                                     const uint64_t *distances, uint32_t *row_starts, uint64_t *row_distances)
{
    row_starts[row] = nearest_starts[nodes[row]];
    row_distances[row] = distances[nodes[row]];
}

static void run_nearest_search(Job *job, SearchOptions options)
{
    Csr graph = *get_csr(job, get_path_properties(options.direction, false));
    begin_computing(job);
    find_isolated_keys(job, graph);
    DistinctNodes starts = list_distinct_nodes(job, TABLE_STARTS),
                  targets = list_distinct_nodes(job, TABLE_TARGETS);
    DistanceQuery query = {starts.nodes, starts.count, targets.nodes, targets.count, options.max_distance};
    const uint64_t *distances = find_distances(graph, query, false);
    *job->iteration_count = 1;
    const uint32_t *nearest_starts = find_nearest_starts(graph, distances, starts);

    uint32_t *nodes = NEW(uint32_t, graph.row_count);
    size_t row_count = job->result.row_count =
        FILTER(is_reached_target, graph.row_count, nodes, distances, targets.bits);
    uint32_t *row_starts = NEW(uint32_t, row_count);
    uint64_t *row_distances = NEW(uint64_t, row_count);
    LAUNCH(write_nearest_row, row_count, nodes, nearest_starts, distances, row_starts, row_distances);
    add_result_column(&job->result, ENCODING_UINT32, row_starts);
    add_result_column(&job->result, ENCODING_UINT32, nodes);
    add_result_column(&job->result, ENCODING_FLOAT64, row_distances);
}

static void run_distances(Job *job)
{
    SearchOptions options = *(const SearchOptions *)job->options;
    if (options.nearest)
        run_nearest_search(job, options);
    else
        run_pair_searches(job, false);
}

DEFINE_KERNEL(distances, run_distances, nullptr);
