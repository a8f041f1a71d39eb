#include "graph/simple_cycles/adjacency.h"

#include "backend/bits.h"
#include "backend/counting.h"
#include "backend/sort.h"
#include "common/selection.h"
#include "primitives/arrays.h"
#include "primitives/csr.h"
#include "runtime/memory.h"
#include "runtime/tuning.h"

static constexpr size_t MAX_SHORT_ROW_LENGTH = 48;
static constexpr size_t PREFETCH_DISTANCE = 16;

/* The edges grouped by source, before each row is sorted by time. */
typedef struct UnsortedRows {
    Csr csr; /* its targets are indexes of edges */
    uint32_t *sources;
    uint32_t *targets;
    int64_t *times;
} UnsortedRows;

static uint32_t *gather_ids(const uint32_t *ids, const uint32_t *indexes, size_t count)
{
    uint32_t *gathered = NEW_COPY(uint32_t, indexes, count);
    relabel_ids(gathered, count, ids);
    return gathered;
}

DEVICE_INLINE void gather_edge(size_t i, UnsortedRows rows, Edges edges, int64_t time_mask)
{
    const uint32_t *indexes = rows.csr.targets;
    if (BACKEND_MEMORY_SPACE == MEMORY_HOST && i + PREFETCH_DISTANCE < rows.csr.entry_count) {
        prefetch(&edges.targets[indexes[i + PREFETCH_DISTANCE]]);
        prefetch(&edges.times[indexes[i + PREFETCH_DISTANCE]]);
    }
    rows.targets[i] = edges.targets[indexes[i]];
    rows.times[i] = edges.times[indexes[i]] ^ time_mask;
}

DEVICE_INLINE void copy_entry(UnsortedRows rows, size_t from, Adjacency sorted, size_t to)
{
    sorted.csr.targets[to] = rows.targets[from];
    sorted.csr.edge_ids[to] = rows.csr.targets[from];
    sorted.times[to] = rows.times[from];
}

/* Copies the entry of a short row to its rank in the row. Accepts the entry of a long row instead. */
DEVICE_INLINE bool rank_short_row_entry(size_t i, uint32_t *entry, UnsortedRows rows, Adjacency sorted,
                                        size_t max_length)
{
    size_t first = rows.csr.offsets[rows.sources[i]], end = rows.csr.offsets[rows.sources[i] + 1];
    *entry = (uint32_t)i;
    if (end - first > max_length)
        return true;
    size_t index = first;
    int64_t time = rows.times[i];
    for (size_t other = first; other < end; other++)
        index += (rows.times[other] < time) | ((rows.times[other] == time) & (other < i));
    copy_entry(rows, i, sorted, index);
    return false;
}

DEVICE_INLINE void load_sort_key(size_t i, const uint32_t *entries, UnsortedRows rows, uint64_t *keys,
                                 uint64_t *values)
{
    keys[i] = encode_integer_order(rows.times[entries[i]]);
    values[i] = (uint64_t)rows.sources[entries[i]] << 32 | entries[i];
}

DEVICE_INLINE void split_sort_value(size_t i, const uint64_t *values, uint32_t *sources, uint32_t *entries)
{
    sources[i] = (uint32_t)(values[i] >> 32);
    entries[i] = (uint32_t)values[i];
}

DEVICE_INLINE void copy_long_row_entry(size_t i, const uint32_t *sources, Csr long_rows, UnsortedRows rows,
                                       Adjacency sorted)
{
    copy_entry(rows, long_rows.targets[i], sorted,
               rows.csr.offsets[sources[i]] + (i - long_rows.offsets[sources[i]]));
}

/* Most rows are short, and ranking their entries is several times faster than a radix sort of the times. */
static void sort_rows_by_time(UnsortedRows rows, Adjacency sorted)
{
    uint32_t *entries = NEW(uint32_t, rows.csr.entry_count);
    size_t max_length = select_threshold(MAX_SHORT_ROW_LENGTH, 3);
    size_t count = FILTER(rank_short_row_entry, rows.csr.entry_count, entries, rows, sorted, max_length);
    if (count > 0) {
        uint64_t *keys = NEW(uint64_t, count), *values = NEW(uint64_t, count);
        LAUNCH(load_sort_key, count, entries, rows, keys, values);
        sort_words(&keys, &values, count, 0, 64);
        uint32_t *sources = NEW(uint32_t, count);
        LAUNCH(split_sort_value, count, values, sources, entries);
        RELEASE(keys, values);
        Csr long_rows = group_into_csr(&sources, &entries, count, rows.csr.row_count);
        LAUNCH(copy_long_row_entry, count, sources, long_rows, rows, sorted);
        RELEASE(sources, long_rows.offsets);
    }
    RELEASE(entries);
}

/* `kept_edges` lists `count` indexes of edges, or is NULL for all of them. */
static Adjacency build_timed_adjacency(Edges edges, const uint32_t *kept_edges, size_t count,
                                       bool is_reversed)
{
    if (is_reversed)
        SWAP(edges.sources, edges.targets);
    uint32_t *indexes = kept_edges ? NEW_COPY(uint32_t, kept_edges, count) : create_identity(count);
    uint32_t *sources =
        kept_edges ? gather_ids(edges.sources, kept_edges, count) : NEW_COPY(uint32_t, edges.sources, count);
    Csr grouped = group_into_csr(&sources, &indexes, count, edges.node_count);
    UnsortedRows rows = {grouped, sources, NEW(uint32_t, count), NEW(int64_t, count)};
    int64_t time_mask = is_reversed ? -1 : 0;
    LAUNCH(gather_edge, count, rows, edges, time_mask);

    Adjacency sorted = {grouped, NEW(int64_t, count)};
    sorted.csr.targets = NEW(uint32_t, count);
    sorted.csr.edge_ids = NEW(uint32_t, count);
    sort_rows_by_time(rows, sorted);
    RELEASE(indexes, sources, rows.targets, rows.times);
    return sorted;
}

CycleGraph build_timed_graph(Edges edges)
{
    CycleGraph graph = {};
    graph.forward = build_timed_adjacency(edges, nullptr, edges.count, false);
    return graph;
}

/* From the exponent of the degree, and smaller for a larger degree. */
DEVICE_INLINE void classify_degree(size_t node, uint32_t *degrees)
{
    degrees[node] = 1023 + 63 - (uint32_t)(double_to_bits(degrees[node] + 1.0) >> 52);
}

/* A search avoids the rows before its root, so with the hubs first, few searches pass through one. */
static uint32_t *order_by_degree(Entries entries, uint32_t node_count)
{
    uint32_t *degrees = NEW_ZEROED(uint32_t, node_count), *nodes = create_identity(node_count);
    count_occurrences(entries.rows, entries.count, degrees);
    count_occurrences(entries.columns, entries.count, degrees);
    LAUNCH(classify_degree, node_count, degrees);
    sort_ids(&degrees, &nodes, node_count, 6);
    RELEASE(degrees);
    return nodes;
}

static CycleGraph build_untimed_graph(Edges edges, const uint32_t *kept_edges, size_t count)
{
    uint32_t *sources = gather_ids(edges.sources, kept_edges, count),
             *targets = gather_ids(edges.targets, kept_edges, count);
    Entries entries = {count, sources, targets, nullptr, false};
    CycleGraph graph = {};
    graph.nodes = order_by_degree(entries, edges.node_count);
    graph.rows = create_inverse(graph.nodes, edges.node_count);
    relabel_ids(sources, count, graph.rows);
    relabel_ids(targets, count, graph.rows);
    graph.forward.csr = merge_into_csr(entries, edges.node_count, edges.node_count, DUPLICATES_DROP, nullptr);
    SWAP(entries.rows, entries.columns);
    graph.reversed.csr =
        merge_into_csr(entries, edges.node_count, edges.node_count, DUPLICATES_DROP, nullptr);
    RELEASE(sources, targets);
    return graph;
}

DEVICE_INLINE bool is_cyclic_edge(size_t e, uint32_t *edge, Edges edges, const uint32_t *components,
                                  const uint32_t *sizes, uint32_t min_length)
{
    uint32_t component = components[edges.sources[e]];
    *edge = (uint32_t)e;
    return component == components[edges.targets[e]] && sizes[component] >= min_length;
}

CycleGraph build_cyclic_subgraph(Edges edges, const uint32_t *components, uint32_t min_length)
{
    uint32_t *sizes = NEW_ZEROED(uint32_t, edges.node_count), *kept_edges = NEW(uint32_t, edges.count);
    count_occurrences(components, edges.node_count, sizes);
    size_t count = FILTER(is_cyclic_edge, edges.count, kept_edges, edges, components, sizes, min_length);
    RELEASE(sizes);
    CycleGraph graph = {};
    if (edges.times) {
        graph.forward = build_timed_adjacency(edges, kept_edges, count, false);
        graph.reversed = build_timed_adjacency(edges, kept_edges, count, true);
    } else {
        graph = build_untimed_graph(edges, kept_edges, count);
    }
    RELEASE(kept_edges);
    return graph;
}

void release_cycle_graph(CycleGraph *graph)
{
    release_csr(&graph->forward.csr);
    release_csr(&graph->reversed.csr);
    RELEASE(graph->forward.times, graph->reversed.times, graph->nodes, graph->rows);
}
