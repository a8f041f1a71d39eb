/*
 * PageRank by power iteration, with one sparse product over the incoming edges per iteration. The graph is
 * directed, and may have self-loops. Weights must be finite and not negative; those of duplicate edges are
 * summed. With starts it is personalized: the walk restarts at those nodes instead of at any node. Each
 * group is a walk of its own, which stops when it has converged.
 */
#include "backend/algebra.h"
#include "backend/bits.h"
#include "backend/counting.h"
#include "backend/csr_matrix.h"
#include "backend/device.h"
#include "backend/sort.h"
#include "common/algorithms/pagerank_options.h"
#include "common/direction.h"
#include "common/result_format.h"
#include "common/schema.h"
#include "common/size_limits.h"
#include "dataset/csr_properties.h"
#include "dataset/edges.h"
#include "dataset/graph.h"
#include "dataset/job.h"
#include "dataset/operations.h"
#include "dataset/result.h"
#include "graph/starts.h"
#include "primitives/arrays.h"
#include "primitives/csr.h"
#include "runtime/memory.h"

static constexpr CsrProperties SUMMED_INCOMING_EDGES = {DIRECTION_IN, DUPLICATES_SUM, SELF_LOOPS_KEEP,
                                                        WEIGHTS_RELATIVE, false};

typedef struct PagerankState {
    double *ranks;
    double *contributions; /* each node's rank per unit of outgoing weight */
    double *incoming_sums;
    const double *degrees; /* sums of outgoing weights */
    DistinctNodes starts;  /* without bits, every node is a start */
    double damping;
} PagerankState;

DEVICE_INLINE void add_count(size_t i, const uint32_t *counts, double *totals)
{
    totals[i] += counts[i];
}

/* Counted in slices, none of which can overflow 32 bits. */
static double *count_out_degrees(Edges edges)
{
    double *degrees = NEW_ZEROED(double, edges.node_count);
    for (size_t first = 0; first < edges.count; first += UINT32_MAX) {
        uint32_t *counts = NEW_ZEROED(uint32_t, edges.node_count);
        count_occurrences(edges.sources + first, MIN(edges.count - first, UINT32_MAX), counts);
        LAUNCH(add_count, edges.node_count, counts, degrees);
        RELEASE(counts);
    }
    return degrees;
}

DEVICE_INLINE void add_outgoing_weight(size_t entry, Csr incoming, double *weight_sums)
{
    atomic_add_double(&weight_sums[incoming.targets[entry]], incoming.values[entry]);
}

static double *sum_outgoing_weights(Csr incoming)
{
    double *weight_sums = NEW_ZEROED(double, incoming.column_count);
    LAUNCH(add_outgoing_weight, incoming.entry_count, incoming, weight_sums);
    return weight_sums;
}

/* `rank` if the node is a start. */
DEVICE_INLINE double get_restart_rank(size_t node, PagerankState state, double rank)
{
    return !state.starts.bits || is_bit_set(state.starts.bits, (uint32_t)node) ? rank : 0;
}

DEVICE_INLINE void init_rank(size_t node, PagerankState state, double start_share)
{
    state.ranks[node] = get_restart_rank(node, state, start_share);
}

/* Returns the rank of a dangling node, which restarts, and 0 for any other. */
DEVICE_INLINE double compute_contribution(size_t node, PagerankState state)
{
    double degree = state.degrees[node];
    state.contributions[node] = degree > 0 ? state.ranks[node] / degree : 0;
    return degree > 0 ? 0 : state.ranks[node];
}

DEVICE_INLINE double update_rank(size_t node, PagerankState state, double dangling_rank, double start_share)
{
    double previous_rank = state.ranks[node], damping = state.damping;
    state.ranks[node] = get_restart_rank(node, state, (1 - damping + damping * dangling_rank) * start_share) +
                        damping * state.incoming_sums[node];
    return fabs(state.ranks[node] - previous_rank);
}

/* The nodes sorted by group, and each group's sums of one iteration. */
typedef struct GroupWalks {
    size_t node_count;
    uint32_t *nodes, *groups;
    uint32_t *sizes;
    double *dangling_ranks, *changes;
    uint8_t *has_converged;
} GroupWalks;

/* A step adds to a group's sum once for this many nodes, so that a large group causes little contention. */
static constexpr size_t NODES_PER_STEP = BACKEND_MEMORY_SPACE == MEMORY_GPU ? 8 : 256;

DEVICE_INLINE void init_group_rank(size_t i, PagerankState state, GroupWalks walks)
{
    init_rank(walks.nodes[i], state, 1.0 / walks.sizes[walks.groups[i]]);
}

DEVICE_INLINE void advance_groups(size_t step, PagerankState state, GroupWalks walks, bool updates_ranks)
{
    for (size_t i = step * NODES_PER_STEP, end = MIN(i + NODES_PER_STEP, walks.node_count); i < end;) {
        uint32_t group = walks.groups[i];
        bool is_active = !walks.has_converged[group];
        double sum = 0, start_share = 1.0 / walks.sizes[group];
        double dangling_rank = updates_ranks ? walks.dangling_ranks[group] : 0;
        for (; i < end && walks.groups[i] == group; i++)
            if (is_active)
                sum += updates_ranks ? update_rank(walks.nodes[i], state, dangling_rank, start_share)
                                     : compute_contribution(walks.nodes[i], state);
        if (sum != 0)
            atomic_add_double(updates_ranks ? &walks.changes[group] : &walks.dangling_ranks[group], sum);
    }
}

/* Returns 1 if the group needs another iteration. */
DEVICE_INLINE uint64_t finish_group_iteration(size_t group, GroupWalks walks, double tolerance)
{
    walks.has_converged[group] |= walks.changes[group] < tolerance;
    walks.changes[group] = walks.dangling_ranks[group] = 0;
    return !walks.has_converged[group];
}

DEVICE_INLINE void copy_convergence(size_t i, GroupWalks walks, uint8_t *has_converged)
{
    has_converged[walks.nodes[i]] = walks.has_converged[walks.groups[i]];
}

/* Returns whether each node's group has converged. `has_converged` tells whether all have. */
static uint8_t *iterate_groups(Job *job, Csr *incoming, PagerankState state, double tolerance,
                               uint64_t max_iterations, bool *has_converged)
{
    uint32_t group_count = get_id_count(job, SPACE_GROUPS);
    size_t node_count = incoming->row_count, step_count = (node_count + NODES_PER_STEP - 1) / NODES_PER_STEP;
    GroupWalks walks = {node_count,
                        create_identity(node_count),
                        NEW_COPY(uint32_t, job->dataset->node_groups, node_count),
                        NEW_ZEROED(uint32_t, group_count),
                        NEW_ZEROED(double, group_count),
                        NEW_ZEROED(double, group_count),
                        NEW_ZEROED(uint8_t, group_count)};
    sort_ids(&walks.groups, &walks.nodes, node_count, count_id_bits(group_count));
    count_occurrences(walks.groups, node_count, walks.sizes);
    LAUNCH(init_group_rank, node_count, state, walks);
    for (; *job->iteration_count < max_iterations && !*has_converged; ++*job->iteration_count) {
        LAUNCH_HEAVY(advance_groups, step_count, state, walks, false);
        multiply_sparse_vector(incoming, state.contributions, state.incoming_sums);
        LAUNCH_HEAVY(advance_groups, step_count, state, walks, true);
        *has_converged = REDUCE_SUM(finish_group_iteration, group_count, walks, tolerance) == 0;
    }
    uint8_t *flags = NEW(uint8_t, node_count);
    LAUNCH(copy_convergence, node_count, walks, flags);
    return flags;
}

/* The same for one graph. */
static uint8_t *iterate_graph(Job *job, Csr *incoming, PagerankState state, double tolerance,
                              uint64_t max_iterations, bool *has_converged)
{
    size_t node_count = incoming->row_count;
    double start_share = 1.0 / (double)(state.starts.bits ? state.starts.count : node_count);
    LAUNCH(init_rank, node_count, state, start_share);
    for (; *job->iteration_count < max_iterations && !*has_converged; ++*job->iteration_count) {
        double dangling_rank = REDUCE_SUM(compute_contribution, node_count, state);
        multiply_sparse_vector(incoming, state.contributions, state.incoming_sums);
        *has_converged = REDUCE_SUM(update_rank, node_count, state, dangling_rank, start_share) < tolerance;
    }
    return NEW_FILLED(uint8_t, node_count, *has_converged);
}

/*
 * The change shrinks by the damping factor in each iteration, so only rounding can keep it above the
 * tolerance for longer than this. With a damping of 1 there is no bound: a periodic graph never converges.
 */
static uint64_t compute_iteration_limit(PagerankOptions options)
{
    if (options.damping >= 1)
        return 10000;
    return 16 +
           (uint64_t)(log(fmax(fmin(options.tolerance, 1), 1e-17) / 2) / log(fmax(options.damping, 0.1)));
}

static void run_pagerank(Job *job)
{
    Edges edges = get_edges(job);
    PagerankOptions options = *(const PagerankOptions *)job->options;
    size_t node_count = edges.node_count;
    Csr *incoming = get_csr(job, SUMMED_INCOMING_EDGES);
    begin_computing(job);

    find_isolated_keys(job, *incoming);
    DistinctNodes starts = list_distinct_nodes(job, TABLE_STARTS);
    PagerankState state = {NEW(double, node_count),
                           NEW(double, node_count),
                           NEW(double, node_count),
                           edges.weights ? sum_outgoing_weights(*incoming) : count_out_degrees(edges),
                           starts,
                           options.damping};
    uint64_t max_iterations = options.max_iterations == UNLIMITED ? compute_iteration_limit(options)
                                                                  : (uint64_t)options.max_iterations;
    bool has_converged = false;
    *job->iteration_count = 0;
    uint8_t *convergence_flags = (job->dataset->node_groups ? iterate_groups : iterate_graph)(
        job, incoming, state, options.tolerance, max_iterations, &has_converged);
    job->result.findings[FINDING_NOT_CONVERGED].count =
        !has_converged && node_count > 0 && options.tolerance > 0;
    job->result.row_count = node_count;
    add_result_column(&job->result, ENCODING_ROW_INDEX, nullptr);
    add_result_column(&job->result, ENCODING_FLOAT64, state.ranks);
    add_result_column(&job->result, ENCODING_BOOL, convergence_flags);
}

DEFINE_KERNEL(pagerank, run_pagerank, nullptr);
DEFINE_KERNEL(personalized_pagerank, run_pagerank, nullptr);
