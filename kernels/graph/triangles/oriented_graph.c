#include "graph/triangles/oriented_graph.h"

#include "backend/team.h"
#include "primitives/csr.h"
#include "runtime/memory.h"

typedef struct Orientation {
    const uint8_t *degree_classes;
    uint64_t end_rank;
    uint32_t *out_degrees;
    uint32_t *successors;
} Orientation;

DEVICE_INLINE void init_degree(size_t node, Csr graph, uint32_t *degrees, uint8_t *degree_classes)
{
    degrees[node] = (uint32_t)get_degree(graph, node);
    degree_classes[node] = compute_degree_class(degrees[node]);
}

uint8_t *create_degree_classes(Csr graph, uint32_t *degrees)
{
    uint8_t *degree_classes = NEW(uint8_t, graph.row_count);
    LAUNCH(init_degree, graph.row_count, graph, degrees, degree_classes);
    return degree_classes;
}

DEVICE_INLINE bool is_successor(uint32_t neighbor, uint64_t own_rank, Orientation state)
{
    uint64_t rank = get_degree_rank(state.degree_classes, neighbor);
    return (rank > own_rank) & (rank < state.end_rank);
}

DEVICE_INLINE void orient_short_row(size_t node, Csr graph, uint32_t max_degree, Orientation state)

{
    uint64_t first = graph.offsets[node], end = graph.offsets[node + 1];
    uint64_t rank = get_degree_rank(state.degree_classes, (uint32_t)node);
    uint32_t count = 0;
    for (uint64_t entry = first; entry < end && end - first <= max_degree; entry++) {
        prefetch(&state.degree_classes[graph.targets[MIN(entry + 32, graph.entry_count - 1)]]);
        state.successors[first + count] = graph.targets[entry];
        count += is_successor(graph.targets[entry], rank, state);
    }
    state.out_degrees[node] = count;
}

DEVICE_INLINE void orient_row(size_t i, Team team, RowBatch batch, Csr graph, Orientation state)
{
    prefetch_neighbor_values(i, batch, graph, state.degree_classes, sizeof(uint8_t));
    RowTask task = get_row_task(batch, i);
    uint32_t *count = (uint32_t *)team.scratch, *first = count + 1, *successors = count + 2;
    const uint32_t *neighbors = graph.targets + graph.offsets[task.row] + task.first;
    uint64_t rank = get_degree_rank(state.degree_classes, task.row);
    if (team.lane == 0)
        *count = 0;
    synchronize_team(team);
    for (uint32_t k = team.lane; k < task.length; k += team.size) {
        uint32_t neighbor = neighbors[k];
        append_in_team(successors, count, neighbor, is_successor(neighbor, rank, state));
    }
    reserve_row_entries(team, task, count, first, state.out_degrees);
    uint32_t *destination = state.successors + graph.offsets[task.row] + *first, successor_count = *count;
    for (uint32_t k = team.lane; k < successor_count; k += team.size)
        destination[k] = successors[k];
}

DEVICE_INLINE void pack_list(size_t node, Csr graph, const uint32_t *out_degrees, uint64_t *lists)
{
    lists[node] = graph.offsets[node] << LENGTH_BITS | out_degrees[node];
}

OrientedGraph orient_by_degree(Csr graph, const RowSchedule *long_rows, const uint8_t *degree_classes,
                               uint64_t end_rank)
{
    OrientedGraph oriented = {NEW(uint32_t, graph.entry_count), NEW(uint64_t, graph.row_count)};
    Orientation state = {degree_classes, end_rank, NEW(uint32_t, graph.row_count), oriented.successors};
    LAUNCH(orient_short_row, graph.row_count, graph, MAX_SHORT_DEGREE, state);
    LAUNCH_TIERS(orient_row, long_rows, 0, TIER_COUNT, sizeof(uint32_t), graph, state);
    LAUNCH(pack_list, graph.row_count, graph, state.out_degrees, oriented.lists);
    RELEASE(state.out_degrees);
    return oriented;
}
