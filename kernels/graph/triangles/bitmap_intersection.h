/* Counts the triangles of the top nodes, those of highest rank, which in a skewed or dense graph are most. */
#ifndef GPUGRAPH_TRIANGLES_BITMAP_INTERSECTION_H
#define GPUGRAPH_TRIANGLES_BITMAP_INTERSECTION_H

#include "backend/csr_matrix.h"
#include "primitives/row_schedule.h"

/*
 * Adds every triangle that contains a top node to `triangle_counts`, and returns the lowest rank of a top
 * node. Returns UINT64_MAX if intersecting lists would be faster.
 */
uint64_t count_top_node_triangles(Csr graph, const RowSchedule *long_rows, const uint8_t *degree_classes,
                                  uint64_t *triangle_counts);

#endif
