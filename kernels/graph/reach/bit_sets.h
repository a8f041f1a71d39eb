/* The total weight that each row of a directed acyclic graph reaches, by transitive closure in bit sets. */
#ifndef GPUGRAPH_REACH_BIT_SETS_H
#define GPUGRAPH_REACH_BIT_SETS_H

#include "backend/csr_matrix.h"

typedef struct WeightedDag {
    Csr successors;
    const uint32_t *weights;
    const uint32_t *components; /* weak, each below the row count */
    uint32_t level_count;
    const uint64_t *level_offsets; /* in host memory; a row's successors are in earlier levels */
} WeightedDag;

/* A row reaches itself. `band_count` reports progress. */
uint32_t *sum_reached_weights(WeightedDag dag, uint64_t *band_count);

#endif
