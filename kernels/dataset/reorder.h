/*
 * A search with very small frontiers has a cache miss at every level, unless neighbors have nearby ids. So
 * such a graph is renumbered: short searches from many seeds at once give consecutive ids to path segments.
 */
#ifndef GPUGRAPH_REORDER_H
#define GPUGRAPH_REORDER_H

#include "backend/csr_matrix.h"
#include "dataset/edges.h"
#include "dataset/job.h"

/* False if the nodes are reordered already, or are few or mostly adjacent to nearby ids. */
bool should_reorder_nodes(Edges edges);

/* Gives nearby ids to neighbors in `outgoing`. Drops every CSR view, and sets the graph's key_ranks. */
void reorder_nodes(Job *job, Csr outgoing);

#endif
