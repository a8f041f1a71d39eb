#include "graph/simple_cycles/cycle_list.h"

#include "backend/counting.h"
#include "backend/device.h"
#include "common/error_code.h"
#include "common/result_format.h"
#include "common/selection.h"
#include "common/size_limits.h"
#include "dataset/key_list.h"
#include "dataset/key_order.h"
#include "graph/simple_cycles/return_filter.h"
#include "primitives/arrays.h"
#include "runtime/error.h"
#include "runtime/memory.h"
#include "runtime/result_limit.h"

static constexpr size_t RESULT_ROW_BYTES = 4 * sizeof(uint32_t) + sizeof(int64_t);
static constexpr size_t MAX_RESULT_ROWS = INT32_MAX;
static constexpr uint32_t TIMED_WORDS_PER_STEP = 3;

void extend_cycle_list(CycleList *cycles, size_t count, uint32_t length, int32_t max_cycles)
{
    cycles->count += count;
    cycles->row_count += count * length;
    if (max_cycles != UNLIMITED && cycles->count > (size_t)max_cycles)
        raise_error(ERROR_LIMIT_EXCEEDED,
                    "the number of cycles exceeds max_cycles, which is %d: raise it, or lower max_length or "
                    "max_duration",
                    max_cycles);
    if (cycles->row_count > MAX_RESULT_ROWS)
        raise_error(ERROR_LIMIT_EXCEEDED, "the cycles have more than %zu edges, the limit of a result's rows",
                    MAX_RESULT_ROWS);
    check_result_rows(cycles->row_count, RESULT_ROW_BYTES);
    RESERVE(cycles->lengths, cycles->count);
    RESERVE(cycles->entries, cycles->row_count);
}

typedef struct CycleRows {
    CycleList cycles;
    const uint64_t *starts; /* of each cycle in `cycles.entries` */
    CycleGraph graph;
    Edges edges;
    uint64_t *id_orders; /* without times: of each entry's preferred edge; NULL if the edges have no ids */
} CycleRows;

DEVICE_INLINE uint32_t get_entry_target(CycleGraph graph, uint32_t entry)
{
    uint32_t row = graph.forward.csr.targets[entry];
    return graph.nodes ? graph.nodes[row] : row;
}

DEVICE_INLINE void reverse_entries(uint32_t *entries, uint32_t first, uint32_t end)
{
    for (; first + 1 < end; first++, end--)
        SWAP(entries[first], entries[end - 1]);
}

DEVICE_INLINE void rotate_to_smallest_node(size_t cycle, CycleRows rows)
{
    uint32_t *entries = rows.cycles.entries + rows.starts[cycle], length = rows.cycles.lengths[cycle];
    uint32_t last_step = 0;
    for (uint32_t step = 1; step < length; step++)
        if (get_entry_target(rows.graph, entries[step]) < get_entry_target(rows.graph, entries[last_step]))
            last_step = step;
    reverse_entries(entries, 0, last_step + 1);
    reverse_entries(entries, last_step + 1, length);
    reverse_entries(entries, 0, length);
}

DEVICE_INLINE uint32_t get_step_source(CycleRows rows, size_t cycle, uint32_t step)
{
    uint32_t previous_step = step > 0 ? step - 1 : rows.cycles.lengths[cycle] - 1;
    return get_entry_target(rows.graph, rows.cycles.entries[rows.starts[cycle] + previous_step]);
}

DEVICE_INLINE void mark_cycle_edges(size_t cycle, CycleRows rows, ReturnFilter cycle_edges)
{
    for (uint32_t step = 0; step < rows.cycles.lengths[cycle]; step++)
        mark_return(cycle_edges, get_entry_target(rows.graph, rows.cycles.entries[rows.starts[cycle] + step]),
                    get_step_source(rows, cycle, step), 1);
}

DEVICE_INLINE void update_id_order(size_t e, CycleRows rows, ReturnFilter cycle_edges)
{
    if (!can_return(cycle_edges, rows.edges.targets[e], rows.edges.sources[e], 1))
        return;
    Csr csr = rows.graph.forward.csr;
    uint32_t source = rows.graph.rows[rows.edges.sources[e]], target = rows.graph.rows[rows.edges.targets[e]];
    uint32_t end = (uint32_t)csr.offsets[source + 1];
    uint32_t entry = find_first_target(csr.targets, (uint32_t)csr.offsets[source], end, target);
    uint64_t order = get_edge_id_order(rows.edges, e);
    if (entry < end && csr.targets[entry] == target && order < load_relaxed(&rows.id_orders[entry]))
        atomic_min(&rows.id_orders[entry], order);
}

/* For most edges, the filter avoids the search for their entry. */
static uint64_t *find_preferred_ids(CycleRows rows)
{
    size_t entry_count = rows.graph.forward.csr.entry_count,
           word_count = MIN(rows.cycles.row_count, entry_count);
    ReturnFilter cycle_edges = {NEW_ZEROED(uint32_t, word_count), (uint32_t)word_count, 1};
    rows.id_orders = NEW_FILLED(uint64_t, entry_count, 0xFF);
    LAUNCH(mark_cycle_edges, rows.cycles.count, rows, cycle_edges);
    LAUNCH(update_id_order, rows.edges.count, rows, cycle_edges);
    RELEASE(cycle_edges.words);
    return rows.id_orders;
}

/* A step after the first never starts with the word 0, so a cycle sorts before those that it is a prefix of.
 */
DEVICE_INLINE void write_sort_key(size_t cycle, CycleRows rows, KeyList keys, uint32_t words_per_step)
{
    keys.starts[cycle] = rows.starts[cycle] * words_per_step;
    if (cycle == keys.count)
        return;
    uint64_t *word = keys.words + keys.starts[cycle];
    Adjacency forward = rows.graph.forward;
    for (uint32_t step = 0; step < rows.cycles.lengths[cycle]; step++) {
        uint32_t entry = rows.cycles.entries[rows.starts[cycle] + step];
        if (forward.times)
            *word++ = swap_bytes(encode_integer_order(forward.times[entry]));
        *word++ = swap_bytes(get_step_source(rows, cycle, step));
        if (forward.times)
            *word++ = swap_bytes(get_edge_id_order(rows.edges, forward.csr.edge_ids[entry]));
    }
}

static uint32_t *order_cycles(CycleRows rows)
{
    uint32_t words_per_step = rows.graph.forward.times ? TIMED_WORDS_PER_STEP : 1;
    size_t count = rows.cycles.count, word_count = rows.cycles.row_count * words_per_step;
    KeyList keys = {count, word_count, 0, NEW(uint64_t, word_count), NEW(uint64_t, count + 1)};
    LAUNCH(write_sort_key, count + 1, rows, keys, words_per_step);
    uint32_t *order = order_keys(keys);
    RELEASE(keys.words, keys.starts);
    return order;
}

typedef struct CycleColumns {
    uint32_t *cycles, *steps, *sources, *targets;
    int64_t *edge_ids;
} CycleColumns;

DEVICE_INLINE int64_t get_entry_edge_id(CycleRows rows, uint32_t entry)
{
    if (rows.graph.forward.times)
        return get_edge_id(rows.edges, rows.graph.forward.csr.edge_ids[entry]);
    return rows.id_orders ? (int64_t)(rows.id_orders[entry] - INT64_MAX) : NO_EDGE_ID;
}

DEVICE_INLINE void write_cycle_rows(size_t i, CycleRows rows, const uint32_t *order,
                                    const uint64_t *first_rows, CycleColumns columns)
{
    uint32_t cycle = order[i];
    for (uint32_t step = 0; step < rows.cycles.lengths[cycle]; step++) {
        size_t row = first_rows[i] + step;
        uint32_t entry = rows.cycles.entries[rows.starts[cycle] + step];
        columns.cycles[row] = (uint32_t)i + 1;
        columns.steps[row] = step;
        columns.sources[row] = get_step_source(rows, cycle, step);
        columns.targets[row] = get_entry_target(rows.graph, entry);
        columns.edge_ids[row] = get_entry_edge_id(rows, entry);
    }
}

void add_cycle_columns(Result *result, CycleList cycles, CycleGraph graph, Edges edges)
{
    uint64_t *starts = NEW(uint64_t, cycles.count + 1);
    scan_counts(cycles.lengths, starts, cycles.count);
    CycleRows rows = {cycles, starts, graph, edges, nullptr};
    if (!graph.forward.times)
        LAUNCH(rotate_to_smallest_node, cycles.count, rows);
    if (!graph.forward.times && edges.ids && cycles.count > 0)
        rows.id_orders = find_preferred_ids(rows);
    uint32_t *order = order_cycles(rows), *ordered_lengths = NEW_COPY(uint32_t, order, cycles.count);
    uint64_t *first_rows = NEW(uint64_t, cycles.count + 1);
    relabel_ids(ordered_lengths, cycles.count, cycles.lengths);
    size_t row_count = scan_counts(ordered_lengths, first_rows, cycles.count);

    CycleColumns columns = {NEW(uint32_t, row_count), NEW(uint32_t, row_count), NEW(uint32_t, row_count),
                            NEW(uint32_t, row_count), NEW(int64_t, row_count)};
    LAUNCH(write_cycle_rows, cycles.count, rows, order, first_rows, columns);
    RELEASE(starts, rows.id_orders, order, ordered_lengths, first_rows);
    result->row_count = row_count;
    add_result_column(result, ENCODING_UINT32, columns.cycles);
    add_result_column(result, ENCODING_UINT32, columns.steps);
    add_result_column(result, ENCODING_UINT32, columns.sources);
    add_result_column(result, ENCODING_UINT32, columns.targets);
    add_result_column(result, ENCODING_INT64, columns.edge_ids);
}
