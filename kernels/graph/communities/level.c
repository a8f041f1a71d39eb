#include "graph/communities/level.h"

#include "backend/bits.h"
#include "backend/team.h"
#include "common/error_code.h"
#include "primitives/arrays.h"
#include "primitives/csr.h"
#include "primitives/row_schedule.h"
#include "runtime/error.h"
#include "runtime/memory.h"

#include <float.h>

/* The total strength is at most about 2^TOTAL_BITS, so differences of sums fit an int64_t. */
static constexpr int TOTAL_BITS = 60;

/* Replaces -0.0, whose bits would order above every weight, and values that no integer could represent. */
DEVICE_INLINE double clamp_weight(double weight)
{
    return weight > 0 ? MIN(weight, DBL_MAX) : 0;
}

DEVICE_INLINE uint64_t encode_weight(size_t entry, const double *weights)
{
    return double_to_bits(clamp_weight(weights[entry]));
}

/* Rounds weights[entry] * 2^exponent up, so that a positive weight stays positive. */
DEVICE_INLINE uint64_t quantize_weight(size_t entry, const double *weights, int exponent)
{
    double weight = clamp_weight(weights[entry]);
    return weight > 0 ? (uint64_t)fmax(ceil(ldexp(weight, exponent)), 1.0) : 0;
}

DEVICE_INLINE void store_quantized_weight(size_t entry, const double *weights, int exponent,
                                          uint64_t *quantized_weights)
{
    quantized_weights[entry] = quantize_weight(entry, weights, exponent);
}

/* The scale follows from an integer estimate of the total, since a floating-point sum depends on its order.
 */
static uint64_t *quantize_weights(Csr graph)
{
    int max_exponent;
    frexp(bits_to_double(REDUCE_MAX(encode_weight, graph.entry_count, graph.values)), &max_exponent);
    int exponent = 31 - max_exponent;
    uint64_t estimated_total = REDUCE_SUM(quantize_weight, graph.entry_count, graph.values, exponent);
    exponent += TOTAL_BITS - (64 - __builtin_clzll(estimated_total | 1));
    uint64_t *weights = NEW(uint64_t, graph.entry_count);
    LAUNCH(store_quantized_weight, graph.entry_count, graph.values, exponent, weights);
    return weights;
}

DEVICE_INLINE void add_row_weight(size_t i, Team team, RowBatch batch, Level level)
{
    RowTask task = get_row_task(batch, i);
    uint64_t first_entry = level.offsets[task.row] + task.first, sum = 0;
    for (uint32_t k = team.lane; k < task.length; k += team.size)
        sum += level.weights[first_entry + k];
    sum = sum_over_team(team, sum);
    if (team.lane == 0)
        atomic_add(&level.strengths[task.row], sum);
}

DEVICE_INLINE uint64_t load_weight(size_t i, const uint64_t *weights)
{
    return weights[i];
}

uint64_t sum_weights(const uint64_t *weights, size_t count)
{
    return REDUCE_SUM(load_weight, count, weights);
}

DEVICE_INLINE void init_length(size_t node, Csr graph, Level level)
{
    level.lengths[node] = (uint32_t)get_degree(graph, node);
    level.strengths[node] = level.weights ? 0 : get_degree(graph, node);
}

Level create_input_level(Csr graph)
{
    if (graph.entry_count > UINT32_MAX)
        raise_error(ERROR_LIMIT_EXCEEDED, "the graph has %zu edges, and the limit for communities is %u",
                    graph.entry_count / 2, UINT32_MAX / 2);
    Level level = {graph.row_count,
                   graph.entry_count,
                   graph.offsets,
                   NEW(uint32_t, graph.row_count),
                   graph.targets,
                   graph.values ? quantize_weights(graph) : nullptr,
                   NEW(uint64_t, graph.row_count),
                   0,
                   0};
    LAUNCH(init_length, graph.row_count, graph, level);
    if (graph.values) {
        RowSchedule schedule = schedule_long_rows(level.lengths, level.node_count, 1, SINGLE_GROUP);
        LAUNCH_TIERS(add_row_weight, &schedule, 0, TIER_COUNT, 0, level);
        release_row_schedule(&schedule);
    }
    level.total_strength = level.cut_weight = sum_weights(level.strengths, level.node_count);
    return level;
}

void release_level(Level level)
{
    RELEASE(level.offsets, level.lengths, level.targets, level.weights, level.strengths);
}

Partition create_singletons(Level level)
{
    Partition partition = {create_identity(level.node_count),
                           NEW_COPY(uint64_t, level.strengths, level.node_count)};
    return partition;
}

DEVICE_INLINE void update_min_node(size_t node, const uint32_t *labels, uint32_t *min_nodes)
{
    if (node < load_relaxed(&min_nodes[labels[node]]))
        atomic_min(&min_nodes[labels[node]], (uint32_t)node);
}

DEVICE_INLINE void renumber_label(size_t node, const uint32_t *min_nodes, const uint64_t *old_totals,
                                  Partition partition)
{
    uint32_t old_label = partition.labels[node];
    partition.labels[node] = min_nodes[old_label];
    partition.totals[node] = min_nodes[old_label] == node ? old_totals[old_label] : 0;
}

Partition renumber_partition(uint32_t *labels, uint32_t node_count, const uint64_t *totals,
                             uint32_t label_count)
{
    Partition partition = {labels, NEW(uint64_t, node_count)};
    uint32_t *min_nodes = NEW_FILLED(uint32_t, label_count, 0xFF);
    LAUNCH(update_min_node, node_count, labels, min_nodes);
    LAUNCH(renumber_label, node_count, min_nodes, totals, partition);
    RELEASE(min_nodes);
    return partition;
}

void release_partition(Partition partition)
{
    RELEASE(partition.labels, partition.totals);
}

DEVICE_INLINE uint64_t compute_squared_share(size_t i, const uint64_t *totals, double total_strength)
{
    double share = (double)totals[i] / total_strength;
    return (uint64_t)(share * share * 0x1p63);
}

double sum_squared_shares(const uint64_t *totals, Level level)
{
    double total_strength = (double)level.total_strength;
    return (double)REDUCE_SUM(compute_squared_share, level.node_count, totals, total_strength) * 0x1p-63;
}

double compute_modularity(Level level, double resolution)
{
    double internal_share = (double)(level.total_strength - level.cut_weight) / (double)level.total_strength;
    return fma(-resolution, sum_squared_shares(level.strengths, level), internal_share);
}
