/*
 * Every cycle of bounded length without a repeated node, optionally with strictly increasing times. The edges
 * may have duplicates and self-loops.
 *
 * The search meets in the middle. For a batch of roots, paths of up to half the length are followed backward
 * and marked in a filter. The forward search then drops each path that cannot return to its root in time.
 */
#include "backend/device.h"
#include "common/algorithms/simple_cycles_options.h"
#include "common/error_code.h"
#include "dataset/edges.h"
#include "dataset/graph.h"
#include "dataset/job.h"
#include "dataset/operations.h"
#include "graph/scc/scc.h"
#include "graph/simple_cycles/adjacency.h"
#include "graph/simple_cycles/cycle_list.h"
#include "graph/simple_cycles/path_search.h"
#include "graph/simple_cycles/return_filter.h"
#include "primitives/arrays.h"
#include "runtime/error.h"
#include "runtime/memory.h"
#include "runtime/tuning.h"

/* Extensions for each edge that cost about as much as finding the components and reversing the graph. */
static constexpr size_t MAX_UNFILTERED_EXTENSIONS = 6;
static constexpr uint32_t MAX_FILTER_HOP_COUNT = 10;
static constexpr size_t MAX_MARK_COUNT = 4 << 20; /* for one root, unless there are more edges */
static constexpr size_t MARKS_PER_FILTER_WORD = 2;

static PathSearch create_search(const Job *job, Adjacency adjacency, CycleList *cycles, PathBuffers *buffers)
{
    PathSearch search = {adjacency,
                         *(const SimpleCyclesOptions *)job->options,
                         {nullptr, 0, 0},
                         cycles,
                         buffers,
                         job->iteration_count,
                         0,
                         UINT64_MAX};
    return search;
}

/*
 * Fills backward->filter for roots from `first_root`, and returns their number, which is at most
 * `root_count`. When the paths overflow the filter, it takes fewer roots, then a larger filter, then fewer
 * hops.
 */
static uint32_t fill_return_filter(PathSearch *backward, uint32_t first_root, uint32_t root_count)
{
    ReturnFilter *filter = &backward->filter;
    size_t mark_count = 2 * get_path_chunk_size();
    size_t max_mark_count =
        MAX(select_threshold(MAX_MARK_COUNT, 2 * mark_count), backward->adjacency.csr.entry_count);
    filter->max_hop_count = MIN((uint32_t)backward->options.max_length / 2, MAX_FILTER_HOP_COUNT);
    while (filter->max_hop_count > 0) {
        filter->word_count = (uint32_t)(mark_count / MARKS_PER_FILTER_WORD);
        RESERVE(filter->words, filter->word_count);
        fill_memory(filter->words, 0, filter->word_count * sizeof *filter->words);
        backward->extension_count = 0;
        backward->max_extension_count = mark_count;
        if (search_paths(backward, first_root, root_count))
            break;
        if (root_count > 1)
            root_count = MAX(root_count / 4, 1);
        else if (mark_count < max_mark_count)
            mark_count = MIN(8 * mark_count, max_mark_count);
        else
            filter->max_hop_count--;
    }
    return root_count;
}

static void search_from_both_ends(const Job *job, CycleGraph graph, CycleList *cycles, PathBuffers *buffers)
{
    PathSearch forward = create_search(job, graph.forward, cycles, buffers);
    PathSearch backward = create_search(job, graph.reversed, nullptr, buffers);
    uint32_t node_count = graph.forward.csr.row_count;
    uint64_t batch_size = 64;
    for (uint32_t root = 0, root_count; root < node_count; root += root_count) {
        root_count = fill_return_filter(&backward, root, (uint32_t)MIN(batch_size, node_count - root));
        forward.filter = backward.filter;
        search_paths(&forward, root, root_count);
        /* The next batch should have a chunk of marks, which is half of what the filter can take. */
        batch_size = root_count * (uint64_t)get_path_chunk_size() / (backward.extension_count + 1);
        batch_size = MAX(MIN(batch_size, 8 * (uint64_t)root_count), 1);
    }
    RELEASE(backward.filter.words);
}

/* Under a short max_duration most paths end after an edge or two, and pruning costs more than it saves. */
static bool try_search_forward(const Job *job, CycleGraph graph, CycleList *cycles, PathBuffers *buffers)
{
    PathSearch search = create_search(job, graph.forward, cycles, buffers);
    search.max_extension_count =
        select_threshold(MAX_UNFILTERED_EXTENSIONS, 2) * graph.forward.csr.entry_count;
    return search_paths(&search, 0, graph.forward.csr.row_count);
}

static void run_simple_cycles(Job *job)
{
    const SimpleCyclesOptions *options = (const SimpleCyclesOptions *)job->options;
    if (get_edges(job).count >= UINT32_MAX)
        raise_error(ERROR_LIMIT_EXCEEDED, "the input has %zu edges, and the limit for cycles is %u",
                    get_edges(job).count, UINT32_MAX - 1);
    CycleGraph graph = {};
    CycleList cycles = {};
    PathBuffers buffers = {};
    bool is_complete = false;
    if (get_edges(job).times) {
        graph = build_timed_graph(get_edges(job));
        begin_computing(job);
        is_complete = try_search_forward(job, graph, &cycles, &buffers);
    }
    if (!is_complete) {
        release_cycle_graph(&graph);
        cycles.count = cycles.row_count = 0;
        const uint32_t *components = find_strong_components(job);
        begin_computing(job);
        graph = build_cyclic_subgraph(get_edges(job), components, (uint32_t)options->min_length);
        search_from_both_ends(job, graph, &cycles, &buffers);
    }
    release_path_buffers(&buffers);
    add_cycle_columns(&job->result, cycles, graph, get_edges(job));
    release_cycle_graph(&graph);
    RELEASE(cycles.lengths, cycles.entries);
}

DEFINE_KERNEL(simple_cycles, run_simple_cycles, nullptr);
