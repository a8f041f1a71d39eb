/* Derives results from component labels: smallest members, sizes, and the edges between components. */
#ifndef GPUGRAPH_COMPONENTS_H
#define GPUGRAPH_COMPONENTS_H

#include "backend/bits.h"
#include "dataset/edges.h"
#include "dataset/job.h"

/* Replaces each node's representative, which is any one member of its component, by the smallest member. */
void relabel_by_min_node(uint32_t *representatives, uint32_t node_count);

/* Adds the columns node, component and size. `sizes` is uninitialized, with an element for each node. */
void add_component_columns(Job *job, uint32_t *components, uint32_t *sizes);

typedef struct EdgeArrays {
    size_t count;
    uint32_t *sources;
    uint32_t *targets;
} EdgeArrays;

/* Copies (source, target) pairs into two new arrays. */
EdgeArrays split_pairs(const Pair *pairs, size_t count);

/* The edges between different components, with their endpoints replaced by those components. */
EdgeArrays list_crossing_edges(Edges edges, const uint32_t *components);

#endif
