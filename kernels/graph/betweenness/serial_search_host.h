/* Betweenness on CPU threads, each of which searches from one source at a time. */
#ifndef GPUGRAPH_SERIAL_SEARCH_HOST_H
#define GPUGRAPH_SERIAL_SEARCH_HOST_H

#include "backend/csr_matrix.h"

#ifdef __cplusplus
extern "C" {
#endif

/*
 * Returns each node's dependencies, summed over the distinct `sources`. All arrays are in host memory. The
 * graph's values, if it has any, are positive lengths. `finished_count` reports progress.
 */
double *sum_dependencies_by_source(Csr graph, bool is_symmetric, const uint32_t *sources,
                                   uint32_t source_count, uint64_t *finished_count);

#ifdef __cplusplus
}
#endif

#endif
