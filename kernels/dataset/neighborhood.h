/* The part of a large graph that a small search depends on, found on the host without touching the rest. */
#ifndef GPUGRAPH_NEIGHBORHOOD_H
#define GPUGRAPH_NEIGHBORHOOD_H

#include "backend/csr_matrix.h"
#include "common/algorithms/search_options.h"
#include "primitives/node_set.h"

typedef struct FollowedEdge {
    uint32_t from_index, to_index; /* in the neighborhood's nodes */
    uint64_t entry;                /* in the CSR */
} FollowedEdge;

typedef struct Neighborhood {
    NodeSet nodes;
    FollowedEdge *edges; /* may repeat an entry */
    size_t edge_count, edge_capacity;
    size_t remaining_visit_count;
} Neighborhood;

/*
 * Finds at least the edges on the shortest paths that the search returns. `targets` is nullptr if every node
 * is one. Returns false instead of visiting more than `max_visit_count` entries. Release `found` either way.
 */
bool explore_neighborhood(Neighborhood *found, Csr csr, const NodeSet *starts, const NodeSet *targets,
                          SearchOptions options, size_t max_visit_count);
void release_neighborhood(Neighborhood found);

#endif
