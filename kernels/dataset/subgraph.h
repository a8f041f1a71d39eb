/*
 * Derives a call's own dataset from a cached graph and the call's starts, on the host. Node ids stay in key
 * order, so an algorithm gives the rows that it would give on the whole input.
 */
#ifndef GPUGRAPH_SUBGRAPH_H
#define GPUGRAPH_SUBGRAPH_H

#include "backend/csr_matrix.h"
#include "common/algorithms/search_options.h"
#include "common/schema.h"
#include "dataset/dataset.h"

/* Includes the targets. */
typedef struct Starts {
    const Dataset *dataset; /* numbered; it has the call's schemas, and no rows but starts and targets */
    uint32_t *nodes;        /* of the graph, for each of the dataset's keys; NO_NODE if it has no such key */
    size_t unknown_count;
} Starts;

Starts locate_starts(const Dataset *start_dataset, const Dataset *graph);

/* TABLE_STARTS or TABLE_TARGETS with the graph's nodes. No key may be unknown. */
Table list_argument_nodes(Starts starts, TableRole role);

/*
 * The entries of `csr` that the search depends on, as edges. Takes time in proportion to the entries that it
 * visits, and returns false if those exceed `max_edge_count`.
 */
bool extract_reachable_subgraph(Dataset *subgraph, const Dataset *graph, Csr csr, Starts starts,
                                SearchOptions options, size_t max_edge_count);

/* The whole graph, with a node for each unknown start. */
void copy_graph_with_starts(Dataset *copy, const Dataset *graph, Starts starts);

/* Removes the nodes that are in no row, and renumbers the others. */
void remove_unused_nodes(Dataset *graph);

#endif
