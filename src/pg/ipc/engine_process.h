/*
 * Starts, reuses and reaps this backend's engines: one, plus one for each level of nested calls. An idle
 * backend runs no extension code, so a SIGCHLD handler reaps them. They must not be orphaned: a postmaster
 * running as PID 1 would treat the exit of an orphan as a backend crash.
 */
#ifndef GPUGRAPH_PG_ENGINE_PROCESS_H
#define GPUGRAPH_PG_ENGINE_PROCESS_H

#include "pg/base/compat.h"

#include "common/protocol.h"
#include "pg/ipc/channel.h"

/* Calls callback(channel, argument) with an engine that has `request`. An error kills that engine. */
void run_with_engine(Request request, void (*callback)(Channel *, void *), void *argument);

/* Kills the idle engines that have been asked to store a graph. */
void stop_engines_with_graphs(void);

#endif
