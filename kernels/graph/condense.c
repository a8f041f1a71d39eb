/*
 * The condensation: one edge for each connected pair of strong components, with the number of input edges
 * between them. The graph is directed, and may have duplicate edges and self-loops.
 */
#include "backend/csr_matrix.h"
#include "backend/device.h"
#include "common/result_format.h"
#include "dataset/edges.h"
#include "dataset/graph.h"
#include "dataset/job.h"
#include "dataset/operations.h"
#include "dataset/result.h"
#include "graph/components.h"
#include "graph/scc/scc.h"
#include "primitives/csr.h"

DEVICE_INLINE void convert_count_to_int64(size_t i, double *counts)
{
    ((int64_t *)counts)[i] = (int64_t)counts[i];
}

static void run_condense(Job *job)
{
    const uint32_t *components = find_strong_components(job);
    Edges edges = get_edges(job);
    EdgeArrays crossing_edges = list_crossing_edges(edges, components);

    Entries entries = {crossing_edges.count, crossing_edges.sources, crossing_edges.targets, nullptr, false};
    uint32_t *sources;
    Csr merged = merge_into_csr(entries, edges.node_count, edges.node_count, DUPLICATES_SUM, &sources);
    LAUNCH(convert_count_to_int64, merged.entry_count, merged.values);
    job->result.row_count = merged.entry_count;
    add_result_column(&job->result, ENCODING_UINT32, sources);
    add_result_column(&job->result, ENCODING_UINT32, merged.targets);
    add_result_column(&job->result, ENCODING_INT64, merged.values);
}

DEFINE_KERNEL(condense, run_condense, nullptr);
