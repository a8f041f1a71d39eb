/*
 * Enumerates the simple paths from a range of roots. One step extends one path by one edge, so a hub's edges
 * are spread over all threads. A level is extended a chunk at a time, and each chunk's descendants are
 * finished before the next chunk starts. That bounds the memory, and finds long cycles early.
 *
 * With times, a path's times strictly increase and span at most max_duration. Without, a path avoids the rows
 * before its root. Either way, each cycle closes exactly one path.
 */
#ifndef GPUGRAPH_SIMPLE_CYCLES_PATH_SEARCH_H
#define GPUGRAPH_SIMPLE_CYCLES_PATH_SEARCH_H

#include "backend/bits.h"
#include "common/algorithms/simple_cycles_options.h"
#include "graph/simple_cycles/adjacency.h"
#include "graph/simple_cycles/cycle_list.h"
#include "graph/simple_cycles/return_filter.h"

typedef struct __attribute__((aligned(16))) Path {
    uint32_t parent; /* the index of the path without its last edge; NO_NODE for a root */
    uint32_t root, node;
    uint32_t first_entry, last_entry;
    uint32_t node_mask;              /* bit n % 32 is set for each node n after the root */
    uint32_t next_entry, next_count; /* the entries that can extend it; never none */
} Path;

/* Blocks that searches reuse. It starts zeroed. */
typedef struct PathBuffers {
    Path *paths;       /* a stack of levels */
    uint64_t *offsets; /* for each level, the prefix sums of next_count */
    uint32_t *next_counts;
    Pair *extensions; /* of one chunk: the index of a path, and an entry */
    Pair *closings;   /* those of them that end at the root */
    uint32_t *closing_count;
} PathBuffers;

typedef struct PathSearch {
    Adjacency adjacency;
    SimpleCyclesOptions options;
    ReturnFilter filter;
    /* Receives the cycles. If NULL, the search marks its paths in `filter` instead of being pruned by it. */
    CycleList *cycles;
    PathBuffers *buffers;
    uint64_t *iteration_count;
    uint64_t extension_count, max_extension_count;
} PathSearch;

/* The number of extensions that are processed together. */
size_t get_path_chunk_size(void);

/* Returns false, with partial output, as soon as it would exceed search->max_extension_count. */
bool search_paths(PathSearch *search, uint32_t first_root, uint32_t root_count);

void release_path_buffers(PathBuffers *buffers);

#endif
