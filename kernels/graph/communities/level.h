/*
 * One level of the Leiden hierarchy: an undirected graph whose nodes are connected sets of input nodes.
 * Weights are integers, so their sums do not depend on the order of addition.
 */
#ifndef GPUGRAPH_COMMUNITIES_LEVEL_H
#define GPUGRAPH_COMMUNITIES_LEVEL_H

#include "backend/csr_matrix.h"
#include "backend/device.h"

/* A row has unsorted entries, and may be followed by unused ones. The input level has duplicates too. */
typedef struct Level {
    uint32_t node_count;
    size_t entry_capacity; /* below 2^32 */
    uint64_t *offsets;
    uint32_t *lengths;
    uint32_t *targets;
    uint64_t *weights;   /* nullptr for all ones */
    uint64_t *strengths; /* weighted degrees, which include the edges inside a node */
    uint64_t total_strength;
    uint64_t cut_weight; /* the sum of the entries' weights */
} Level;

/* Each node's label is below the node count. */
typedef struct Partition {
    uint32_t *labels;
    uint64_t *totals; /* the sum of the strengths of each label's nodes */
} Partition;

/* The weight with which an entry links `node` to another node: 0 for a self-loop. */
DEVICE_INLINE uint64_t get_link_weight(Level level, uint32_t node, uint64_t entry)
{
    return level.targets[entry] == node ? 0 : level.weights ? level.weights[entry] : 1;
}

/* Shares the offsets and targets of `graph`, which has each edge twice. Its weights are finite, if any. */
Level create_input_level(Csr graph);

/* For the result of aggregate_level(). */
void release_level(Level level);

/* Puts each node in its own community. */
Partition create_singletons(Level level);

/*
 * Takes ownership of `labels`, which are below `label_count` and index `totals`, and replaces each by the
 * smallest node that has it.
 */
Partition renumber_partition(uint32_t *labels, uint32_t node_count, const uint64_t *totals,
                             uint32_t label_count);
void release_partition(Partition partition);

uint64_t sum_weights(const uint64_t *weights, size_t count);

/* The sum of (totals[i] / total_strength)^2 over the level's node ids, with the same bits on every device. */
double sum_squared_shares(const uint64_t *totals, Level level);

/* Of the partition that has one community for each node. `level` must be a result of aggregate_level(). */
double compute_modularity(Level level, double resolution);

#endif
