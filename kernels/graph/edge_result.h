/* The result of an algorithm that returns some of its input's edges, as undirected. */
#ifndef GPUGRAPH_EDGE_RESULT_H
#define GPUGRAPH_EDGE_RESULT_H

#include "dataset/edges.h"
#include "dataset/job.h"

/* Raises an error unless the index of every edge is below UINT32_MAX. */
void check_edge_count(Edges edges);

/* Adds source, target, optionally weight, and edge_id, with source < target. `indexes` are of get_edges(). */
void add_edge_columns(Job *job, const uint32_t *indexes, size_t count, bool has_weight_column);

#endif
