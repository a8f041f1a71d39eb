#include "graph/edge_result.h"

#include "backend/device.h"
#include "common/error_code.h"
#include "common/result_format.h"
#include "dataset/edges.h"
#include "dataset/graph.h"
#include "dataset/result.h"
#include "runtime/error.h"

void check_edge_count(Edges edges)
{
    if (edges.count > UINT32_MAX)
        raise_error(ERROR_LIMIT_EXCEEDED, "the graph has %zu edges, and the limit is %u", edges.count,
                    UINT32_MAX);
}

typedef struct EdgeRows {
    uint32_t *sources, *targets;
    double *weights; /* may be nullptr */
    int64_t *ids;
} EdgeRows;

DEVICE_INLINE void write_edge_row(size_t row, const uint32_t *indexes, Edges edges, EdgeRows rows)
{
    uint32_t e = indexes[row], source = edges.sources[e], target = edges.targets[e];
    rows.sources[row] = MIN(source, target);
    rows.targets[row] = MAX(source, target);
    /* Adding 0 converts -0 to 0, since either of two such parallel edges can be chosen. */
    if (rows.weights)
        rows.weights[row] = edges.weights ? edges.weights[e] + 0.0 : 1;
    rows.ids[row] = get_edge_id(edges, e);
}

void add_edge_columns(Job *job, const uint32_t *indexes, size_t count, bool has_weight_column)
{
    EdgeRows rows = {NEW(uint32_t, count), NEW(uint32_t, count),
                     has_weight_column ? NEW(double, count) : nullptr, NEW(int64_t, count)};
    Edges edges = get_edges(job);
    LAUNCH(write_edge_row, count, indexes, edges, rows);
    job->result.row_count = count;
    add_result_column(&job->result, ENCODING_UINT32, rows.sources);
    add_result_column(&job->result, ENCODING_UINT32, rows.targets);
    if (has_weight_column)
        add_result_column(&job->result, ENCODING_FLOAT64, rows.weights);
    add_result_column(&job->result, ENCODING_INT64, rows.ids);
}
