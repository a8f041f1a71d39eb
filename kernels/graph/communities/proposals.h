/* Chooses the best community for each node of a group, from a partition that does not change meanwhile. */
#ifndef GPUGRAPH_COMMUNITIES_PROPOSALS_H
#define GPUGRAPH_COMMUNITIES_PROPOSALS_H

#include "backend/device.h"
#include "graph/communities/level.h"
#include "primitives/row_schedule.h"

/* Labels share these slots of MoveState.inflows, which then stay in the cache. */
#define INFLOW_SLOT_COUNT 16384

typedef struct __attribute__((aligned(8))) Proposal {
    uint32_t label; /* NO_NODE to stay */
    float gain;     /* in units of weight: the change of modularity, times half the total strength */
} Proposal;

typedef struct MoveState {
    Level level;
    Partition partition;
    double penalty_scale; /* resolution / total_strength */
    RowGrouping grouping;
    uint32_t group;
    Proposal *proposals; /* of each node */
    /* For the refinement, in which only singletons move, and only inside these communities; else nullptr. */
    const uint32_t *communities;
    /* For local moving; else nullptr. The signed change of the totals if all the group's proposals apply. */
    uint64_t *inflows;
    /* May be nullptr. Receives group + 1 for each neighbor of a proposing node that should be visited again.
     */
    uint8_t *marks;
} MoveState;

/* What a unit of a community's total subtracts from the score of `node`. */
DEVICE_INLINE float get_penalty_factor(MoveState state, uint32_t node)
{
    return (float)(state.penalty_scale * (double)state.level.strengths[node]);
}

/* Writes a proposal for each node in state.group of `schedule`. */
void propose_moves(MoveState state, const RowSchedule *schedule);

#endif
