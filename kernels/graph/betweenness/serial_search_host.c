/* Distributes the sources among threads, as many as gpugraph.memory_limit has memory for. */
#include "graph/betweenness/serial_search_host.h"

#include "backend/bits.h"
#include "backend/device.h"
#include "graph/betweenness/source_search.h"
#include "runtime/memory.h"

#include <omp.h>

/* The mean degree from which choosing each level's direction is faster in total. */
static constexpr size_t MIN_REVERSAL_DEGREE = 6;

/* Progress is reported after each chunk. */
static constexpr size_t MAX_SOURCES_PER_CHUNK = 16;

/* Returns the array at `*address`, and advances that past a cache line of padding. */
static void *reserve_array(uintptr_t *address, size_t count, size_t item_size)
{
    void *array = (void *)*address;
    *address += (count * item_size + 127) / 64 * 64;
    return array;
}

/* Sets the arrays, and advances `*address` from their start to their end. */
static Search lay_out_search(Csr graph, bool is_symmetric, uintptr_t *address)
{
    size_t node_count = graph.row_count;
    Search search = {.graph = graph};
    search.dependencies = reserve_array(address, node_count, sizeof *search.dependencies);
    search.counts = reserve_array(address, node_count, sizeof *search.counts);
    search.order = reserve_array(address, node_count + 1, sizeof *search.order);
    if (graph.values) {
        search.distances = reserve_array(address, node_count, sizeof *search.distances);
        search.heap.entries = reserve_array(address, node_count, sizeof *search.heap.entries);
        search.heap.indexes = reserve_array(address, node_count, sizeof *search.heap.indexes);
    } else {
        search.level_offsets = reserve_array(address, node_count + 2, sizeof *search.level_offsets);
        search.reached_bitmap = reserve_array(address, count_bitmap_words(node_count), sizeof(uint32_t));
        if (is_symmetric && graph.entry_count >= MIN_REVERSAL_DEGREE * node_count)
            search.successor_sums = reserve_array(address, node_count, sizeof *search.successor_sums);
    }
    return search;
}

static void clear_search(Search search)
{
    size_t node_count = search.graph.row_count;
    memset(search.dependencies, 0, node_count * sizeof *search.dependencies);
    memset(search.counts, 0, node_count * sizeof *search.counts);
    if (search.reached_bitmap)
        memset(search.reached_bitmap, 0, count_bitmap_words(node_count) * sizeof *search.reached_bitmap);
    if (search.successor_sums)
        memset(search.successor_sums, 0, node_count * sizeof *search.successor_sums);
    for (size_t node = 0; search.distances && node < node_count; node++)
        search.distances[node] = INFINITY;
}

double *sum_dependencies_by_source(Csr graph, bool is_symmetric, const uint32_t *sources,
                                   uint32_t source_count, uint64_t *finished_count)
{
    double *dependencies = NEW_ZEROED(double, graph.row_count);
    uintptr_t search_bytes = 0;
    lay_out_search(graph, is_symmetric, &search_bytes);
    size_t thread_count =
        MIN(source_count, (size_t)choose_thread_count(source_count * (graph.entry_count + 1), GRAIN));
    while (thread_count > 1 && !can_allocate_host_bytes(thread_count * search_bytes))
        thread_count--;
    char *memory = NEW(char, thread_count *search_bytes);
    size_t grain = MIN(1 + source_count / (256 * thread_count), MAX_SOURCES_PER_CHUNK);
    *finished_count = 0;
#pragma omp parallel num_threads((int)thread_count)
    {
        uintptr_t address = (uintptr_t)memory + (size_t)omp_get_thread_num() * search_bytes;
        Search search = lay_out_search(graph, is_symmetric, &address);
        clear_search(search);
#pragma omp for schedule(dynamic) nowait
        for (size_t first = 0; first < source_count; first += grain) {
            size_t end = MIN(first + grain, source_count);
            for (size_t i = first; i < end; i++) {
                search.counts[sources[i]] = (PathCount){1, 0, (uint32_t)i + 1};
                if (graph.values)
                    search_with_lengths(&search, sources[i]);
                else
                    search_without_lengths(&search, sources[i]);
            }
            atomic_add(finished_count, end - first);
        }
#pragma omp critical
        for (size_t node = 0; node < graph.row_count; node++)
            dependencies[node] += search.dependencies[node];
    }
    RELEASE(memory);
    return dependencies;
}
