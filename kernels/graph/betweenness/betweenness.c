/*
 * Betweenness: the sum of each node's dependencies over all sources (Brandes, 2001), or over a sample of them
 * (Brandes and Pich, 2007). Requires a graph without self-loops, and with the shortest of any parallel edges.
 */
#include "backend/bit_mixing.h"
#include "backend/bits.h"
#include "backend/csr_matrix.h"
#include "backend/device.h"
#include "backend/sort.h"
#include "common/algorithms/betweenness_options.h"
#include "common/direction.h"
#include "common/error_code.h"
#include "common/result_format.h"
#include "common/schema.h"
#include "dataset/csr_properties.h"
#include "dataset/dataset.h"
#include "dataset/edges.h"
#include "dataset/graph.h"
#include "dataset/job.h"
#include "dataset/key_list.h"
#include "dataset/operations.h"
#include "dataset/reorder.h"
#include "dataset/result.h"
#include "graph/betweenness/batched_search.h"
#include "graph/betweenness/serial_search_host.h"
#include "primitives/arrays.h"
#include "runtime/error.h"
#include "runtime/memory.h"
#include "runtime/tuning.h"

#include <float.h>

/* Reordering costs about two searches, and saves most cache misses of a sparse graph such as a road network.
 */
static constexpr uint32_t MIN_REORDER_SOURCE_COUNT = 8;
static constexpr size_t MAX_REORDER_DEGREE = 5;

/* Without keys, the hash is that of the node's rank. The sort is stable, so the rank also breaks ties. */
DEVICE_INLINE void hash_node(size_t node, KeyList keys, uint32_t *hashes)
{
    uint64_t hash = 0x9E3779B97F4A7C15ULL;
    if (keys.count == 0)
        hash = mix_word_bits(hash + node);
    for (uint32_t w = 0; keys.count > 0 && w < get_key(keys, node).length; w++)
        hash = mix_word_bits(hash ^ get_key(keys, node).words[w]);
    hashes[node] = (uint32_t)(hash >> 32);
}

/* Equal keys that only the extension can compare have no one representation to hash. */
static uint32_t *order_nodes_by_hash(const KeySpace *space)
{
    KeyList keys = space->keys;
    if (needs_ranks(space))
        keys.count = 0;
    uint32_t *hashes = NEW(uint32_t, space->id_count), *nodes = create_identity(space->id_count);
    LAUNCH(hash_node, space->id_count, keys, hashes);
    sort_ids(&hashes, &nodes, space->id_count, 32);
    RELEASE(hashes);
    return nodes;
}

/* Complemented, so that the largest result is the smallest source of such an edge. */
DEVICE_INLINE uint64_t encode_zero_length_source(size_t e, Edges edges)
{
    return edges.weights[e] > 0 || edges.sources[e] == edges.targets[e] ? 0 : ~(uint64_t)edges.sources[e];
}

DEVICE_INLINE uint64_t read_finite_length(size_t e, const double *lengths)
{
    return isinf(lengths[e]) ? 0 : double_to_bits(lengths[e]);
}

DEVICE_INLINE uint64_t is_other_length(size_t e, const double *lengths, double length)
{
    return lengths[e] != length;
}

/* Equal lengths give the same shortest paths as none. */
static bool has_different_lengths(Csr graph)
{
    double max_length = bits_to_double(REDUCE_MAX(read_finite_length, graph.entry_count, graph.values));
    uint64_t other_count = REDUCE_SUM(is_other_length, graph.entry_count, graph.values, max_length);
    if (other_count == 0)
        return false;
    if (max_length > DBL_MAX / graph.row_count)
        raise_error(ERROR_OVERFLOW,
                    "an edge has the length %g, but with %u nodes a finite one must be at most %g",
                    max_length, graph.row_count, DBL_MAX / graph.row_count);
    return true;
}

static double *sum_dependencies(Csr graph, bool is_symmetric, const uint32_t *sources, uint32_t source_count,
                                uint64_t *finished_count)
{
    if (!graph.values && (BACKEND_MEMORY_SPACE == MEMORY_GPU || debug_kernels)) {
        double *dependencies = sum_dependencies_in_batches(graph, sources, source_count, finished_count);
        if (dependencies)
            return dependencies;
    }
    request_cpu_fallback(graph.values
                             ? "CPU fallback: betweenness with lengths runs on CPU threads"
                             : "CPU fallback: the searches have small levels or extreme path counts");
    return sum_dependencies_by_source(graph, is_symmetric, sources, source_count, finished_count);
}

DEVICE_INLINE void scale_value(size_t node, double *values, double factor)
{
    values[node] *= factor;
}

/* Returns the sampled nodes first. */
static uint32_t *list_sources(const Job *job, uint32_t source_count)
{
    Edges edges = get_edges(job);
    if (source_count == edges.node_count)
        return create_identity(source_count);
    uint32_t *sources = order_nodes_by_hash(&job->dataset->spaces[SPACE_NODES]);
    if (edges.key_ranks) {
        uint32_t *new_ids = create_inverse(edges.key_ranks, edges.node_count);
        relabel_ids(sources, source_count, new_ids);
        RELEASE(new_ids);
    }
    return sources;
}

static double *compute_betweenness(Job *job, CsrProperties properties, int32_t samples)
{
    Csr graph = *get_csr(job, properties);
    begin_computing(job);
    if (graph.row_count == 0)
        return NEW(double, 0);
    /* UNLIMITED converts to the largest count. */
    uint32_t node_count = graph.row_count, source_count = MIN((uint32_t)samples, node_count);
    /* With lengths the ids order nodes of equal distance, which could alter the result. */
    bool has_lengths = graph.values && has_different_lengths(graph);
    if (!has_lengths && source_count >= MIN_REORDER_SOURCE_COUNT &&
        graph.entry_count < MAX_REORDER_DEGREE * node_count && should_reorder_nodes(get_edges(job))) {
        reorder_nodes(job, graph);
        graph = *get_csr(job, properties);
    }
    if (!has_lengths)
        graph.values = nullptr;

    uint32_t *sources = list_sources(job, source_count);
    bool is_symmetric = properties.direction == DIRECTION_BOTH;
    double *betweenness = sum_dependencies(graph, is_symmetric, sources, source_count, job->iteration_count);
    LAUNCH(scale_value, node_count, betweenness, (is_symmetric ? 0.5 : 1) * node_count / source_count);
    RELEASE(sources);
    return betweenness;
}

static void run_betweenness(Job *job)
{
    BetweennessOptions options = *(const BetweennessOptions *)job->options;
    Edges edges = get_edges(job);
    uint64_t zero_length_code = edges.weights ? REDUCE_MAX(encode_zero_length_source, edges.count, edges) : 0;
    if (zero_length_code != 0) {
        job->result.data_error = ERROR_ZERO_LENGTH;
        job->result.error_key_id = (uint32_t)~zero_length_code;
        return;
    }
    CsrProperties properties = {options.direction, edges.weights ? DUPLICATES_MIN : DUPLICATES_DROP,
                                SELF_LOOPS_DROP, edges.weights ? WEIGHTS_INPUT : WEIGHTS_NONE, false};
    double *betweenness = compute_betweenness(job, properties, options.samples);
    job->result.row_count = edges.node_count;
    add_result_column(&job->result, job->graph.key_ranks ? ENCODING_UINT32 : ENCODING_ROW_INDEX,
                      job->graph.key_ranks);
    add_result_column(&job->result, ENCODING_FLOAT64, betweenness);
}

DEFINE_KERNEL(betweenness, run_betweenness, nullptr);
