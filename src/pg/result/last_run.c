#include "pg/result/last_run.h"

#include "pg/cache/graph_cache.h"

#include "tcop/utility.h"

static RunStatistics last_run;
static Oid last_run_role = InvalidOid;
static ProcessUtility_hook_type next_process_utility;

void set_last_run(const RunStatistics *run)
{
    last_run = *run;
    last_run_role = GetUserId();
}

const RunStatistics *get_last_run(void)
{
    return last_run_role == GetUserId() ? &last_run : nullptr;
}

/* Connection poolers run DISCARD ALL before they give the connection to another client. */
static void process_utility(PlannedStmt *plan, const char *text, bool read_only_tree,
                            ProcessUtilityContext context, ParamListInfo parameters,
                            QueryEnvironment *environment, DestReceiver *receiver,
                            QueryCompletion *completion)
{
    const Node *statement = plan->utilityStmt;
    bool discards_all =
        IsA(statement, DiscardStmt) && ((const DiscardStmt *)statement)->target == DISCARD_ALL;
    (next_process_utility ? next_process_utility : standard_ProcessUtility)(
        plan, text, read_only_tree, context, parameters, environment, receiver, completion);
    if (discards_all) {
        last_run_role = InvalidOid;
        discard_graph_cache();
    }
}

void install_discard_hook(void)
{
    next_process_utility = ProcessUtility_hook;
    ProcessUtility_hook = process_utility;
}
