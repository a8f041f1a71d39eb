/*
 * A sweep divides the nodes into groups by a hash. All nodes of a group choose from the same partition, and
 * then move together, so the result does not depend on the order in which they run.
 */
#include "graph/communities/moves.h"

#include "backend/device.h"
#include "common/size_limits.h"
#include "graph/communities/proposals.h"
#include "primitives/row_schedule.h"
#include "runtime/memory.h"

#include <float.h>

static constexpr int MAX_SWEEPS = 16;
static constexpr double GAIN_UNITS = 0x1p32; /* in a modularity of 1 */

static RowGrouping start_sweep(const LeidenContext *context)
{
    RowGrouping grouping = {context->group_count, hash_id((uint32_t)++*context->sweep_count, 0)};
    return grouping;
}

static MoveState create_move_state(Level level, Partition partition, const LeidenContext *context)
{
    MoveState state = {};
    state.level = level;
    state.partition = partition;
    state.penalty_scale = context->resolution / (double)level.total_strength;
    state.proposals = NEW(Proposal, level.node_count);
    return state;
}

DEVICE_INLINE void move_node(uint32_t node, uint32_t label, MoveState state)
{
    uint64_t strength = state.level.strengths[node];
    atomic_add(&state.partition.totals[state.partition.labels[node]], -strength);
    atomic_add(&state.partition.totals[label], strength);
    state.partition.labels[node] = label;
}

/*
 * Nodes that all leave or enter one community lower each other's gain, and would oscillate. Where that loss
 * exceeds the gain, a move is accepted with the probability gain / loss, which maximizes the expected result.
 */
DEVICE_INLINE bool is_move_accepted(uint32_t node, Proposal proposal, MoveState state)
{
    int64_t other_inflow = (int64_t)(state.inflows[proposal.label % INFLOW_SLOT_COUNT] -
                                     state.inflows[state.partition.labels[node] % INFLOW_SLOT_COUNT] -
                                     2 * state.level.strengths[node]);
    float loss = get_penalty_factor(state, node) * (float)other_inflow;
    return proposal.gain > loss * ((float)hash_id(node, state.grouping.seed + 1) * 0x1p-32F);
}

DEVICE_INLINE void apply_move(size_t i, const uint32_t *nodes, MoveState state)
{
    uint32_t node = nodes[i];
    Proposal proposal = state.proposals[node];
    bool is_rejected = proposal.label != NO_NODE && !is_move_accepted(node, proposal, state);
    if (proposal.label != NO_NODE && !is_rejected)
        move_node(node, proposal.label, state);
    if (is_rejected)
        state.proposals[node].gain = FLT_MIN;
    /* This visit has seen the moves of earlier groups. */
    if (state.marks && (is_rejected || state.marks[node] <= state.group))
        state.marks[node] = is_rejected ? (uint8_t)(state.group + 1) : 0;
}

/* Rounded up, so that the sum is 0 only without a proposal: a rejected one has the gain FLT_MIN. */
DEVICE_INLINE uint64_t get_fixed_point_gain(size_t i, const uint32_t *nodes, const Proposal *proposals,
                                            double scale)
{
    double gain = proposals[nodes[i]].gain * scale;
    return (uint64_t)(int64_t)MIN(gain, GAIN_UNITS) + (gain > 0);
}

DEVICE_INLINE bool take_marked_node(size_t i, uint32_t *node, const uint32_t *lengths, uint8_t *marks)
{
    *node = (uint32_t)i;
    bool is_marked = marks[i] != 0 && lengths[i] > 0;
    marks[i] = 0;
    return is_marked;
}

bool move_nodes(Level level, Partition communities, LeidenContext *context)
{
    MoveState state = create_move_state(level, communities, context);
    state.marks = NEW_FILLED(uint8_t, level.node_count, 1);
    size_t slot_count = MIN(level.node_count, INFLOW_SLOT_COUNT);
    bool has_proposals = false;
    for (int sweep = 0; sweep < MAX_SWEEPS; sweep++) {
        uint32_t *nodes = NEW(uint32_t, level.node_count);
        size_t active_count = FILTER(take_marked_node, level.node_count, nodes, level.lengths, state.marks);
        state.grouping = start_sweep(context);
        RowSchedule schedule = create_row_schedule(nodes, active_count, level.lengths, state.grouping);
        uint64_t *inflows = NEW_ZEROED(uint64_t, (state.grouping.group_count * slot_count));
        for (state.group = 0; state.group < state.grouping.group_count; state.group++) {
            state.inflows = inflows + state.group * slot_count;
            propose_moves(state, &schedule);
            const uint32_t *group_nodes = get_group_rows(&schedule, state.group);
            LAUNCH(apply_move, count_group_rows(&schedule, state.group), group_nodes, state);
        }
        uint64_t gain = REDUCE_SUM(get_fixed_point_gain, active_count, schedule.rows, state.proposals,
                                   2 * GAIN_UNITS / (double)level.total_strength);
        release_row_schedule(&schedule);
        RELEASE(inflows);
        has_proposals |= gain > 0;
        context->gain_sum += (double)gain / GAIN_UNITS;
        if ((double)gain <= context->tolerance * GAIN_UNITS * fmin(fmax(context->gain_sum, 0.01), 1))
            break;
    }
    RELEASE(state.proposals, state.marks);
    return has_proposals;
}

/* The subcommunity that `node` proposes to join in the current group, or NO_NODE. */
DEVICE_INLINE uint32_t get_proposed_label(uint32_t node, MoveState state)
{
    return get_row_group(state.grouping, node) == state.group ? state.proposals[node].label : NO_NODE;
}

/* Of two nodes that choose each other, the smaller stays. */
DEVICE_INLINE bool is_staying(uint32_t node, MoveState state)
{
    uint32_t label = get_proposed_label(node, state);
    return label == NO_NODE || (node < label && get_proposed_label(label, state) == node);
}

/* A node joins only a neighbor that stays, or follows one that does so, which keeps subcommunities connected.
 */
DEVICE_INLINE void apply_merge(size_t i, const uint32_t *nodes, MoveState state)
{
    uint32_t node = nodes[i], label = state.proposals[node].label;
    if (is_staying(node, state))
        return;
    if (!is_staying(label, state))
        label = state.proposals[label].label;
    if (is_staying(label, state))
        move_node(node, label, state);
}

/* Proposals are counted in the high half, and merges in the low half. */
DEVICE_INLINE uint64_t count_outcomes(size_t i, const uint32_t *nodes, MoveState state)
{
    uint32_t node = nodes[i];
    return (uint64_t)(state.proposals[node].label != NO_NODE) << 32 | (state.partition.labels[node] != node);
}

Refinement refine_communities(Level level, const uint32_t *communities, Partition subcommunities,
                              const LeidenContext *context)
{
    MoveState state = create_move_state(level, subcommunities, context);
    state.communities = communities;
    state.grouping = start_sweep(context);
    RowSchedule schedule = schedule_long_rows(level.lengths, level.node_count, 1, state.grouping);
    for (state.group = 0; state.group < state.grouping.group_count; state.group++) {
        propose_moves(state, &schedule);
        const uint32_t *group_nodes = get_group_rows(&schedule, state.group);
        LAUNCH(apply_merge, count_group_rows(&schedule, state.group), group_nodes, state);
    }
    size_t row_count = schedule.tier_offsets[(size_t)state.grouping.group_count * TIER_COUNT];
    uint64_t counts = REDUCE_SUM(count_outcomes, row_count, schedule.rows, state);
    release_row_schedule(&schedule);
    RELEASE(state.proposals);
    Refinement refinement = {(uint32_t)(counts >> 32), (uint32_t)counts};
    return refinement;
}
