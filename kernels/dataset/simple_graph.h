/* Builds the view SIMPLE_GRAPH. */
#ifndef GPUGRAPH_SIMPLE_GRAPH_H
#define GPUGRAPH_SIMPLE_GRAPH_H

#include "backend/csr_matrix.h"
#include "dataset/edges.h"

/* Sorts each edge once instead of twice, and then mirrors the result, which halves the peak memory. */
Csr build_simple_graph(Edges edges);

#endif
