/*
 * TRUNCATE and table rewrites are not MVCC-safe: an older snapshot sees the table as empty. Plain SQL locks
 * its tables before it takes its snapshot, but an input can be locked later.
 */
#ifndef GPUGRAPH_PG_SNAPSHOT_H
#define GPUGRAPH_PG_SNAPSHOT_H

#include "pg/base/compat.h"

/* Raises SQLSTATE 40001 if a table of `plan` has been replaced since the active snapshot was taken. */
void check_snapshot_sees_tables(const PlannedStmt *plan);

/* Under READ COMMITTED, brings the active snapshot up to date. Its statement must not have read a row yet. */
void advance_statement_snapshot(void);

/* Whether a top-level statement that takes its snapshot before it plans its query is being planned. */
bool is_planning_utility_statement(void);

#endif
