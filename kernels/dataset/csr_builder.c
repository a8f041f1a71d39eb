#include "dataset/csr_builder.h"

#include "backend/bits.h"
#include "backend/device.h"
#include "common/direction.h"
#include "common/error_code.h"
#include "dataset/simple_graph.h"
#include "primitives/arrays.h"
#include "primitives/csr.h"
#include "runtime/error.h"
#include "runtime/memory.h"

/* A zero is skipped because the bits of -0.0 would order above every weight. */
DEVICE_INLINE void update_max_weight(size_t e, Edges edges, uint64_t *max_weights)
{
    uint64_t *max_weight = &max_weights[edges.sources[e]], weight = double_to_bits(edges.weights[e]);
    if (edges.weights[e] > 0 && weight > load_relaxed(max_weight))
        atomic_max(max_weight, weight);
}

DEVICE_INLINE void scale_weight(size_t e, Edges edges, const uint64_t *max_weights, double *scaled_weights)
{
    double weight = edges.weights[e];
    scaled_weights[e] = weight > 0 ? weight / bits_to_double(max_weights[edges.sources[e]]) : 0;
}

/* Only ratios among a node's outgoing weights matter. With the largest as 1, no sum can overflow. */
static double *compute_relative_weights(Edges edges)
{
    uint64_t *max_weights = NEW_ZEROED(uint64_t, edges.node_count);
    double *scaled_weights = NEW(double, edges.count);
    LAUNCH(update_max_weight, edges.count, edges, max_weights);
    LAUNCH(scale_weight, edges.count, edges, max_weights, scaled_weights);
    RELEASE(max_weights);
    return scaled_weights;
}

/* With DIRECTION_BOTH, edge e gives the entries 2e and 2e + 1. */
DEVICE_INLINE size_t get_entry_edge(size_t entry, CsrProperties properties)
{
    return properties.direction == DIRECTION_BOTH ? entry / 2 : entry;
}

/* The entry's row and column. A dropped self-loop goes to an extra last row. */
DEVICE_INLINE Pair get_entry(size_t entry, Edges edges, CsrProperties properties)
{
    size_t e = get_entry_edge(entry, properties);
    if (properties.self_loops == SELF_LOOPS_DROP && edges.sources[e] == edges.targets[e])
        return make_pair(edges.node_count, 0);
    bool is_reversed =
        properties.direction == DIRECTION_BOTH ? entry % 2 == 1 : properties.direction == DIRECTION_IN;
    /* A caller that needs only the column reads one array. */
    return make_pair((is_reversed ? edges.targets : edges.sources)[e],
                     (is_reversed ? edges.sources : edges.targets)[e]);
}

DEVICE_INLINE double get_edge_weight(Edges edges, size_t e)
{
    return edges.weights ? edges.weights[e] : 1;
}

/* `values` may be NULL. */
DEVICE_INLINE void write_entry(size_t i, Edges edges, CsrProperties properties, uint32_t *rows,
                               uint32_t *columns, double *values)
{
    Pair entry = get_entry(i, edges, properties);
    rows[i] = entry.first;
    columns[i] = entry.second;
    if (values)
        values[i] = edges.weights[get_entry_edge(i, properties)];
}

/* On entry, csr.targets contains each entry's index before the sort. */
DEVICE_INLINE void gather_entry(size_t i, Edges edges, CsrProperties properties, Csr csr)
{
    size_t entry = csr.targets[i], e = get_entry_edge(entry, properties);
    csr.targets[i] = get_entry(entry, edges, properties).second;
    if (csr.values)
        csr.values[i] = get_edge_weight(edges, e);
    if (csr.edge_ids)
        csr.edge_ids[i] = (uint32_t)e;
}

DEVICE_INLINE void update_edge_id(size_t i, Edges edges, CsrProperties properties, Csr csr)
{
    Pair entry = get_entry(i, edges, properties);
    size_t e = get_entry_edge(i, properties), low = csr.offsets[entry.first],
           high = csr.offsets[entry.first + 1];
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        if (csr.targets[middle] <= entry.second)
            low = middle;
        else
            high = middle;
    }
    if (properties.duplicates == DUPLICATES_MIN && csr.values[low] != get_edge_weight(edges, e))
        return;
    uint64_t order = get_edge_id_order(edges, e);
    for (uint32_t best = UINT32_MAX; best == UINT32_MAX || order < get_edge_id_order(edges, best) ||
                                     (order == get_edge_id_order(edges, best) && e < best);) {
        uint32_t observed = atomic_compare_swap(&csr.edge_ids[low], best, (uint32_t)e);
        if (observed == best)
            return;
        best = observed;
    }
}

static void check_entry_count(size_t entry_count)
{
    if (entry_count > UINT32_MAX)
        raise_error(ERROR_LIMIT_EXCEEDED, "the graph has %zu directed edges, and the limit is %u",
                    entry_count, UINT32_MAX);
}

static Csr group_entries(Edges edges, CsrProperties properties, size_t entry_count, uint32_t row_count)
{
    uint32_t *rows = NEW(uint32_t, entry_count), *columns = NEW(uint32_t, entry_count);
    LAUNCH(write_entry, entry_count, edges, properties, rows, columns, (double *)nullptr);
    bool has_values = properties.weights != WEIGHTS_NONE,
         needs_permutation = has_values || properties.has_edge_ids;
    if (needs_permutation) {
        check_entry_count(entry_count);
        fill_identity(columns, entry_count);
    }
    Csr csr = group_into_csr(&rows, &columns, entry_count, row_count);
    RELEASE(rows);
    if (needs_permutation) {
        csr.values = has_values ? NEW(double, entry_count) : nullptr;
        csr.edge_ids = properties.has_edge_ids ? NEW(uint32_t, entry_count) : nullptr;
        LAUNCH(gather_entry, entry_count, edges, properties, csr);
    }
    return csr;
}

static Csr merge_entries(Edges edges, CsrProperties properties, size_t entry_count, uint32_t row_count)
{
    Entries entries = {entry_count, edges.sources, edges.targets, edges.weights, false};
    bool needs_copy = properties.direction == DIRECTION_BOTH || properties.self_loops == SELF_LOOPS_DROP;
    if (needs_copy) {
        uint32_t *rows = NEW(uint32_t, entry_count), *columns = NEW(uint32_t, entry_count);
        double *values = edges.weights ? NEW(double, entry_count) : nullptr;
        LAUNCH(write_entry, entry_count, edges, properties, rows, columns, values);
        entries.rows = rows;
        entries.columns = columns;
        entries.values = values;
    } else if (properties.direction == DIRECTION_IN) {
        SWAP(entries.rows, entries.columns);
    }
    Csr csr = merge_into_csr(entries, row_count, edges.node_count, properties.duplicates, nullptr);
    if (needs_copy)
        RELEASE(entries.rows, entries.columns, entries.values);
    if (properties.has_edge_ids) {
        check_entry_count(edges.count);
        csr.edge_ids = NEW_FILLED(uint32_t, csr.entry_count, 0xFF);
        LAUNCH(update_edge_id, entry_count, edges, properties, csr);
    }
    return csr;
}

Csr build_csr(Edges edges, CsrProperties properties)
{
    if (properties.direction == DIRECTION_BOTH && properties.duplicates == DUPLICATES_DROP &&
        properties.self_loops == SELF_LOOPS_DROP && !properties.has_edge_ids)
        return build_simple_graph(edges);
    double *relative_weights =
        properties.weights == WEIGHTS_RELATIVE && edges.weights ? compute_relative_weights(edges) : nullptr;
    if (properties.weights != WEIGHTS_INPUT)
        edges.weights = relative_weights;
    size_t entry_count = properties.direction == DIRECTION_BOTH ? 2 * edges.count : edges.count;
    uint32_t row_count = edges.node_count + (properties.self_loops == SELF_LOOPS_DROP);
    Csr csr = properties.duplicates == DUPLICATES_KEEP
                  ? group_entries(edges, properties, entry_count, row_count)
                  : merge_entries(edges, properties, entry_count, row_count);
    RELEASE(relative_weights);
    if (row_count > edges.node_count)
        download_memory(&csr.entry_count, csr.offsets + edges.node_count, sizeof csr.entry_count);
    csr.row_count = csr.column_count = edges.node_count;
    return csr;
}
