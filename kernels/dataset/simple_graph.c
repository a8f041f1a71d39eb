#include "dataset/simple_graph.h"

#include "backend/device.h"
#include "primitives/csr.h"
#include "runtime/memory.h"

/* The adjacency matrix on one side of its diagonal. */
typedef struct HalfMatrix {
    Csr csr;
    uint32_t *rows; /* of each entry */
} HalfMatrix;

/* A self-loop goes to an extra last row. */
DEVICE_INLINE void order_endpoints(size_t e, Edges edges, uint32_t *rows, uint32_t *columns)
{
    uint32_t source = edges.sources[e], target = edges.targets[e];
    rows[e] = source == target ? edges.node_count : MIN(source, target);
    columns[e] = MAX(source, target);
}

DEVICE_INLINE void add_offsets(size_t row, HalfMatrix lower, HalfMatrix upper, Csr graph)
{
    graph.offsets[row] = lower.csr.offsets[row] + upper.csr.offsets[row];
}

/* A row has its entries of `lower`, and then those of `upper`, so it is sorted. */
DEVICE_INLINE void interleave_entries(size_t i, HalfMatrix lower, HalfMatrix upper, Csr graph)
{
    graph.targets[i + upper.csr.offsets[lower.rows[i]]] = lower.csr.targets[i];
    graph.targets[i + lower.csr.offsets[upper.rows[i] + 1]] = upper.csr.targets[i];
}

Csr build_simple_graph(Edges edges)
{
    uint32_t node_count = edges.node_count;
    uint32_t *rows = NEW(uint32_t, edges.count), *columns = NEW(uint32_t, edges.count);
    LAUNCH(order_endpoints, edges.count, edges, rows, columns);
    Entries entries = {edges.count, rows, columns, nullptr, false};
    HalfMatrix lower, upper;
    upper.csr = merge_into_csr(entries, node_count + 1, node_count, DUPLICATES_DROP, &upper.rows);
    size_t pair_count;
    download_memory(&pair_count, upper.csr.offsets + node_count, sizeof pair_count);

    /* The sort is stable, so the transposed rows are sorted too. */
    lower.rows = (uint32_t *)copy_memory(rows, upper.csr.targets, pair_count * sizeof *rows);
    copy_memory(columns, upper.rows, pair_count * sizeof *columns);
    lower.csr = group_into_csr(&lower.rows, &columns, pair_count, node_count);

    Csr graph = {};
    graph.row_count = graph.column_count = node_count;
    graph.entry_count = 2 * pair_count;
    graph.offsets = NEW(uint64_t, (size_t)node_count + 1);
    graph.targets = NEW(uint32_t, graph.entry_count);
    LAUNCH(add_offsets, (size_t)node_count + 1, lower, upper, graph);
    LAUNCH(interleave_entries, pair_count, lower, upper, graph);
    release_csr(&lower.csr);
    release_csr(&upper.csr);
    RELEASE(lower.rows, upper.rows);
    return graph;
}
