/* The adjacency lists of a cycle search. The edges that can extend a path are one range of a list. */
#ifndef GPUGRAPH_SIMPLE_CYCLES_ADJACENCY_H
#define GPUGRAPH_SIMPLE_CYCLES_ADJACENCY_H

#include "backend/csr_matrix.h"
#include "backend/device.h"
#include "dataset/edges.h"

/* With times, a row is sorted by them, and has edge ids. Without, it is sorted by target, without repeats. */
typedef struct Adjacency {
    Csr csr;
    int64_t *times; /* of each entry; complemented in a reversed graph, so that they still increase */
} Adjacency;

typedef struct CycleGraph {
    Adjacency forward;
    Adjacency reversed; /* its offsets are NULL if the graph was built without it */
    uint32_t *nodes;    /* of each row; NULL with times, where a row is its node */
    uint32_t *rows;     /* the inverse */
} CycleGraph;

/* Every edge, without the reversed graph. `edges` must have times. */
CycleGraph build_timed_graph(Edges edges);

/* The edges inside those strong components that have at least `min_length` nodes, in both directions. */
CycleGraph build_cyclic_subgraph(Edges edges, const uint32_t *components, uint32_t min_length);

void release_cycle_graph(CycleGraph *graph);

/* The first index in [first, end) whose target is at least `target`, or `end`. */
DEVICE_INLINE uint32_t find_first_target(const uint32_t *targets, uint32_t first, uint32_t end,
                                         uint32_t target)
{
    for (uint32_t count = end - first; count > 0; count /= 2)
        first += targets[first + count / 2] < target ? count - count / 2 : 0;
    return first;
}

/* The first index in [first, end) whose time is above `time`, or `end`. */
DEVICE_INLINE uint32_t find_first_later(const int64_t *times, uint32_t first, uint32_t end, int64_t time)
{
    for (uint32_t count = end - first; count > 0; count /= 2)
        first += times[first + count / 2] <= time ? count - count / 2 : 0;
    return first;
}

#endif
