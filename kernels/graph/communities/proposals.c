#include "graph/communities/proposals.h"

#include "backend/team.h"
#include "common/size_limits.h"
#include "graph/communities/label_sums.h"
#include "runtime/memory.h"

/* What is known of a node's neighboring communities. */
typedef struct Choice {
    uint64_t best_key;   /* the highest positive score's bits, then the label XOR a hash; or 0 */
    uint64_t own_weight; /* of the links to its own community */
} Choice;

/*
 * The product of two floats is exact in a double, so the result is the same whether or not a compiler
 * contracts this into a fused multiply-add, as nvcc does.
 */
DEVICE_INLINE float compute_score(uint64_t link_weight, float penalty_factor, uint64_t total)
{
    return (float)((double)(int64_t)link_weight - (double)penalty_factor * (double)(float)(int64_t)total);
}

/* Ties to the smallest label would spread one label across communities. */
DEVICE_INLINE uint32_t get_tie_mask(MoveState state, uint32_t node)
{
    return hash_id(node, ~state.grouping.seed);
}

DEVICE_INLINE bool can_move(MoveState state, uint32_t node)
{
    return !state.communities || state.partition.totals[node] == state.level.strengths[node];
}

/* NOLINTBEGIN(clang-analyzer-security.ArrayBound): no task is longer than its batch's max_length */
DEVICE_INLINE LabelSums sum_links(Team team, RowTask task, MoveState state)
{
    LabelSums sums = get_scratch_sums(team, task.length);
    uint64_t first_entry = state.level.offsets[task.row] + task.first;
    for (uint32_t k = team.lane; k < task.length; k += team.size) {
        uint32_t label = state.partition.labels[state.level.targets[first_entry + k]];
        if (state.communities)
            prefetch(&state.communities[label]);
        else
            prefetch(&state.partition.totals[label]);
        sums.labels[k] = label;
        sums.weights[k] = get_link_weight(state.level, task.row, first_entry + k);
    }
    merge_equal_labels(team, sums);
    return sums;
}

/* The scratch header must be 0, with a barrier since. */
DEVICE_INLINE Choice choose_label(Team team, uint32_t node, LabelSums sums, MoveState state)
{
    uint32_t own_label = state.partition.labels[node], tie_mask = get_tie_mask(state, node);
    uint32_t community = state.communities ? state.communities[node] : 0;
    float penalty_factor = get_penalty_factor(state, node);
    uint64_t best_key = 0, *own_weight = (uint64_t *)team.scratch;
    for (uint32_t k = team.lane; k < sums.count; k += team.size) {
        uint32_t label = sums.labels[k];
        if (sums.weights[k] == 0 || (state.communities && state.communities[label] != community))
            continue;
        if (label == own_label) {
            *own_weight = sums.weights[k];
            continue;
        }
        float score = compute_score(sums.weights[k], penalty_factor, state.partition.totals[label]);
        uint32_t score_bits;
        memcpy(&score_bits, &score, sizeof score_bits);
        uint64_t key = score > 0 ? (uint64_t)score_bits << 32 | (label ^ tie_mask) : 0;
        best_key = MAX(best_key, key);
    }
    Choice choice = {max_over_team(team, best_key), 0};
    choice.own_weight = *own_weight;
    return choice;
}
/* NOLINTEND(clang-analyzer-security.ArrayBound) */

/* Without a neighboring community of positive score, the candidate is the node's own id, if that is unused.
 */
DEVICE_INLINE Proposal make_proposal(uint32_t node, Choice choice, MoveState state)
{
    uint32_t score_bits = (uint32_t)(choice.best_key >> 32);
    float score;
    memcpy(&score, &score_bits, sizeof score);
    uint64_t other_total = state.partition.totals[state.partition.labels[node]] - state.level.strengths[node];
    float own_score = compute_score(choice.own_weight, get_penalty_factor(state, node), other_total);
    Proposal proposal = {NO_NODE, 0};
    if (score > own_score && (choice.best_key != 0 || state.partition.totals[node] == 0)) {
        proposal.label = choice.best_key != 0 ? (uint32_t)choice.best_key ^ get_tie_mask(state, node) : node;
        proposal.gain = score - own_score;
    }
    return proposal;
}

/* A neighbor in the destination needs no further visit, unless it can move away at the same time. */
DEVICE_INLINE void mark_neighbors(Team team, RowTask task, uint32_t destination, MoveState state)
{
    const uint32_t *neighbors = state.level.targets + state.level.offsets[task.row] + task.first;
    for (uint32_t k = team.lane; k < task.length; k += team.size)
        if (state.partition.labels[neighbors[k]] != destination ||
            get_row_group(state.grouping, neighbors[k]) == state.group)
            store_relaxed(&state.marks[neighbors[k]], (uint8_t)(state.group + 1));
}

/* Omits a move whose gain would survive a 64-fold growth of both communities, which avoids most atomics. */
DEVICE_INLINE void record_flow(uint32_t node, Proposal proposal, MoveState state)
{
    uint32_t own_label = state.partition.labels[node];
    uint64_t total = state.partition.totals[own_label] + state.partition.totals[proposal.label];
    if (get_penalty_factor(state, node) * (float)(int64_t)total * 64 < proposal.gain)
        return;
    atomic_add(&state.inflows[proposal.label % INFLOW_SLOT_COUNT], state.level.strengths[node]);
    atomic_add(&state.inflows[own_label % INFLOW_SLOT_COUNT], -state.level.strengths[node]);
}

DEVICE_INLINE void record_proposal(Team team, RowTask task, Choice choice, MoveState state)
{
    Proposal proposal = make_proposal(task.row, choice, state);
    if (proposal.label != NO_NODE && state.marks)
        mark_neighbors(team, task, proposal.label, state);
    if (team.lane != 0 || task.first != 0)
        return;
    state.proposals[task.row] = proposal;
    if (proposal.label != NO_NODE && state.inflows)
        record_flow(task.row, proposal, state);
}

DEVICE_INLINE void clear_scratch_header(Team team)
{
    if (team.lane == 0)
        *(uint64_t *)team.scratch = 0;
}

/* Each stage reads what an earlier call's previous stage has prefetched. Long rows overlap their own reads.
 */
DEVICE_INLINE void prefetch_later_rows(size_t i, RowBatch batch, MoveState state)
{
    if (BACKEND_MEMORY_SPACE == MEMORY_GPU || batch.max_length > 64 || i + 12 >= batch.row_count)
        return;
    Level level = state.level;
    uint32_t node = batch.rows[i + 12];
    prefetch(&level.offsets[node]);
    prefetch(&level.lengths[node]);
    prefetch(&level.strengths[node]);
    prefetch(&state.partition.labels[node]);
    node = batch.rows[i + 7];
    prefetch(&state.partition.totals[state.partition.labels[node]]);
    for (uint32_t k = 0; k < batch.max_length && k < level.lengths[node] + 8; k += 8) {
        prefetch(level.targets + level.offsets[node] + k);
        if (level.weights)
            prefetch(level.weights + level.offsets[node] + k);
    }
    node = batch.rows[i + 4];
    for (uint32_t k = 0; k < level.lengths[node]; k++)
        prefetch(&state.partition.labels[level.targets[level.offsets[node] + k]]);
    node = batch.rows[i + 1];
    for (uint32_t k = 0; batch.max_length <= 8 && k < level.lengths[node]; k++) {
        uint32_t label = state.partition.labels[level.targets[level.offsets[node] + k]];
        prefetch(&state.partition.totals[label]);
        if (state.communities)
            prefetch(&state.communities[label]);
    }
}

DEVICE_INLINE void propose_row_move(size_t i, Team team, RowBatch batch, MoveState state)
{
    prefetch_later_rows(i, batch, state);
    RowTask task = get_row_task(batch, i);
    Choice choice = {0, 0};
    if (can_move(state, task.row)) {
        clear_scratch_header(team);
        choice = choose_label(team, task.row, sum_links(team, task, state), state);
    }
    record_proposal(team, task, choice, state);
}

DEVICE_INLINE void sum_hub_links(size_t i, Team team, RowBatch hubs, MoveState state, LabelSums tables)
{
    RowTask task = get_row_task(hubs, i);
    if (can_move(state, task.row))
        add_to_hub_table(team, hubs, task, sum_links(team, task, state), tables);
}

/* A hub's choice is at the index of its first task. */
DEVICE_INLINE void choose_hub_label(size_t i, Team team, RowBatch hubs, MoveState state, LabelSums tables,
                                    Choice *choices)
{
    RowTask task = get_row_task(hubs, i);
    clear_scratch_header(team);
    synchronize_team(team);
    Choice choice = choose_label(team, task.row, get_hub_slots(tables, hubs, i, 1), state);
    if (team.lane == 0) {
        atomic_max(&choices[task.first_task].best_key, choice.best_key);
        atomic_add(&choices[task.first_task].own_weight, choice.own_weight);
    }
}

DEVICE_INLINE void record_hub_proposal(size_t i, Team team, RowBatch hubs, MoveState state,
                                       const Choice *choices)
{
    RowTask task = get_row_task(hubs, i);
    record_proposal(team, task, choices[task.first_task], state);
}

void propose_moves(MoveState state, const RowSchedule *schedule)
{
    LAUNCH_TIERS(propose_row_move, schedule, state.group, HUB_TIER, LABEL_SUM_BYTES, state);
    RowBatch hubs = get_row_batch(schedule, state.group, HUB_TIER);
    if (hubs.task_count == 0)
        return;
    LabelSums tables = create_hub_tables(hubs);
    Choice *choices = NEW_ZEROED(Choice, hubs.task_count);
    LAUNCH_BATCH(sum_hub_links, hubs, LABEL_SUM_BYTES, state, tables);
    LAUNCH_BATCH(choose_hub_label, hubs, 0, state, tables, choices);
    LAUNCH_BATCH(record_hub_proposal, hubs, 0, state, choices);
    RELEASE(tables.labels, tables.weights, choices);
}
