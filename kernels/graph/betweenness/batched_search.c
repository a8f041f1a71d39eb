/*
 * Up to 32 breadth-first searches share one traversal, with a bit for each in a node's masks, as in MS-BFS
 * (Then and others, 2014). A small graph is replicated, so that a batch has the sources of several such
 * traversals and each level has enough work. The graph is directed, without duplicate edges or self-loops.
 */
#include "graph/betweenness/batched_search.h"

#include "backend/device.h"
#include "common/size_limits.h"
#include "graph/betweenness/path_count.h"
#include "primitives/arrays.h"
#include "primitives/csr.h"
#include "primitives/frontier.h"
#include "primitives/frontier_state.h"
#include "runtime/memory.h"
#include "runtime/tuning.h"

static constexpr uint32_t MAX_SLOT_COUNT = 32;
static constexpr size_t MAX_PAIR_COUNT = (size_t)1 << 29; /* of a node and a slot; each takes 28 bytes */
static constexpr size_t MAX_REPLICATED_NODES = (size_t)1 << 22;
static constexpr size_t MAX_REPLICATED_ENTRIES = (size_t)1 << 26;

/* A CPU thread visits at least this many edges in the time that the GPU needs to launch a level. */
static constexpr uint64_t MIN_LEVEL_WORK = 2048;
static constexpr size_t CLEARED_PAIRS_PER_LEVEL = (size_t)1 << 23; /* in the same time */

/* Distinguishes the exponent 0 from one that no term has set. */
static constexpr uint32_t EXPONENT_IS_SET = 1;

/* Bit s is for the search in slot s. */
typedef struct __attribute__((aligned(16))) NodeMasks {
    uint32_t reached; /* at the current level or before it */
    uint32_t current, next;
} NodeMasks;

/* The arrays of doubles and the exponents have an element for each node and slot. */
typedef struct Batch {
    Csr graph; /* with its replicas */
    uint32_t original_node_count, slot_count;
    NodeMasks *masks;
    double *values; /* as in path_count.h */
    double *successor_sums;
    uint32_t *exponents;
    bool has_exponents; /* if not, all are 0 and are not read */
    uint32_t *flags;    /* a BatchFlag */
    double *dependencies;
} Batch;

typedef enum BatchFlag {
    FLAG_NONE,
    FLAG_HAS_EXPONENTS,
    FLAG_OVERFLOW
} BatchFlag;

/* The nodes of every level, with the searches that reach them there. */
typedef struct LevelLog {
    uint32_t *nodes, *masks;
    uint32_t level_count;
    uint64_t *offsets; /* in host memory */
} LevelLog;

typedef struct WorkStatistics {
    uint64_t level_count, edge_visit_count;
} WorkStatistics;

DEVICE_INLINE void replicate_offset(size_t node, Csr graph, uint64_t *offsets)
{
    offsets[node] = node / graph.row_count * graph.entry_count + graph.offsets[node % graph.row_count];
}

DEVICE_INLINE void replicate_target(size_t e, Csr graph, uint32_t *targets)
{
    targets[e] = (uint32_t)(e / graph.entry_count) * graph.row_count + graph.targets[e % graph.entry_count];
}

static Csr replicate_graph(Csr graph, uint32_t replica_count)
{
    Csr replicas = {};
    replicas.row_count = replicas.column_count = graph.row_count * replica_count;
    replicas.entry_count = graph.entry_count * replica_count;
    replicas.offsets = NEW(uint64_t, (size_t)replicas.row_count + 1);
    replicas.targets = NEW(uint32_t, replicas.entry_count);
    LAUNCH(replicate_offset, (size_t)replicas.row_count + 1, graph, replicas.offsets);
    LAUNCH(replicate_target, replicas.entry_count, graph, replicas.targets);
    return replicas;
}

DEVICE_INLINE size_t get_pair_index(Batch batch, uint32_t node, uint32_t slot_mask)
{
    return (size_t)node * batch.slot_count + find_lowest_bit(slot_mask);
}

DEVICE_INLINE int32_t get_exponent(Batch batch, size_t pair)
{
    return batch.has_exponents ? (int32_t)(batch.exponents[pair] & ~EXPONENT_IS_SET) : 0;
}

DEVICE_INLINE void init_source(size_t i, const uint32_t *sources, Batch batch, uint32_t *nodes)
{
    nodes[i] = (uint32_t)(i / batch.slot_count) * batch.original_node_count + sources[i];
    batch.masks[nodes[i]].next = 1U << i % batch.slot_count;
    batch.values[get_pair_index(batch, nodes[i], batch.masks[nodes[i]].next)] = 1;
}

/* The searches in which the edge is on a shortest path. */
DEVICE_INLINE uint32_t get_edge_mask(EdgeVisit visit, Batch batch)
{
    return batch.masks[visit.from].current & ~batch.masks[visit.to].reached;
}

/* A sum has the exponent of the first term that arrives. */
DEVICE_INLINE uint32_t add_path_counts(EdgeVisit visit, Batch batch)
{
    uint32_t mask = get_edge_mask(visit, batch), *next = &batch.masks[visit.to].next;
    for (uint32_t slots = mask; slots; slots &= slots - 1) {
        size_t from = get_pair_index(batch, visit.from, slots), to = get_pair_index(batch, visit.to, slots);
        double value = batch.values[from];
        if (batch.has_exponents) {
            uint32_t exponent = batch.exponents[from] | EXPONENT_IS_SET;
            uint32_t sum_exponent = atomic_compare_swap(&batch.exponents[to], 0U, exponent);
            value = scale_by_power_of_two(value, sum_exponent ? (int32_t)(exponent - sum_exponent) : 0);
        }
        atomic_add_double(&batch.values[to], value);
    }
    return mask && mask & ~load_relaxed(next) && atomic_or(next, mask) == 0 ? visit.to : NO_NODE;
}

/* Moves the node into the current level, and returns its number of node and edge visits. */
DEVICE_INLINE uint64_t finish_path_counts(size_t i, const uint32_t *nodes, uint32_t *logged_masks,
                                          Batch batch)
{
    uint32_t node = nodes[i], mask = logged_masks[i] = batch.masks[node].next;
    NodeMasks masks = {batch.masks[node].reached | mask, mask, 0};
    batch.masks[node] = masks;
    for (uint32_t slots = mask; slots; slots &= slots - 1) {
        size_t pair = get_pair_index(batch, node, slots);
        if (batch.values[pair] < MAX_COUNT_VALUE)
            continue;
        BatchFlag flag = isinf(batch.values[pair]) ? FLAG_OVERFLOW : FLAG_HAS_EXPONENTS;
        if (load_relaxed(batch.flags) < (uint32_t)flag)
            atomic_max(batch.flags, (uint32_t)flag);
        int32_t exponent = get_exponent(batch, pair);
        if (flag != FLAG_OVERFLOW)
            normalize_count(&batch.values[pair], &exponent);
        batch.exponents[pair] = (uint32_t)exponent;
    }
    return count_bits(mask) * (1 + get_degree(batch.graph, node));
}

static Frontier get_level_frontier(LevelLog log, uint32_t level)
{
    Frontier frontier = {log.nodes + log.offsets[level],
                         log.nodes + log.offsets[log.level_count],
                         log.offsets[level + 1] - log.offsets[level],
                         level,
                         0,
                         NO_WORK_BUDGET};
    return frontier;
}

/* The threshold is applied once the levels have cost about as much as moving the graph to the host. */
static bool are_levels_too_small(WorkStatistics statistics, size_t entry_count)
{
    return BACKEND_MEMORY_SPACE == MEMORY_GPU && !debug_kernels &&
           statistics.level_count > 256 + entry_count / 16384 &&
           statistics.edge_visit_count / statistics.level_count < MIN_LEVEL_WORK * cpu_thread_count;
}

/* The log starts with `source_count` nodes. Returns false if the caller must abandon the batches. */
static bool count_paths(Batch *batch, LevelLog *log, size_t source_count, WorkStatistics *statistics)
{
    log->level_count = 0;
    log->offsets[0] = 0;
    for (size_t count = source_count; count > 0; statistics->level_count++) {
        size_t first = log->offsets[log->level_count], end = first + count;
        log->offsets[++log->level_count] = end;
        RESERVE(log->nodes, end + batch->graph.row_count);
        RESERVE(log->masks, end);
        statistics->edge_visit_count +=
            REDUCE_SUM(finish_path_counts, count, log->nodes + first, log->masks + first, *batch);
        uint32_t flag;
        download_memory(&flag, batch->flags, sizeof flag);
        if (flag == FLAG_OVERFLOW || are_levels_too_small(*statistics, batch->graph.entry_count))
            return false;
        batch->has_exponents = flag == FLAG_HAS_EXPONENTS;
        Frontier frontier = get_level_frontier(*log, log->level_count - 1);
        TRAVERSE(add_path_counts, &frontier, batch->graph, 1, SIZE_MAX, *batch);
        count = frontier.count;
    }
    return true;
}

DEVICE_INLINE void restore_current_mask(size_t i, const uint32_t *nodes, const uint32_t *logged_masks,
                                        Batch batch)
{
    batch.masks[nodes[i]].current = logged_masks[i];
}

DEVICE_INLINE uint32_t add_coefficients(EdgeVisit visit, Batch batch)
{
    for (uint32_t slots = get_edge_mask(visit, batch); slots; slots &= slots - 1) {
        size_t from = get_pair_index(batch, visit.from, slots), to = get_pair_index(batch, visit.to, slots);
        int32_t exponent = get_exponent(batch, from) - get_exponent(batch, to);
        atomic_add_double(&batch.successor_sums[from], scale_by_power_of_two(batch.values[to], exponent));
    }
    return NO_NODE;
}

/* Clearing `reached` makes get_edge_mask() select the edges into this level. */
DEVICE_INLINE void finish_coefficients(size_t i, const uint32_t *nodes, const uint32_t *logged_masks,
                                       Batch batch)
{
    uint32_t node = nodes[i];
    double dependency = 0;
    for (uint32_t slots = logged_masks[i]; slots; slots &= slots - 1) {
        size_t pair = get_pair_index(batch, node, slots);
        dependency += convert_count_to_coefficient(&batch.values[pair], batch.successor_sums[pair]);
    }
    batch.masks[node].reached &= ~logged_masks[i];
    if (dependency > 0)
        atomic_add_double(&batch.dependencies[node % batch.original_node_count], dependency);
}

/* Level 0 is omitted, since a source has no dependency on itself. */
static void add_dependencies(Batch batch, LevelLog log)
{
    for (uint32_t level = log.level_count - 1; level > 0; level--) {
        Frontier frontier = get_level_frontier(log, level);
        const uint32_t *nodes = frontier.nodes, *masks = log.masks + log.offsets[level];
        size_t count = frontier.count;
        if (level < log.level_count - 1) {
            LAUNCH(restore_current_mask, count, nodes, masks, batch);
            TRAVERSE(add_coefficients, &frontier, batch.graph, 1, SIZE_MAX, batch);
        }
        LAUNCH(finish_coefficients, count, nodes, masks, batch);
    }
}

static Batch allocate_batch(Csr graph, uint32_t source_count)
{
    size_t slot_count = MIN(MIN(source_count, MAX_SLOT_COUNT), MAX(MAX_PAIR_COUNT / graph.row_count, 1));
    size_t max_replica_count = select_threshold(
        MIN(MAX_REPLICATED_NODES / graph.row_count, MAX_REPLICATED_ENTRIES / (graph.entry_count + 1)), 3);
    size_t replica_count = MIN((source_count + slot_count - 1) / slot_count, max_replica_count);
    Csr replicas = replica_count > 1 ? replicate_graph(graph, (uint32_t)replica_count) : graph;
    size_t pair_count = replicas.row_count * slot_count;
    Batch batch = {replicas,
                   graph.row_count,
                   (uint32_t)slot_count,
                   NEW(NodeMasks, replicas.row_count),
                   NEW(double, pair_count),
                   NEW(double, pair_count),
                   NEW_ZEROED(uint32_t, pair_count),
                   false,
                   NEW(uint32_t, 1),
                   NEW_ZEROED(double, graph.row_count)};
    return batch;
}

static void clear_batch(Batch *batch)
{
    size_t pair_count = (size_t)batch->graph.row_count * batch->slot_count;
    fill_memory(batch->masks, 0, batch->graph.row_count * sizeof *batch->masks);
    fill_memory(batch->values, 0, pair_count * sizeof *batch->values);
    fill_memory(batch->successor_sums, 0, pair_count * sizeof *batch->successor_sums);
    fill_memory(batch->exponents, 0, batch->has_exponents ? pair_count * sizeof *batch->exponents : 0);
    fill_memory(batch->flags, 0, sizeof *batch->flags);
    batch->has_exponents = false;
}

double *sum_dependencies_in_batches(Csr graph, const uint32_t *sources, uint32_t source_count,
                                    uint64_t *finished_count)
{
    Batch batch = allocate_batch(graph, source_count);
    size_t batch_size = (size_t)batch.graph.row_count / graph.row_count * batch.slot_count;
    LevelLog log = {NEW(uint32_t, batch.graph.row_count), nullptr, 0,
                    (uint64_t *)allocate_block(MEMORY_HOST, (size_t)graph.row_count + 1, sizeof(uint64_t))};
    WorkStatistics statistics = {0, 0};
    for (*finished_count = 0; *finished_count < source_count;) {
        size_t count = MIN(batch_size, source_count - *finished_count);
        clear_batch(&batch);
        statistics.level_count += (size_t)batch.graph.row_count * batch.slot_count / CLEARED_PAIRS_PER_LEVEL;
        LAUNCH(init_source, count, sources + *finished_count, batch, log.nodes);
        if (!count_paths(&batch, &log, count, &statistics))
            break;
        add_dependencies(batch, log);
        *finished_count += count;
    }
    bool is_finished = *finished_count == source_count;
    if (batch.graph.offsets != graph.offsets)
        release_csr(&batch.graph);
    RELEASE(batch.masks, batch.values, batch.successor_sums, batch.exponents, batch.flags, log.nodes,
            log.masks, log.offsets, is_finished ? nullptr : batch.dependencies);
    return is_finished ? batch.dependencies : nullptr;
}
