/* The strong components of the nodes that trimming and the pivot search leave unassigned. */
#ifndef GPUGRAPH_RESIDUAL_GRAPH_H
#define GPUGRAPH_RESIDUAL_GRAPH_H

#include "backend/bits.h"

/* Takes ownership of `edges`, which must have no self-loops, and sets their endpoints' `representatives`. */
void solve_residual_graph(Pair *edges, size_t edge_count, uint32_t node_count, uint32_t *representatives);

#endif
