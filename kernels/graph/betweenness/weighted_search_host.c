/* Brandes's algorithm with positive lengths, and without predecessor lists. */
#include "backend/csr_matrix.h"
#include "backend/device.h"
#include "graph/betweenness/path_count.h"
#include "graph/betweenness/source_search.h"
#include "primitives/node_heap.h"

/* Lengths that differ by this fraction are equal, so that 0.1 + 0.2 ties with 0.3. */
static constexpr double LENGTH_TOLERANCE = 1e-13;

/* Dijkstra's algorithm. Afterwards heap.indexes has each reached node's index in `order`. */
static void order_by_distance(Search *search, uint32_t source)
{
    Csr graph = search->graph;
    double *distances = search->distances;
    search->reached_count = 0;
    distances[source] = 0;
    for (insert_heap_node(&search->heap, source, 0); search->heap.count > 0;) {
        uint32_t node = extract_heap_min(&search->heap);
        search->heap.indexes[node] = (uint32_t)search->reached_count;
        search->order[search->reached_count++] = node;
        for (uint64_t e = graph.offsets[node], end = graph.offsets[node + 1]; e < end; e++) {
            uint32_t target = graph.targets[e];
            double distance = distances[node] + graph.values[e];
            if (distance >= distances[target])
                continue;
            if (isinf(distances[target]))
                insert_heap_node(&search->heap, target, distance);
            else
                decrease_heap_key(&search->heap, target, distance);
            distances[target] = distance;
        }
    }
}

/* The order excludes cycles of lengths that rounding loses. An infinite length fails the comparison. */
DEVICE_INLINE bool is_on_shortest_path(const Search *search, size_t index, double distance, uint64_t e)
{
    uint32_t target = search->graph.targets[e];
    double target_distance = search->distances[target];
    return distance + search->graph.values[e] - target_distance <= LENGTH_TOLERANCE * target_distance &&
           search->heap.indexes[target] > index;
}

void search_with_lengths(Search *search, uint32_t source)
{
    Csr graph = search->graph;
    order_by_distance(search, source);
    for (size_t i = 0; i < search->reached_count; i++) {
        uint32_t node = search->order[i];
        double distance = search->distances[node];
        for (uint64_t e = graph.offsets[node], end = graph.offsets[node + 1]; e < end; e++)
            if (is_on_shortest_path(search, i, distance, e))
                add_path_count(&search->counts[graph.targets[e]], search->counts[node]);
    }
    for (size_t i = search->reached_count - 1; i > 0; i--) {
        uint32_t node = search->order[i];
        double distance = search->distances[node], successor_sum = 0;
        for (uint64_t e = graph.offsets[node], end = graph.offsets[node + 1]; e < end; e++)
            if (is_on_shortest_path(search, i, distance, e))
                successor_sum += scale_coefficient(search->counts[graph.targets[e]], search->counts[node]);
        search->dependencies[node] +=
            convert_count_to_coefficient(&search->counts[node].value, successor_sum);
    }
    for (size_t i = 0; i < search->reached_count; i++)
        search->distances[search->order[i]] = INFINITY;
}
