/*
 * Communities of high modularity, by the Leiden algorithm (Traag, Waltman and van Eck, 2019): nodes move
 * between communities, each community is refined into connected subcommunities, and those are the next
 * level's nodes. The result is the last level's nodes, so every community is connected.
 *
 * The graph is undirected, and may have duplicate edges and self-loops. Weights must be finite and not
 * negative.
 */
#include "backend/csr_matrix.h"
#include "backend/device.h"
#include "common/algorithms/communities_options.h"
#include "common/direction.h"
#include "common/result_format.h"
#include "dataset/csr_properties.h"
#include "dataset/graph.h"
#include "dataset/job.h"
#include "dataset/operations.h"
#include "dataset/result.h"
#include "graph/communities/aggregate.h"
#include "graph/communities/level.h"
#include "graph/communities/moves.h"
#include "graph/components.h"
#include "primitives/arrays.h"
#include "primitives/csr.h"
#include "runtime/memory.h"
#include "runtime/tuning.h"

#define MAX_LEVELS 128

/* A level that merges no node is repeated with other hashes, up to this many times. */
static constexpr int MAX_RETRIES = 8;

static constexpr size_t MAX_SMALL_ENTRY_COUNT = 1 << 22;
static constexpr double MIN_TOLERANCE = 1e-4;

/* Smaller graphs get more effort. It depends on the graph alone, and never on the device. */
typedef struct Effort {
    size_t max_entry_count;
    uint32_t group_count;
    double tolerance; /* of the input level; it halves with each level */
    int pass_count;
} Effort;

static constexpr Effort EFFORTS[] = {
    {1 << 13, 16, MIN_TOLERANCE, 4}, {MAX_SMALL_ENTRY_COUNT, 8, 0.03, 3}, {SIZE_MAX, 8, 0.1, 1}};

/* Below this, many of the first pass's merges follow noise, and a second pass gains several percent. */
static constexpr double WEAK_MODULARITY = 0.25;
static constexpr double WEAK_TOLERANCE = 0.02;

/* A pass at twice the resolution with less than this has found only noise, and is a worse start than none. */
static constexpr double MIN_FIRST_PASS_MODULARITY = 0.1;

typedef struct Clustering {
    Partition partition; /* of the input level, labeled by smallest members */
    double modularity;
} Clustering;

/*
 * Whether further levels would each merge a few nodes at full cost: in a large graph with many weak links
 * between its communities, and in a nearly complete one.
 */
static bool has_stagnated(Level fine, Level coarse, double resolution)
{
    if (resolution == 0 || coarse.node_count < fine.node_count - fine.node_count / 4 ||
        coarse.entry_capacity < fine.entry_capacity - fine.entry_capacity / 4)
        return false;
    double modularity = compute_modularity(coarse, resolution);
    return modularity - compute_modularity(fine, resolution) < 1e-4 * fmax(fabs(modularity), 0.1) &&
           (coarse.entry_capacity > MAX_SMALL_ENTRY_COUNT || fabs(modularity) < 0.01);
}

/* One pass through the hierarchy. Takes ownership of `communities`, the partition to start from. */
static Clustering run_leiden_pass(Level input, Partition communities, LeidenContext *context)
{
    uint32_t *coarse_nodes[MAX_LEVELS], node_counts[MAX_LEVELS];
    int depth = 0;
    Level level = input;
    bool is_stagnant = false;
    for (int retry_count = 0; depth < MAX_LEVELS && retry_count <= MAX_RETRIES && !is_stagnant;) {
        bool has_proposals = move_nodes(level, communities, context);
        Partition subcommunities = create_singletons(level);
        Refinement refinement = refine_communities(level, communities.labels, subcommunities, context);
        /* The input level is always aggregated, which removes its self-loops. */
        if (refinement.merge_count == 0 && depth > 0) {
            release_partition(subcommunities);
            if (!has_proposals && refinement.proposal_count == 0)
                break;
            retry_count++;
            continue;
        }
        Level coarse = aggregate_level(level, subcommunities, &communities);
        RELEASE(subcommunities.totals);
        if (depth > 0) {
            is_stagnant = has_stagnated(level, coarse, context->resolution);
            release_level(level);
        }
        coarse_nodes[depth] = subcommunities.labels;
        node_counts[depth++] = level.node_count;
        level = coarse;
        retry_count = 0;
        context->tolerance = fmax(context->tolerance / 2, MIN_TOLERANCE);
    }
    release_partition(communities);

    uint32_t *labels = create_identity(level.node_count);
    for (int d = depth - 1; d >= 0; d--) {
        relabel_ids(coarse_nodes[d], node_counts[d], labels);
        RELEASE(labels);
        labels = coarse_nodes[d];
    }
    Clustering result = {renumber_partition(labels, input.node_count, level.strengths, level.node_count),
                         compute_modularity(level, context->resolution)};
    release_level(level);
    return result;
}

/* A pass at resolution 0 merges every weak component, whatever it starts from. */
static Clustering merge_components(Level input, Partition communities, LeidenContext *context)
{
    double resolution = context->resolution;
    context->resolution = 0;
    Clustering result = run_leiden_pass(input, communities, context);
    result.modularity = fma(-resolution, sum_squared_shares(result.partition.totals, input), 1);
    return result;
}

/* Each pass starts from the previous one's result. */
static Clustering find_communities(Level input, double resolution, uint64_t *sweep_count)
{
    *sweep_count = 0;
    Clustering result = {create_singletons(input), 0};
    if (input.total_strength == 0)
        return result;
    const Effort *effort = EFFORTS;
    while (input.entry_capacity > effort->max_entry_count)
        effort++;
    LeidenContext context = {2 * resolution, effort->group_count, effort->tolerance, 0, sweep_count};
    int pass = 0;
    /* Twice the resolution in the first pass postpones the merges that later ones could not undo. */
    if (effort->pass_count > 1) {
        result = run_leiden_pass(input, result.partition, &context);
        if (result.modularity >= MIN_FIRST_PASS_MODULARITY) {
            pass++;
        } else {
            release_partition(result.partition);
            result.partition = create_singletons(input);
        }
    }
    context.resolution = resolution;
    for (; pass < effort->pass_count || (pass == 1 && result.modularity < WEAK_MODULARITY); pass++) {
        context.tolerance = pass < effort->pass_count ? effort->tolerance : WEAK_TOLERANCE;
        result = run_leiden_pass(input, result.partition, &context);
        /* One community would have the modularity 1 - resolution. Moves approach that slowly in a clique. */
        if (resolution > 0 && result.modularity < 1 - resolution + 1e-12)
            return merge_components(input, result.partition, &context);
    }
    return result;
}

/* A call has thousands of launches, whatever the size of the graph. */
static constexpr size_t MIN_GPU_EDGE_COUNT = 32768;

static void run_communities(Job *job)
{
    /* Summing duplicates here would round, in an order that depends on the rows. */
    CsrProperties properties = {DIRECTION_BOTH, DUPLICATES_KEEP, SELF_LOOPS_KEEP,
                                get_edges(job).weights ? WEIGHTS_INPUT : WEIGHTS_NONE, false};
    if (get_edges(job).count < select_threshold(MIN_GPU_EDGE_COUNT, 0))
        request_cpu_fallback("CPU fallback: communities of fewer than 32768 edges are faster on the CPU");
    Csr graph = *get_csr(job, properties);
    begin_computing(job);

    Level input = create_input_level(graph);
    Clustering clustering =
        find_communities(input, ((const CommunitiesOptions *)job->options)->resolution, job->iteration_count);
    RELEASE(input.lengths, input.weights, input.strengths, clustering.partition.totals);
    add_component_columns(job, clustering.partition.labels, NEW(uint32_t, graph.row_count));
    add_result_column(&job->result, ENCODING_FLOAT64, create_doubles(graph.row_count, clustering.modularity));
}

DEFINE_KERNEL(communities, run_communities, nullptr);
