/* The arguments start and target, each one key or an array of keys. */
#ifndef GPUGRAPH_PG_STARTS_H
#define GPUGRAPH_PG_STARTS_H

#include "pg/base/compat.h"

#include "pg/call/call.h"
#include "pg/call/task.h"
#include "pg/ipc/channel.h"

/* Both handle the target too. Validate once the key type is known. */
void validate_starts(Task *task);
void send_starts(Task *task, Channel *channel);

/* 1 if the argument is NULL, as one that is not constant is during planning. */
int count_keys(const Argument *argument);

/* Raises an error if argument `name` is one text value of the form {...}. Call it if no node has that key. */
void reject_array_literal(const Task *task, const char *name);

#endif
