/* The simple graph, with each edge oriented toward its endpoint of higher rank. */
#ifndef GPUGRAPH_TRIANGLES_ORIENTED_GRAPH_H
#define GPUGRAPH_TRIANGLES_ORIENTED_GRAPH_H

#include "backend/csr_matrix.h"
#include "backend/device.h"
#include "primitives/row_schedule.h"
#include "runtime/tuning.h"

/* An out-degree is far below 2^24. */
#define LENGTH_BITS 24

/* A row up to this length gets one thread instead of a team. */
#define MAX_SHORT_DEGREE ((uint32_t)select_threshold(8, 2))

/* A node's successors are at the start of its row's range in the simple graph. */
typedef struct OrientedGraph {
    uint32_t *successors;
    uint64_t *lists; /* each node's first entry << LENGTH_BITS | its out-degree */
} OrientedGraph;

DEVICE_INLINE uint32_t get_list_length(uint64_t list)
{
    return (uint32_t)list & ((1U << LENGTH_BITS) - 1);
}

/* Monotonic, and exact below 16. */
HOST_DEVICE uint8_t compute_degree_class(uint32_t degree)
{
    uint32_t shift = 0;
    while (degree >> shift >= 16)
        shift++;
    return (uint8_t)(8 * shift + (degree >> shift));
}

/* Ranks order the nodes by approximate degree, and then by id. */
#define RANK_BITS 40

DEVICE_INLINE uint64_t get_degree_rank(const uint8_t *degree_classes, uint32_t node)
{
    return (uint64_t)degree_classes[node] << 32 | node;
}

DEVICE_INLINE void add_triangles(uint64_t *triangle_counts, uint32_t node, uint64_t count)
{
    if (count > 0)
        atomic_add(&triangle_counts[node], count);
}

/* Prefetches the elements of `values` for a later row's neighbors. A long row overlaps its own reads. */
DEVICE_INLINE void prefetch_neighbor_values(size_t i, RowBatch batch, Csr graph, const void *values,
                                            size_t value_size)
{
    if (BACKEND_MEMORY_SPACE == MEMORY_GPU || batch.max_length > 64 || i + 4 >= batch.row_count)
        return;
    uint32_t row = batch.rows[i + 4];
    for (uint64_t entry = graph.offsets[row]; entry < graph.offsets[row + 1]; entry++)
        prefetch((const char *)values + graph.targets[entry] * value_size);
}

/* Also writes each node's degree. The classes have one byte, so that random reads of them hit the cache. */
uint8_t *create_degree_classes(Csr graph, uint32_t *degrees);

/* Omits the nodes of rank `end_rank` or more. `long_rows` has the rows above MAX_SHORT_DEGREE. */
OrientedGraph orient_by_degree(Csr graph, const RowSchedule *long_rows, const uint8_t *degree_classes,
                               uint64_t end_rank);

#endif
