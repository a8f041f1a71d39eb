/* Counts triangles by intersecting the successor lists of each edge's endpoints. */
#ifndef GPUGRAPH_TRIANGLES_LIST_INTERSECTION_H
#define GPUGRAPH_TRIANGLES_LIST_INTERSECTION_H

#include "backend/csr_matrix.h"
#include "graph/triangles/oriented_graph.h"
#include "primitives/row_schedule.h"

/* Adds the triangles of `oriented` to `triangle_counts`, and each launch's rows to the host's `*row_count`.
 */
void intersect_successor_lists(Csr graph, OrientedGraph oriented, const RowSchedule *long_rows,
                               uint64_t *triangle_counts, uint64_t *row_count);

#endif
