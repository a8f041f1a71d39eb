/* The cycles that a search has found, and the result that they give. */
#ifndef GPUGRAPH_SIMPLE_CYCLES_CYCLE_LIST_H
#define GPUGRAPH_SIMPLE_CYCLES_CYCLE_LIST_H

#include "dataset/edges.h"
#include "dataset/result.h"
#include "graph/simple_cycles/adjacency.h"

typedef struct CycleList {
    size_t count;
    size_t row_count; /* the sum of the lengths */
    uint32_t *lengths;
    uint32_t *entries; /* of the forward adjacency, for each step of each cycle */
} CycleList;

/*
 * Grows the list by `count` cycles of `length` edges, whose lengths and entries the caller then writes.
 * Raises an error if the list would exceed `max_cycles`, which may be UNLIMITED, or its result could not fit.
 */
void extend_cycle_list(CycleList *cycles, size_t count, uint32_t length, int32_t max_cycles);

/* Numbers the cycles in an order that depends only on their rows, and adds the result columns. */
void add_cycle_columns(Result *result, CycleList cycles, CycleGraph graph, Edges edges);

#endif
