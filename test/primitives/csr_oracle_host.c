#include "csr_oracle.h"

#include "common/direction.h"
#include "harness.h"
#include "runtime/memory.h"

#include <stdlib.h>

/* A weight or edge id that the properties do not request is 0. */
typedef struct CsrEntry {
    uint32_t row, column;
    double weight;
    uint32_t edge_id;
} CsrEntry;

static int compare_entries(const void *left, const void *right)
{
    const CsrEntry *a = left, *b = right;
    if (a->row != b->row)
        return a->row < b->row ? -1 : 1;
    if (a->column != b->column)
        return a->column < b->column ? -1 : 1;
    if (a->weight != b->weight)
        return a->weight < b->weight ? -1 : 1;
    return (a->edge_id > b->edge_id) - (a->edge_id < b->edge_id);
}

/* Writes the entries before duplicates are merged, and returns their number. */
static size_t list_entries(Edges edges, CsrProperties properties, CsrEntry *entries)
{
    double *max_weights = NEW_ON_HOST(double, edges.node_count);
    for (size_t e = 0; edges.weights && e < edges.count; e++)
        max_weights[edges.sources[e]] = fmax(max_weights[edges.sources[e]], edges.weights[e]);
    size_t count = 0;
    for (uint32_t e = 0; e < edges.count; e++) {
        uint32_t source = edges.sources[e], target = edges.targets[e];
        uint32_t edge_id = properties.has_edge_ids ? e : 0;
        double weight = properties.weights == WEIGHTS_NONE ? 0 : edges.weights ? edges.weights[e] : 1;
        if (properties.weights == WEIGHTS_RELATIVE && max_weights[source] > 0)
            weight /= max_weights[source];
        if (source == target && properties.self_loops == SELF_LOOPS_DROP)
            continue;
        if (properties.direction & DIRECTION_OUT)
            entries[count++] = (CsrEntry){source, target, weight, edge_id};
        if (properties.direction & DIRECTION_IN)
            entries[count++] = (CsrEntry){target, source, weight, edge_id};
    }
    RELEASE(max_weights);
    return count;
}

/* The entries are sorted, so the first of each run is the result unless the weights are summed. */
static size_t merge_duplicates(CsrEntry *entries, size_t count, DuplicatePolicy policy)
{
    size_t merged_count = 0;
    for (size_t first = 0, end; first < count; first = end) {
        CsrEntry merged = entries[first];
        for (end = first + 1;
             end < count && entries[end].row == merged.row && entries[end].column == merged.column; end++)
            if (policy == DUPLICATES_SUM) {
                merged.weight += entries[end].weight;
                merged.edge_id = MIN(merged.edge_id, entries[end].edge_id);
            }
        entries[merged_count++] = merged;
    }
    return merged_count;
}

static CsrEntry *download_entries(Csr csr)
{
    const uint64_t *offsets = DOWNLOAD(uint64_t, csr.offsets, csr.row_count + 1);
    const uint32_t *targets = DOWNLOAD(uint32_t, csr.targets, csr.entry_count);
    const uint32_t *edge_ids = DOWNLOAD(uint32_t, csr.edge_ids, csr.entry_count);
    const double *weights = DOWNLOAD(double, csr.values, csr.entry_count);
    CsrEntry *entries = NEW_ON_HOST(CsrEntry, csr.entry_count);
    ASSERT_EQUAL(offsets[0], 0);
    ASSERT_EQUAL(offsets[csr.row_count], csr.entry_count);
    for (uint32_t row = 0; row < csr.row_count; row++) {
        ASSERT_TRUE(offsets[row] <= offsets[row + 1] && offsets[row + 1] <= csr.entry_count);
        for (size_t i = offsets[row]; i < offsets[row + 1]; i++)
            entries[i] = (CsrEntry){row, targets[i], weights ? weights[i] : 0, edge_ids ? edge_ids[i] : 0};
    }
    RELEASE(offsets, targets, edge_ids, weights);
    return entries;
}

void assert_csr_matches(Csr csr, Edges edges, CsrProperties properties)
{
    CsrEntry *expected = NEW_ON_HOST(CsrEntry, 2 * edges.count);
    size_t count = list_entries(edges, properties, expected);
    qsort(expected, count, sizeof *expected, compare_entries);
    if (properties.duplicates != DUPLICATES_KEEP)
        count = merge_duplicates(expected, count, properties.duplicates);
    ASSERT_EQUAL(csr.row_count, edges.node_count);
    ASSERT_EQUAL(csr.column_count, edges.node_count);
    ASSERT_EQUAL(csr.entry_count, count);

    CsrEntry *actual = download_entries(csr);
    if (properties.duplicates == DUPLICATES_KEEP) /* the order within a row is then unspecified */
        qsort(actual, count, sizeof *actual, compare_entries);
    for (size_t i = 0; i < count; i++) {
        ASSERT_EQUAL(actual[i].row, expected[i].row);
        ASSERT_EQUAL(actual[i].column, expected[i].column);
        ASSERT_EQUAL(actual[i].edge_id, expected[i].edge_id);
        ASSERT_TRUE(actual[i].weight == expected[i].weight);
    }
    RELEASE(actual, expected);
}
