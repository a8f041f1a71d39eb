#include "pg/result/graph_notices.h"

#include "common/result_format.h"
#include "common/schema.h"
#include "pg/call/call.h"
#include "pg/call/starts.h"
#include "pg/ipc/engine_errors.h"
#include "pg/keys/keys.h"

#include "utils/builtins.h"
#include "utils/lsyscache.h"

/* `name` is the argument, start or target. Returns whether the notice names the smallest key. */
static bool report_isolated_keys(const Task *task, const char *name, Finding finding)
{
    if (finding.count == 0)
        return false;
    const Keys *keys = task->keys[SPACE_NODES];
    require_valid_reply(find_argument(task->call, name) && finding.key_id < keys->count);
    reject_array_literal(task, name);
    char *key = quote_literal_cstr(format_key(keys, finding.key_id));
    if (finding.count == 1)
        ereport(NOTICE, errmsg("%s %s is not an endpoint of any edge", name, key));
    else
        ereport(NOTICE, errmsg("%llu %ss are not endpoints of any edge, such as %s",
                               (unsigned long long)finding.count, name, key));
    return finding.key_id == 0;
}

/* The empty string sorts first, so it can only be node 0. */
static bool has_empty_key(const Keys *keys)
{
    if (keys->count == 0 || !type_is_collatable(keys->type.type))
        return false;
    const char *smallest = format_key(keys, 0);
    return smallest[keys->type.type == BPCHAROID ? strspn(smallest, " ") : 0] == '\0';
}

static void report_no_convergence(const Task *task, const Reply *reply)
{
    unsigned long long iteration_count = reply->report.iteration_count;
    ereport(
        WARNING,
        errmsg_plural("%s did not converge in %llu iteration", "%s did not converge in %llu iterations",
                      iteration_count, task->call->algorithm->name, iteration_count),
        errdetail("It returns the ranks of the last iteration, with converged = false."),
        errhint("Raise max_iterations or tolerance, or lower damping. For a fixed number of iterations, pass "
                "tolerance => 0."));
}

void report_zero_length(const Task *task, const Reply *reply)
{
    ereport(
        ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
        errmsg("an edge from %s has the length 0",
               quote_literal_cstr(format_key(task->keys[SPACE_NODES], reply->error_key_id))),
        errdetail("In %s, a length (the column weight, or else cost) must be positive.",
                  task->call->algorithm->name),
        errhint("Pass a query that replaces 0 by a small length, or that omits the column to count edges."));
}

void report_graph_findings(const Task *task, const Reply *reply)
{
    bool is_smallest_key_isolated =
        report_isolated_keys(task, "start", reply->findings[FINDING_ISOLATED_START]);
    is_smallest_key_isolated |=
        report_isolated_keys(task, "target", reply->findings[FINDING_ISOLATED_TARGET]);
    if (has_empty_key(task->keys[SPACE_NODES]) && !is_smallest_key_isolated)
        ereport(
            NOTICE, errmsg("the empty string is a node"),
            errhint("If it represents a missing value, select nullif(column, '') for each endpoint: a NULL "
                    "endpoint creates no edge."));
    if (reply->findings[FINDING_NOT_CONVERGED].count > 0)
        report_no_convergence(task, reply);
}
