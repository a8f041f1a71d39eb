#include "pg/base/read_only.h"

#include "access/xact.h"

static ExecutorStart_hook_type next_executor_start;
static bool is_enforcing;

/* A read-only transaction may still write to temporary tables. */
static void reject_writes(QueryDesc *query, int flags)
{
    if (is_enforcing && !(flags & EXEC_FLAG_EXPLAIN_ONLY) &&
        (query->operation != CMD_SELECT || query->plannedstmt->hasModifyingCTE))
        ereport(ERROR, errcode(ERRCODE_READ_ONLY_SQL_TRANSACTION),
                errmsg("the input of a gpugraph function must be read-only, but it executes a data-modifying "
                       "statement"),
                errhint("Run that statement first, and pass a table or a SELECT."));
    (next_executor_start ? next_executor_start : standard_ExecutorStart)(query, flags);
}

void install_read_only_hook(void)
{
    next_executor_start = ExecutorStart_hook;
    ExecutorStart_hook = reject_writes;
}

void run_read_only(void (*callback)(void *), void *argument)
{
    const bool was_read_only = XactReadOnly, was_enforcing = is_enforcing;
    XactReadOnly = is_enforcing = true;
    PG_TRY();
    {
        callback(argument);
    }
    PG_FINALLY();
    {
        XactReadOnly = was_read_only;
        is_enforcing = was_enforcing;
    }
    PG_END_TRY();
}
