#include "graph/communities/aggregate.h"

#include "backend/counting.h"
#include "backend/csr_matrix.h"
#include "backend/device.h"
#include "backend/team.h"
#include "graph/communities/label_sums.h"
#include "primitives/arrays.h"
#include "primitives/csr.h"
#include "primitives/row_schedule.h"
#include "primitives/segments.h"
#include "runtime/memory.h"

/* Only one group's hub tables are allocated at a time. */
static constexpr RowGrouping HUB_TABLE_GROUPING = {4, 0};

/* A coarse node's input row is the concatenation of its members' rows. */
typedef struct Aggregation {
    Level fine, coarse;
    const uint32_t *coarse_nodes; /* of each fine node */
    Csr members;                  /* of each coarse node */
    uint64_t *member_offsets;     /* the position of each member's row in the concatenation of all */
    uint32_t *member_entries;     /* the first entry of each member's row in `fine` */
    uint64_t *loop_weights;       /* of each coarse node: the weight of the entries between its members */
} Aggregation;

DEVICE_INLINE void flag_representative(size_t node, const uint32_t *labels, uint32_t *flags)
{
    flags[node] = labels[node] == node;
}

DEVICE_INLINE void assign_coarse_node(size_t node, Partition subcommunities, const uint64_t *ranks,
                                      const uint32_t *communities, uint64_t *coarse_strengths,
                                      uint32_t *coarse_communities)
{
    uint32_t label = subcommunities.labels[node], coarse_node = (uint32_t)ranks[label];
    subcommunities.labels[node] = coarse_node;
    if (label == node) {
        coarse_strengths[coarse_node] = subcommunities.totals[node];
        coarse_communities[coarse_node] = communities[node];
    }
}

/* Returns the coarse level without its rows. */
static Level number_coarse_nodes(Level fine, Partition subcommunities, Partition *communities)
{
    uint32_t *flags = NEW(uint32_t, fine.node_count);
    uint64_t *ranks = NEW(uint64_t, (size_t)fine.node_count + 1);
    LAUNCH(flag_representative, fine.node_count, subcommunities.labels, flags);
    Level coarse = {};
    coarse.node_count = (uint32_t)scan_counts(flags, ranks, fine.node_count);
    coarse.strengths = NEW(uint64_t, coarse.node_count);
    coarse.total_strength = fine.total_strength;
    uint32_t *labels = NEW(uint32_t, coarse.node_count);
    LAUNCH(assign_coarse_node, fine.node_count, subcommunities, ranks, communities->labels, coarse.strengths,
           labels);
    RELEASE(flags, ranks);
    Partition fine_communities = *communities;
    *communities = renumber_partition(labels, coarse.node_count, fine_communities.totals, fine.node_count);
    release_partition(fine_communities);
    return coarse;
}

DEVICE_INLINE void locate_member_row(size_t i, Aggregation state, uint32_t *member_lengths)
{
    uint32_t node = state.members.targets[i];
    member_lengths[i] = state.fine.lengths[node];
    state.member_entries[i] = (uint32_t)state.fine.offsets[node];
}

static void list_members(Aggregation *state)
{
    uint32_t node_count = state->fine.node_count;
    uint32_t *keys = NEW_COPY(uint32_t, state->coarse_nodes, node_count),
             *nodes = create_identity(node_count);
    state->members = group_into_csr(&keys, &nodes, node_count, state->coarse.node_count);
    uint32_t *member_lengths = keys;
    state->member_entries = NEW(uint32_t, node_count);
    LAUNCH(locate_member_row, node_count, *state, member_lengths);
    state->member_offsets = NEW(uint64_t, (size_t)node_count + 1);
    scan_counts(member_lengths, state->member_offsets, node_count);
    RELEASE(member_lengths);
}

DEVICE_INLINE void measure_input_row(size_t node, Aggregation state, uint32_t *input_lengths,
                                     uint32_t *capacities)
{
    input_lengths[node] = (uint32_t)(state.member_offsets[state.members.offsets[node + 1]] -
                                     state.member_offsets[state.members.offsets[node]]);
    capacities[node] = MIN(input_lengths[node], state.coarse.node_count - 1);
}

/* The task's weights, summed by coarse target. */
DEVICE_INLINE LabelSums sum_member_links(Team team, RowTask task, Aggregation state)
{
    LabelSums sums = get_scratch_sums(team, task.length);
    uint64_t member = state.members.offsets[task.row], end_member = state.members.offsets[task.row + 1];
    uint64_t first_position = state.member_offsets[member] + task.first, end_position = 0, entry_shift = 0;
    for (uint32_t k = team.lane; k < task.length; k += team.size) {
        uint64_t position = first_position + k;
        if (position >= end_position) {
            if (position >= state.member_offsets[member + 1])
                member++;
            if (position >= state.member_offsets[member + 1])
                member +=
                    find_segment(state.member_offsets + member, (uint32_t)(end_member - member), position);
            end_position = state.member_offsets[member + 1];
            entry_shift = state.member_entries[member] - state.member_offsets[member];
        }
        sums.labels[k] = state.fine.targets[position + entry_shift];
        prefetch(&state.coarse_nodes[sums.labels[k]]);
        sums.weights[k] = state.fine.weights ? state.fine.weights[position + entry_shift] : 1;
    }
    for (uint32_t k = team.lane; k < task.length; k += team.size)
        sums.labels[k] = state.coarse_nodes[sums.labels[k]];
    merge_equal_labels(team, sums);
    return sums;
}

/* Appends the sums to the task's coarse row, except for a self-loop. `indexes` is scratch memory for each. */
DEVICE_INLINE void write_coarse_entries(Team team, RowTask task, LabelSums sums, uint32_t *indexes,
                                        Aggregation state)
{
    Level coarse = state.coarse;
    uint32_t *count = (uint32_t *)team.scratch, *first = count + 1;
    if (team.lane == 0)
        *count = 0;
    synchronize_team(team);
    for (uint32_t k = team.lane; k < sums.count; k += team.size) {
        bool is_used = sums.weights[k] != 0, is_loop = sums.labels[k] == task.row;
        append_in_team(indexes, count, k, is_used & !is_loop);
        if (is_used & is_loop)
            state.loop_weights[task.row] = sums.weights[k];
    }
    reserve_row_entries(team, task, count, first, coarse.lengths);
    uint64_t first_entry = coarse.offsets[task.row] + *first;
    for (uint32_t k = team.lane, entry_count = *count; k < entry_count; k += team.size) {
        coarse.targets[first_entry + k] = sums.labels[indexes[k]];
        coarse.weights[first_entry + k] = sums.weights[indexes[k]];
    }
}

/* The members' rows are scattered over the fine level. */
DEVICE_INLINE void prefetch_member_rows(size_t i, RowBatch batch, Aggregation state)
{
    if (BACKEND_MEMORY_SPACE == MEMORY_GPU || i + 2 >= batch.row_count)
        return;
    const uint64_t *members = &state.members.offsets[batch.rows[i + 2]];
    for (uint64_t member = members[0]; member < members[1] && member < members[0] + 16; member++) {
        prefetch(&state.fine.targets[state.member_entries[member]]);
        if (state.fine.weights)
            prefetch(&state.fine.weights[state.member_entries[member]]);
    }
}

DEVICE_INLINE void aggregate_row(size_t i, Team team, RowBatch batch, Aggregation state)
{
    prefetch_member_rows(i, batch, state);
    RowTask task = get_row_task(batch, i);
    LabelSums sums = sum_member_links(team, task, state);
    write_coarse_entries(team, task, sums, sums.labels + sums.count, state);
}

DEVICE_INLINE void sum_hub_chunk(size_t i, Team team, RowBatch hubs, Aggregation state, LabelSums tables)
{
    RowTask task = get_row_task(hubs, i);
    add_to_hub_table(team, hubs, task, sum_member_links(team, task, state), tables);
}

DEVICE_INLINE void write_hub_chunk(size_t i, Team team, RowBatch hubs, Aggregation state, LabelSums tables)
{
    write_coarse_entries(team, get_row_task(hubs, i), get_hub_slots(tables, hubs, i, 1),
                         (uint32_t *)get_scratch_sums(team, 0).weights, state);
}

Level aggregate_level(Level level, Partition subcommunities, Partition *communities)
{
    Aggregation state = {};
    state.fine = level;
    state.coarse = number_coarse_nodes(level, subcommunities, communities);
    state.coarse_nodes = subcommunities.labels;
    list_members(&state);
    uint32_t node_count = state.coarse.node_count;
    uint32_t *input_lengths = NEW(uint32_t, node_count), *capacities = NEW(uint32_t, node_count);
    LAUNCH(measure_input_row, node_count, state, input_lengths, capacities);
    state.coarse.offsets = NEW(uint64_t, (size_t)node_count + 1);
    state.coarse.entry_capacity = scan_counts(capacities, state.coarse.offsets, node_count);
    RELEASE(capacities);
    state.coarse.lengths = NEW_ZEROED(uint32_t, node_count);
    state.coarse.targets = NEW(uint32_t, state.coarse.entry_capacity);
    state.coarse.weights = NEW(uint64_t, state.coarse.entry_capacity);
    state.loop_weights = NEW_ZEROED(uint64_t, node_count);

    RowSchedule schedule = schedule_long_rows(input_lengths, node_count, 1, HUB_TABLE_GROUPING);
    for (uint32_t group = 0; group < HUB_TABLE_GROUPING.group_count; group++) {
        LAUNCH_TIERS(aggregate_row, &schedule, group, HUB_TIER, LABEL_SUM_BYTES, state);
        RowBatch hubs = get_row_batch(&schedule, group, HUB_TIER);
        if (hubs.task_count == 0)
            continue;
        LabelSums tables = create_hub_tables(hubs);
        LAUNCH_BATCH(sum_hub_chunk, hubs, LABEL_SUM_BYTES, state, tables);
        LAUNCH_BATCH(write_hub_chunk, hubs, LABEL_SUM_BYTES, state, tables);
        RELEASE(tables.labels, tables.weights);
    }
    release_row_schedule(&schedule);
    release_csr(&state.members);
    state.coarse.cut_weight = level.cut_weight - sum_weights(state.loop_weights, node_count);
    RELEASE(state.member_offsets, state.member_entries, state.loop_weights, input_lengths);
    return state.coarse;
}
