/* The state of a call whose inputs are planned: its request, input scans and key types. */
#ifndef GPUGRAPH_PG_TASK_H
#define GPUGRAPH_PG_TASK_H

#include "pg/base/compat.h"

#include "common/descriptor.h"
#include "common/protocol.h"
#include "common/schema.h"
#include "pg/call/call.h"
#include "pg/ipc/channel.h"
#include "pg/keys/keys.h"
#include "pg/query/input.h"
#include "pg/reader/sink.h"

typedef struct Task Task;
struct Task {
    const Call *call;
    Request request;
    Oid output_type; /* of keys */
    int scan_count;
    InputScan scans[MAX_TABLES];
    Keys *keys[SPACE_COUNT];
    Keys *terms;                                        /* the names of a dense fit's terms */
    void (*finish_input)(Task *task, Channel *channel); /* optional: runs after the scans */
};

/* Plans a scan of `columns` into `table`, which has the optional columns `optional_roles`. */
static inline InputScan *add_input_scan(Task *task, const Input *input, List *columns, TableRole table,
                                        RoleSet optional_roles)
{
    task->request.optional_roles[table] = optional_roles;
    task->scans[task->scan_count] = plan_input_scan(input, columns, task->call->algorithm_id, table);
    return &task->scans[task->scan_count++];
}

#endif
