/*
 * The tree of shortest paths from a set of starts. The graph is directed, and may have duplicate edges and
 * self-loops. Weights must not be negative.
 */
#include "common/algorithms/search_options.h"
#include "common/schema.h"
#include "dataset/dataset.h"
#include "dataset/graph.h"
#include "dataset/job.h"
#include "dataset/operations.h"
#include "dataset/reorder.h"
#include "graph/paths/delta_stepping.h"
#include "graph/search.h"

/* nullptr if the search must restart after reorder_nodes(). */
static uint64_t *search_from_starts(Job *job)
{
    const Table *starts = get_table(job, TABLE_STARTS);
    DistanceQuery query = {get_key_ids(starts, ROLE_NODE), starts->row_count, nullptr, 0,
                           ((const SearchOptions *)job->options)->max_distance};
    return find_distances(get_search_csr(job, true), query, should_reorder_nodes(get_edges(job)));
}

static void run_shortest_paths(Job *job)
{
    get_search_csr(job, true);
    begin_computing(job);
    const uint64_t *distances;
    while (!(distances = search_from_starts(job)))
        reorder_nodes(job, get_search_csr(job, true));
    add_distance_columns(job, get_search_csr(job, true), distances);
}

DEFINE_KERNEL(shortest_paths, run_shortest_paths, nullptr);
