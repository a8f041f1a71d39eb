/* Dijkstra's algorithm on an indexed heap. The weights must not be negative. */
#include "graph/dijkstra_host.h"

#include "backend/bits.h"
#include "backend/device.h"
#include "primitives/node_heap.h"
#include "runtime/memory.h"

void run_dijkstra(Csr graph, uint64_t *distances, double max_distance)
{
    NodeHeap heap = {NEW(HeapEntry, graph.row_count), NEW_FILLED(uint32_t, graph.row_count, 0xFF), 0};
    for (uint32_t node = 0; node < graph.row_count; node++)
        if (distances[node] == 0)
            insert_or_decrease_key(&heap, node, 0);
    while (heap.count > 0) {
        uint32_t node = extract_heap_min(&heap);
        for (uint64_t e = graph.offsets[node]; e < graph.offsets[node + 1]; e++) {
            uint64_t distance = double_to_bits(bits_to_double(distances[node]) + graph.values[e]);
            if (distance < distances[graph.targets[e]] && bits_to_double(distance) <= max_distance) {
                distances[graph.targets[e]] = distance;
                insert_or_decrease_key(&heap, graph.targets[e], bits_to_double(distance));
            }
        }
    }
    RELEASE(heap.entries, heap.indexes);
}
