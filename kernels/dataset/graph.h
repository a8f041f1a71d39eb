/* The job's edge table as a graph, with CSR views that are requested by their properties. */
#ifndef GPUGRAPH_GRAPH_H
#define GPUGRAPH_GRAPH_H

#include "backend/csr_matrix.h"
#include "dataset/csr_properties.h"
#include "dataset/edges.h"
#include "dataset/job.h"

/* Valid until the next get_csr(), which can sort the table. */
Edges get_edges(const Job *job);

/* Built on first use, and memoized. An algorithm must not change it. */
Csr *get_csr(Job *job, CsrProperties properties);

/* Releases a view if it exists, for an algorithm that needs the memory. */
void drop_csr(Job *job, CsrProperties properties);
void drop_all_csrs(Job *job);

/* Registers the views' blocks with their owner. Call it before storing a block. */
GraphViews *get_graph_views(Job *job);
GraphViews *own_graph_views(GraphViews *graph);

#endif
