/* The search tree of gpu_bfs, which gpu_shortest_paths also returns. */
#ifndef GPUGRAPH_SEARCH_H
#define GPUGRAPH_SEARCH_H

#include "backend/csr_matrix.h"
#include "dataset/job.h"

/* Adds the columns node, distance and parent. `distances` are the bits of doubles, or UNREACHED, in `csr`. */
void add_distance_columns(Job *job, Csr csr, const uint64_t *distances);

/* The view in the direction of the job's SearchOptions. */
Csr get_search_csr(Job *job, bool has_lengths);

#endif
