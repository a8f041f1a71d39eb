#include "pg/result/rescan_analysis.h"

static List *list_children_scanned_once(const Plan *plan)
{
    switch (nodeTag(plan)) {
    case T_Append:
        return ((const Append *)plan)->appendplans;
    case T_MergeAppend:
        return ((const MergeAppend *)plan)->mergeplans;
    case T_SubqueryScan:
        return list_make1(((const SubqueryScan *)plan)->subplan);
    case T_NestLoop:
    case T_RecursiveUnion:
        return list_make1(plan->lefttree);
    default:
        return list_make2(plan->lefttree, plan->righttree);
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the plan */
static bool is_scanned_once_under(const Plan *plan, const Plan *target)
{
    if (!plan || plan == target)
        return plan == target;
    ListCell *cell;
    foreach (cell, list_children_scanned_once(plan))
        if (is_scanned_once_under(lfirst(cell), target))
            return true;
    return false;
}

bool can_be_rescanned(const PlanState *state)
{
    const EState *estate = state->state;
    const PlannedStmt *statement = estate->es_plannedstmt;
    if (estate->es_epq_active || estate->es_top_eflags & (EXEC_FLAG_REWIND | EXEC_FLAG_BACKWARD))
        return true;
    ListCell *cell;
    foreach (cell, statement->subplans) {
        const Plan *subplan = lfirst(cell);
        if (is_scanned_once_under(subplan, state->plan))
            return !bms_is_empty(subplan->extParam) ||
                   bms_is_member(foreach_current_index(cell) + 1, statement->rewindPlanIDs);
    }
    return !is_scanned_once_under(statement->planTree, state->plan);
}
