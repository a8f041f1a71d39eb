/* Unweighted betweenness with the parallelism within a search, which a GPU needs. */
#ifndef GPUGRAPH_BATCHED_SEARCH_H
#define GPUGRAPH_BATCHED_SEARCH_H

#include "backend/csr_matrix.h"

/*
 * Returns each node's dependencies, summed over the distinct `sources`. `finished_count` reports progress.
 * The result is nullptr if the searches are too narrow, or if two counts of one sum differ by about 2^768.
 */
double *sum_dependencies_in_batches(Csr graph, const uint32_t *sources, uint32_t source_count,
                                    uint64_t *finished_count);

#endif
