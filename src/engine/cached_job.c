#include "engine/cached_job.h"

#include "common/algorithms/search_options.h"
#include "common/descriptor.h"
#include "common/direction.h"
#include "common/result_format.h"
#include "common/schema.h"
#include "dataset/csr_properties.h"
#include "dataset/dataset.h"
#include "dataset/graph.h"
#include "dataset/graph_copy.h"
#include "dataset/path_view.h"
#include "dataset/subgraph.h"
#include "engine/device_choice.h"
#include "engine/graph_store.h"
#include "runtime/memory.h"
#include "runtime/owner.h"
#include "runtime/tuning.h"

/* A search on the whole graph passes over every edge, at this many times the speed of extracting one. */
static constexpr size_t CPU_SPEEDUP = 64;
static constexpr size_t GPU_SPEEDUP = 1024;
static constexpr size_t MIN_EXTRACTED_EDGES = 1024;

/* The view that the algorithm requests, so that the graph keeps only one. */
static CsrProperties get_algorithm_properties(const Job *job, Direction direction)
{
    return find_table(algorithms[job->algorithm_id], TABLE_TARGETS)
               ? get_path_properties(direction, !job->ignores_edge_ids)
               : get_search_properties(direction, !job->ignores_weights);
}

static bool extract_search(Dataset *subgraph, Job *job, Starts starts, SearchOptions *options)
{
    Csr csr = *get_csr(job, get_algorithm_properties(job, options->direction));
    size_t speedup = find_graph_copy(MEMORY_GPU) ? GPU_SPEEDUP : CPU_SPEEDUP;
    size_t max_edge_count = select_threshold(MIN_EXTRACTED_EDGES + csr.entry_count / speedup, 8);
    if (!extract_reachable_subgraph(subgraph, job->dataset, csr, starts, *options, max_edge_count))
        return false;
    options->direction = DIRECTION_OUT;
    return true;
}

/* False if the job needs the cached graph itself. */
static bool derive_dataset(Dataset *derived, Job *job, Starts starts, void *options)
{
    if (algorithms[job->algorithm_id]->is_search && extract_search(derived, job, starts, options))
        return true;
    if (starts.unknown_count > 0)
        copy_graph_with_starts(derived, job->dataset, starts);
    return starts.unknown_count > 0;
}

typedef struct Checkout {
    Job *job;
    Table starts, targets; /* on the host */
} Checkout;

static Table copy_to_backend(Table table)
{
    table.keys[0].ids = copy_block(backend->memory_space, table.keys[0].ids);
    return table;
}

static void check_out_on_backend(void *argument)
{
    const Checkout *checkout = argument;
    Table starts = copy_to_backend(checkout->starts), targets = copy_to_backend(checkout->targets);
    check_out_graph(checkout->job, backend->memory_space);
    Dataset *dataset = checkout->job->dataset;
    dataset->tables[TABLE_STARTS] = starts;
    dataset->tables[TABLE_TARGETS] = targets;
    own_table(&dataset->owner, &dataset->tables[TABLE_STARTS]);
    own_table(&dataset->owner, &dataset->tables[TABLE_TARGETS]);
}

/* The device is chosen for a dataset that has a size but no blocks, so that no copy has to move. */
static void attach_whole_graph(Checkout checkout)
{
    Job *job = checkout.job;
    const GraphCopy *gpu_copy = find_graph_copy(MEMORY_GPU);
    const GraphCopy *copy = gpu_copy ? gpu_copy : find_graph_copy(MEMORY_HOST);
    bool is_memoized =
        !gpu_copy && algorithms[job->algorithm_id]->needs_only_components && copy->views.strong_components;
    size_t edge_count = is_memoized ? 0 : copy->dataset.tables[TABLE_EDGES].row_count;
    *job->dataset = (Dataset){.tables[TABLE_EDGES].row_count = edge_count,
                              .tables[TABLE_STARTS].row_count = checkout.starts.row_count,
                              .received_row_count = edge_count};
    update_device_choice(true);
    run_with_cpu_fallback(check_out_on_backend, &checkout);
}

size_t load_cached_job(Job *job, void *options)
{
    const Dataset start_dataset = *job->dataset;
    Checkout checkout = {.job = job};
    if (start_dataset.tables[TABLE_STARTS].schema.roles) {
        check_out_graph(job, MEMORY_HOST);
        Starts starts = locate_starts(&start_dataset, job->dataset);
        size_t node_count = get_id_count(job, SPACE_NODES) + starts.unknown_count;
        Dataset derived;
        job->owns_dataset = derive_dataset(&derived, job, starts, options);
        check_in_graph(job, MEMORY_HOST);
        if (job->owns_dataset) {
            ASSIGN_WITH_OWNER(job->dataset, &derived);
            update_device_choice(true);
            return node_count;
        }
        checkout.starts = list_argument_nodes(starts, TABLE_STARTS);
        checkout.targets = list_argument_nodes(starts, TABLE_TARGETS);
    }
    attach_whole_graph(checkout);
    return get_id_count(job, SPACE_NODES);
}

void store_finished_job(Job *job)
{
    bool has_starts = job->dataset->tables[TABLE_STARTS].schema.roles;
    const Finding *findings = job->result.findings;
    bool has_unknown_keys =
        findings[FINDING_ISOLATED_START].count + findings[FINDING_ISOLATED_TARGET].count > 0;
    check_in_graph(job, backend->memory_space);
    if (!has_starts)
        return;
    /* The next search needs the host's copy. Unknown starts and targets must leave no node in it. */
    Job host_job = {.dataset = job->dataset};
    release_all_blocks(MEMORY_HOST);
    check_out_graph(&host_job, MEMORY_HOST);
    if (has_unknown_keys) {
        drop_graph_copy(MEMORY_GPU);
        release_graph_views(&host_job);
        remove_unused_nodes(host_job.dataset);
    }
    check_in_graph(&host_job, MEMORY_HOST);
}
