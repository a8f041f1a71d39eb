/* One CPU thread's searches, each from one source. A search costs only what it visits. */
#ifndef GPUGRAPH_SOURCE_SEARCH_H
#define GPUGRAPH_SOURCE_SEARCH_H

#include "backend/bits.h"
#include "backend/csr_matrix.h"
#include "backend/device.h"
#include "graph/betweenness/path_count.h"
#include "primitives/node_heap.h"

typedef struct PathCount {
    double value; /* as in path_count.h */
    int32_t exponent;
    uint32_t search_id; /* any other than the current one means no path */
} PathCount;

typedef struct Search {
    Csr graph;
    PathCount *counts;
    double *dependencies; /* summed over this thread's sources */
    uint32_t *order;      /* the reached nodes, by distance; has one extra element */
    size_t reached_count;
    /* Without lengths: */
    uint32_t *level_offsets;
    uint32_t *reached_bitmap; /* up to the current level; small enough for the cache */
    double *successor_sums;   /* nullptr unless edges may be followed backwards too; 0 between levels */
    /* With lengths: */
    double *distances; /* infinite between searches */
    NodeHeap heap;
} Search;

/* Both add the source's dependencies. Its count must be 1, with a new search_id. */
void search_without_lengths(Search *search, uint32_t source);
void search_with_lengths(Search *search, uint32_t source);

/* Returns true if `sum` had no path before. */
DEVICE_INLINE bool add_path_count(PathCount *sum, PathCount term)
{
    bool is_first = sum->search_id != term.search_id;
    if (__builtin_expect(sum->exponent != term.exponent, 0)) {
        int32_t exponent = is_first ? term.exponent : MAX(sum->exponent, term.exponent);
        sum->value = is_first ? 0 : scale_by_power_of_two(sum->value, sum->exponent - exponent);
        term.value = scale_by_power_of_two(term.value, term.exponent - exponent);
        sum->exponent = exponent;
    }
    /* A mask instead of a branch, which would be unpredictable. */
    sum->value = term.value + bits_to_double(double_to_bits(sum->value) & ((uint64_t)is_first - 1));
    sum->search_id = term.search_id;
    normalize_count(&sum->value, &sum->exponent);
    return is_first;
}

/* The coefficient of `successor`, with the exponent of `count`. */
DEVICE_INLINE double scale_coefficient(PathCount successor, PathCount count)
{
    return scale_by_power_of_two(successor.value, count.exponent - successor.exponent);
}

#endif
