/* The serial fallback that bounds the running time of delta-stepping. */
#ifndef GPUGRAPH_DIJKSTRA_HOST_H
#define GPUGRAPH_DIJKSTRA_HOST_H

#include "backend/csr_matrix.h"

#ifdef __cplusplus
extern "C" {
#endif

/*
 * Both are in host memory. Distances are the bits of doubles: on entry, 0 for a start and UINT64_MAX for any
 * other node. A node beyond `max_distance` keeps that value.
 */
void run_dijkstra(Csr graph, uint64_t *distances, double max_distance);

#ifdef __cplusplus
}
#endif

#endif
