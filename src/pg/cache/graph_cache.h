/*
 * Decides whether a call can use a graph that its engine has kept, and whether the engine should keep one. A
 * graph is valid while its tables are provably unchanged (table_version.h), or while the statement that read
 * it runs in the same state (input_identity.h).
 */
#ifndef GPUGRAPH_PG_GRAPH_CACHE_H
#define GPUGRAPH_PG_GRAPH_CACHE_H

#include "pg/base/compat.h"

#include "common/cache_protocol.h"
#include "common/protocol.h"
#include "pg/call/task.h"

/*
 * Fills task->request.cache. For CACHE_LOAD it makes the checks that reading the input would make, and
 * returns the number of rows that it read again.
 */
uint64 choose_cache_action(Task *task, bool can_use_cache);

/* Records the engine's response to `request`. `input_state` is that of the finished call. */
void record_cache_status(const CacheRequest *request, CacheStatus status,
                         const SharedInputState *input_state);

/* Also ends the idle engines that hold a graph. */
void discard_graph_cache(void);

#endif
