/* The endpoint with more successors puts them in a hash set, and looks up those of the other, its partner. */
#include "graph/triangles/list_intersection.h"

#include "backend/device.h"
#include "backend/team.h"

/* A neighbor with fewer successors than `node`, but not none. Of two with as many, the smaller. */
DEVICE_INLINE bool is_partner(uint32_t neighbor, uint64_t neighbor_list, uint32_t node, uint32_t out_degree)
{
    uint32_t length = get_list_length(neighbor_list);
    return (length > 0) & (((uint64_t)length << 32 | neighbor) < ((uint64_t)out_degree << 32 | node));
}

/* Compares every pair, since both lists are short. */
DEVICE_INLINE void count_short_row(size_t node, Csr graph, uint32_t max_degree, OrientedGraph oriented,
                                   uint64_t *triangle_counts)
{
    uint64_t first = graph.offsets[node], end = graph.offsets[node + 1];
    uint32_t out_degree = get_list_length(oriented.lists[node]);
    for (uint64_t entry = first; entry < end && end - first <= max_degree; entry++) {
        if (BACKEND_MEMORY_SPACE == MEMORY_HOST && entry + 48 < graph.entry_count) {
            prefetch(&oriented.lists[graph.targets[entry + 48]]);
            prefetch(&oriented.successors[oriented.lists[graph.targets[entry + 16]] >> LENGTH_BITS]);
        }
        if (out_degree < 2)
            continue;
        uint32_t neighbor = graph.targets[entry];
        uint64_t list = oriented.lists[neighbor];
        if (!is_partner(neighbor, list, (uint32_t)node, out_degree))
            continue;
        const uint32_t *candidates = oriented.successors + (list >> LENGTH_BITS);
        for (uint32_t j = 0; j < get_list_length(list); j++)
            for (uint32_t k = 0; k < out_degree; k++)
                if (oriented.successors[first + k] == candidates[j]) {
                    atomic_add(&triangle_counts[node], 1);
                    atomic_add(&triangle_counts[neighbor], 1);
                    atomic_add(&triangle_counts[candidates[j]], 1);
                }
    }
}

/* The neighbors whose successors a task looks up, in scratch memory. */
typedef struct Partners {
    uint32_t count;
    uint64_t *lists;   /* of each of the task's neighbors */
    uint32_t *indexes; /* of the partners among them */
    uint32_t *triangle_counts;
} Partners;

/* A hash set of a node's successors, in scratch memory. */
typedef struct SuccessorSet {
    uint32_t slot_count;
    uint32_t *nodes;
    uint32_t *triangle_counts; /* for each slot */
} SuccessorSet;

/* After the partners, the rest of the scratch memory is slots. A sparse table has few collisions. */
#define PARTNER_BYTES (sizeof(uint64_t) + 2 * sizeof(uint32_t))
#define SLOTS_PER_ENTRY ((MAX_SCRATCH_BYTES_PER_ENTRY - PARTNER_BYTES) / (2 * sizeof(uint32_t)))
#define SLOTS_PER_MEMBER (BACKEND_MEMORY_SPACE == MEMORY_GPU ? 8 : 16)

DEVICE_INLINE Partners list_partners(Team team, RowTask task, Csr graph, OrientedGraph oriented)
{
    uint32_t *count = (uint32_t *)team.scratch;
    uint64_t *lists = get_scratch_body(team);
    Partners partners = {0, lists, (uint32_t *)(lists + task.length),
                         (uint32_t *)(lists + task.length) + task.length};
    const uint32_t *neighbors = graph.targets + graph.offsets[task.row] + task.first;
    uint32_t out_degree = get_list_length(oriented.lists[task.row]);
    if (team.lane == 0)
        *count = 0;
    for (uint32_t k = team.lane; k < task.length; k += team.size)
        lists[k] = oriented.lists[neighbors[k]];
    synchronize_team(team);
    for (uint32_t k = team.lane; k < task.length; k += team.size)
        append_in_team(partners.indexes, count, k, is_partner(neighbors[k], lists[k], task.row, out_degree));
    synchronize_team(team);
    partners.count = *count;
    for (uint32_t k = team.lane; k < partners.count; k += team.size) {
        uint64_t list = lists[partners.indexes[k]];
        partners.triangle_counts[k] = 0;
        prefetch(&oriented.successors[list >> LENGTH_BITS]);
        prefetch(&oriented.successors[(list >> LENGTH_BITS) + get_list_length(list) - 1]);
    }
    return partners;
}

/* It contains a barrier before and after the insertions. */
DEVICE_INLINE void fill_successor_set(Team team, SuccessorSet set, const uint32_t *nodes, uint32_t count)
{
    for (uint32_t slot = team.lane; slot < set.slot_count; slot += team.size)
        set.nodes[slot] = EMPTY_SLOT;
    for (uint32_t slot = team.lane; slot < set.slot_count; slot += team.size)
        set.triangle_counts[slot] = 0;
    synchronize_team(team);
    for (uint32_t k = team.lane; k < count; k += team.size)
        for (uint32_t node = nodes[k], slot = get_first_slot(node, set.slot_count);
             claim_in_team(&set.nodes[slot], node) != node;)
            slot = get_next_slot(slot, set.slot_count);
    synchronize_team(team);
}

/* The slot of `node`, or an empty one. The test is one predictable branch, whether or not it is a member. */
DEVICE_INLINE uint32_t find_slot(SuccessorSet set, uint32_t node)
{
    uint32_t slot = get_first_slot(node, set.slot_count);
    while (MIN(set.nodes[slot] ^ node, set.nodes[slot] ^ EMPTY_SLOT) != 0)
        slot = get_next_slot(slot, set.slot_count);
    return slot;
}

/* On the GPU, a lane overlaps the latency of this many lookups. */
#define LOOKUP_COUNT (BACKEND_MEMORY_SPACE == MEMORY_GPU ? 4U : 1U)

/* Counts a triangle for each member among nodes[0], nodes[stride], and so on, and returns their number. */
DEVICE_INLINE uint32_t look_up_nodes(SuccessorSet set, const uint32_t *nodes, uint32_t stride, uint32_t count)
{
    uint32_t loaded[LOOKUP_COUNT], slots[LOOKUP_COUNT], member_flags[LOOKUP_COUNT], member_count = 0;
    for (uint32_t j = 0; j < LOOKUP_COUNT && j < count; j++)
        loaded[j] = nodes[(size_t)j * stride];
    for (uint32_t j = 0; j < LOOKUP_COUNT && j < count; j++) {
        slots[j] = find_slot(set, loaded[j]);
        member_flags[j] = set.nodes[slots[j]] == loaded[j];
    }
    for (uint32_t j = 0; j < LOOKUP_COUNT && j < count; j++) {
        if (BACKEND_MEMORY_SPACE == MEMORY_HOST || member_flags[j]) /* on the CPU, a branch is slower */
            add_in_team(&set.triangle_counts[slots[j]], member_flags[j]);
        member_count += member_flags[j];
    }
    return member_count;
}

/* The same for the elements first, first + stride, and so on below `end`. `stride` is a power of two. */
DEVICE_INLINE uint32_t count_members(SuccessorSet set, const uint32_t *nodes, uint32_t first, uint32_t end,
                                     uint32_t stride)
{
    uint32_t member_count = 0, count = (end + stride - 1 - first) >> find_lowest_bit(stride);
    for (nodes += first; count >= LOOKUP_COUNT; count -= LOOKUP_COUNT, nodes += (size_t)LOOKUP_COUNT * stride)
        member_count += look_up_nodes(set, nodes, stride, LOOKUP_COUNT);
    return member_count + look_up_nodes(set, nodes, stride, count);
}

/* Counts the triangles that a member of `set` forms with each partner, and returns this lane's share. */
DEVICE_INLINE uint64_t match_partners(Team team, Partners partners, SuccessorSet set, uint32_t out_degree,
                                      const uint32_t *successors)
{
    uint32_t lanes_per_list = MIN(team.size, out_degree > 96 ? LANE_COUNT : out_degree > 24 ? 8 : 4);
    uint64_t total = 0;
    for (uint32_t k = team.lane / lanes_per_list; k < partners.count; k += team.size / lanes_per_list) {
        uint64_t list = partners.lists[partners.indexes[k]];
        uint64_t next_list = partners.lists[partners.indexes[MIN(k + 1, partners.count - 1)]];
        for (uint32_t j = 16; j < MIN(get_list_length(next_list), 256); j += 16)
            prefetch(successors + (next_list >> LENGTH_BITS) + j);
        uint32_t count = count_members(set, successors + (list >> LENGTH_BITS), team.lane % lanes_per_list,
                                       get_list_length(list), lanes_per_list);
        if (BACKEND_MEMORY_SPACE == MEMORY_HOST || count > 0)
            add_in_team(&partners.triangle_counts[k], count);
        total += count;
    }
    return total;
}

/* Counts the triangles whose first two nodes are the task's row and one of its partners. */
DEVICE_INLINE void count_triangles(size_t i, Team team, RowBatch batch, Csr graph, OrientedGraph oriented,
                                   uint64_t *triangle_counts)
{
    prefetch_neighbor_values(i, batch, graph, oriented.lists, sizeof *oriented.lists);
    RowTask task = get_row_task(batch, i);
    uint32_t out_degree = get_list_length(oriented.lists[task.row]);
    if (out_degree < 2) /* a triangle's first node has two successors */
        return;
    Partners partners = list_partners(team, task, graph, oriented);
    const uint32_t *neighbors = graph.targets + graph.offsets[task.row] + task.first;
    /* Only a hub can have more successors than one set holds. */
    for (uint32_t first = 0; first < out_degree && partners.count > 0; first += batch.max_length) {
        const uint32_t *members = oriented.successors + graph.offsets[task.row] + first;
        uint32_t member_count = MIN(out_degree - first, batch.max_length);
        uint32_t slot_count =
            MIN(SLOTS_PER_MEMBER * member_count, (uint32_t)SLOTS_PER_ENTRY * batch.max_length);
        uint32_t *slots = partners.triangle_counts + task.length;
        SuccessorSet set = {slot_count, slots, slots + slot_count};
        fill_successor_set(team, set, members, member_count);
        uint64_t total =
            sum_over_team(team, match_partners(team, partners, set, out_degree, oriented.successors));
        if (total == 0)
            continue;
        if (team.lane == 0)
            add_triangles(triangle_counts, task.row, total);
        for (uint32_t k = team.lane; k < member_count; k += team.size)
            prefetch(&triangle_counts[members[k]]);
        for (uint32_t k = team.lane; k < partners.count; k += team.size)
            prefetch(&triangle_counts[neighbors[partners.indexes[k]]]);
        for (uint32_t k = team.lane; k < member_count; k += team.size)
            add_triangles(triangle_counts, members[k], set.triangle_counts[find_slot(set, members[k])]);
        for (uint32_t k = team.lane; k < partners.count; k += team.size) {
            add_triangles(triangle_counts, neighbors[partners.indexes[k]], partners.triangle_counts[k]);
            partners.triangle_counts[k] = 0;
        }
        synchronize_team(team);
    }
}

void intersect_successor_lists(Csr graph, OrientedGraph oriented, const RowSchedule *long_rows,
                               uint64_t *triangle_counts, uint64_t *row_count)
{
    LAUNCH(count_short_row, graph.row_count, graph, MAX_SHORT_DEGREE, oriented, triangle_counts);
    *row_count += graph.row_count - count_group_rows(long_rows, 0);
    for (int tier = 0; tier < TIER_COUNT; tier++) {
        RowBatch batch = get_row_batch(long_rows, 0, tier);
        LAUNCH_BATCH(count_triangles, batch, MAX_SCRATCH_BYTES_PER_ENTRY, graph, oriented, triangle_counts);
        *row_count += batch.row_count;
    }
}
