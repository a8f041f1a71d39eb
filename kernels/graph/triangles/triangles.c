/*
 * The triangles and the clustering coefficient of each node. Each edge is oriented toward its endpoint of
 * higher degree, which bounds the out-degrees by about the square root of the entry count. A triangle is then
 * found once, as a common successor of an edge's endpoints (Schank and Wagner, 2005).
 *
 * Requires the simple graph: undirected, without self-loops or duplicate edges.
 */
#include "backend/csr_matrix.h"
#include "backend/device.h"
#include "common/result_format.h"
#include "dataset/csr_properties.h"
#include "dataset/graph.h"
#include "dataset/job.h"
#include "dataset/operations.h"
#include "dataset/result.h"
#include "graph/triangles/bitmap_intersection.h"
#include "graph/triangles/list_intersection.h"
#include "graph/triangles/oriented_graph.h"
#include "primitives/row_schedule.h"
#include "runtime/memory.h"

DEVICE_INLINE void compute_clustering(size_t node, const uint32_t *degrees, const uint64_t *triangle_counts,
                                      double *coefficients)
{
    uint64_t pair_count = (uint64_t)degrees[node] * (degrees[node] - 1) / 2;
    coefficients[node] = pair_count > 0 ? (double)triangle_counts[node] / (double)pair_count : 0;
}

static void run_triangles(Job *job)
{
    Csr graph = *get_csr(job, SIMPLE_GRAPH);
    begin_computing(job);

    *job->iteration_count = 0;
    uint32_t *degrees = NEW(uint32_t, graph.row_count);
    uint8_t *degree_classes = create_degree_classes(graph, degrees);
    RowSchedule long_rows = schedule_long_rows(degrees, graph.row_count, MAX_SHORT_DEGREE + 1, SINGLE_GROUP);
    uint64_t *triangle_counts = NEW_ZEROED(uint64_t, graph.row_count);
    uint64_t end_rank = count_top_node_triangles(graph, &long_rows, degree_classes, triangle_counts);
    OrientedGraph oriented = orient_by_degree(graph, &long_rows, degree_classes, end_rank);
    intersect_successor_lists(graph, oriented, &long_rows, triangle_counts, job->iteration_count);
    release_row_schedule(&long_rows);
    RELEASE(degree_classes, oriented.lists, oriented.successors);

    double *coefficients = NEW(double, graph.row_count);
    LAUNCH(compute_clustering, graph.row_count, degrees, triangle_counts, coefficients);
    job->result.row_count = graph.row_count;
    add_result_column(&job->result, ENCODING_ROW_INDEX, nullptr);
    add_result_column(&job->result, ENCODING_UINT32, degrees);
    add_result_column(&job->result, ENCODING_INT64, triangle_counts);
    add_result_column(&job->result, ENCODING_FLOAT64, coefficients);
}

DEFINE_KERNEL(triangles, run_triangles, nullptr);
