#include "engine/graph_store.h"

#include "backend/device.h"
#include "common/cache_protocol.h"
#include "common/error_code.h"
#include "dataset/dataset.h"
#include "engine/resource_table.h"
#include "runtime/error.h"

#include <poll.h>

static constexpr int WAITER_CHECK_MS = 20;

typedef struct StoredGraph {
    uint64_t id; /* 0 if the element is unused */
    uint64_t last_use;
    size_t backend_bytes;
    GraphCopy copies[2]; /* by memory space */
} StoredGraph;

static StoredGraph graphs[MAX_CACHED_GRAPHS];
static StoredGraph *selected;
static uint64_t use_count, max_bytes, requested_backend_bytes;

#define FOR_EACH_GRAPH(graph)                                                                                \
    for (StoredGraph *graph = graphs; (graph) < graphs + MAX_CACHED_GRAPHS; (graph)++)

static void drop_graph(StoredGraph *graph)
{
    if (graph->id == 0)
        return;
    release_graph_copy(&graph->copies[MEMORY_HOST]);
    release_graph_copy(&graph->copies[MEMORY_GPU]);
    add_fixed_usage(-graph->backend_bytes, false);
    graph->id = graph->backend_bytes = 0;
}

void drop_all_graphs(void)
{
    FOR_EACH_GRAPH(graph)
    drop_graph(graph);
}

void drop_graph_copy(MemorySpace space)
{
    release_graph_copy(&selected->copies[space]);
}

/* The least recently used graph other than the selected one, or nullptr. */
static StoredGraph *find_eviction_candidate(bool requires_gpu_copy)
{
    StoredGraph *oldest = nullptr;
    FOR_EACH_GRAPH(graph)
    if (graph->id && graph != selected && (!requires_gpu_copy || graph->copies[MEMORY_GPU].is_present) &&
        (!oldest || graph->last_use < oldest->last_use))
        oldest = graph;
    return oldest;
}

/* A call that uses the cache never waits for memory: it fails, and is repeated without the cache. */
static bool evict_graph(MemorySpace space)
{
    StoredGraph *graph = find_eviction_candidate(space == MEMORY_GPU);
    if (!graph && selected && space == MEMORY_HOST)
        raise_error(ERROR_HOST_OUT_OF_MEMORY, "the cached graph exceeds gpugraph.memory_limit");
    if (graph && space == MEMORY_GPU && graph->copies[MEMORY_HOST].is_present)
        release_graph_copy(&graph->copies[MEMORY_GPU]);
    else if (graph)
        drop_graph(graph);
    return graph != nullptr;
}

/* A graph on the GPU can move to the host at any time, so its larger copy counts. */
static size_t count_stored_bytes(void)
{
    size_t bytes = 0;
    FOR_EACH_GRAPH(graph)
    bytes += graph->backend_bytes + MAX(graph->copies[MEMORY_HOST].bytes, graph->copies[MEMORY_GPU].bytes);
    return bytes;
}

static void enforce_size_limit(void)
{
    for (StoredGraph *graph; count_stored_bytes() > max_bytes && (graph = find_eviction_candidate(false));)
        drop_graph(graph);
}

static bool is_valid_id(const CacheRequest *request, uint64_t id)
{
    for (int i = 0; i < MAX_CACHED_GRAPHS; i++)
        if (request->valid_ids[i] == id)
            return true;
    return false;
}

static StoredGraph *find_graph(uint64_t id)
{
    FOR_EACH_GRAPH(graph)
    if (graph->id == id)
        return graph;
    return nullptr;
}

bool begin_store_request(const Request *request)
{
    static const MemoryReclaimer reclaimer = {can_reserve_blocks, evict_graph};
    const CacheRequest *cache = &request->cache;
    max_bytes = request->settings.cache_size;
    requested_backend_bytes = cache->backend_bytes;
    FOR_EACH_GRAPH(graph)
    if (!is_valid_id(cache, graph->id))
        drop_graph(graph);
    enforce_size_limit();

    if (cache->action != CACHE_BYPASS) {
        selected = find_graph(cache->action == CACHE_LOAD ? cache->graph_id : 0);
        if (!selected && cache->action == CACHE_STORE)
            drop_graph(selected = find_eviction_candidate(false));
    }
    if (selected) {
        selected->id = cache->graph_id;
        selected->last_use = ++use_count;
    }
    memory_reclaimer = selected || find_eviction_candidate(false) ? &reclaimer : nullptr;
    return selected || cache->action != CACHE_LOAD;
}

void end_store_request(void)
{
    if (selected && !find_graph_copy(MEMORY_HOST) && !find_graph_copy(MEMORY_GPU))
        drop_graph(selected);
    selected = nullptr;
    enforce_size_limit();
}

const GraphCopy *find_graph_copy(MemorySpace space)
{
    return selected->copies[space].is_present ? &selected->copies[space] : nullptr;
}

void check_out_graph(Job *job, MemorySpace space)
{
    if (selected->copies[space].is_present)
        attach_graph(job, &selected->copies[space]);
    else
        attach_graph_clone(job, &selected->copies[space == MEMORY_HOST ? MEMORY_GPU : MEMORY_HOST], space);
}

static size_t get_backend_bytes(void)
{
    return MAX(selected->backend_bytes, requested_backend_bytes);
}

bool can_store_graph(const Job *job)
{
    return count_graph_bytes(job, false) + get_backend_bytes() <= max_bytes;
}

void check_in_graph(Job *job, MemorySpace space)
{
    if (count_graph_bytes(job, true) + get_backend_bytes() > max_bytes)
        release_graph_views(job);
    release_graph_copy(&selected->copies[space]); /* which exists after a CPU fallback */
    detach_graph(&selected->copies[space], job);
    size_t backend_bytes = get_backend_bytes();
    add_fixed_usage(backend_bytes - selected->backend_bytes, false);
    selected->backend_bytes = backend_bytes;
    enforce_size_limit();
}

void yield_graphs_until_command(void)
{
    for (StoredGraph *graph; (graph = find_eviction_candidate(false));) {
        if (has_memory_waiter()) {
            drop_graph(graph);
            release_free_list();
        } else if (poll(&(struct pollfd){FD_COMMANDS, POLLIN, 0}, 1, WAITER_CHECK_MS) > 0) {
            return;
        }
    }
}

static void move_selected_graph_to_host(void *)
{
    if (find_graph_copy(MEMORY_HOST)) {
        transfer_components(&selected->copies[MEMORY_HOST], &selected->copies[MEMORY_GPU]);
    } else {
        Dataset dataset;
        Job job = {.dataset = &dataset};
        check_out_graph(&job, MEMORY_HOST);
        detach_graph(&selected->copies[MEMORY_HOST], &job);
    }
    drop_graph_copy(MEMORY_GPU);
}

void move_graphs_to_host(void)
{
    FOR_EACH_GRAPH(graph)
    {
        if (!graph->copies[MEMORY_GPU].is_present)
            continue;
        selected = graph;
        if (run_with_error_handler(move_selected_graph_to_host, nullptr) != ERROR_NONE)
            drop_graph(graph);
        end_store_request();
        release_all_blocks(MEMORY_HOST);
        reset_peak_bytes(MEMORY_HOST);
    }
}
