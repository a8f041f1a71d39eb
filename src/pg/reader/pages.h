/*
 * The direct page reader. It replaces a sequential scan that the executor has initialized, and the heap scan
 * still selects each page's visible tuples. So PostgreSQL handles privileges, row security, snapshots,
 * predicate locks and the distribution of pages among workers. Only the executor's per-row overhead is
 * avoided.
 */
#ifndef GPUGRAPH_PG_PAGES_H
#define GPUGRAPH_PG_PAGES_H

#include "pg/base/compat.h"

#include "pg/reader/writer.h"

/* Whether `plan` is a sequential scan without a filter that returns only user columns. */
bool is_unfiltered_scan(const Plan *plan);

/* Returns false, having read nothing, unless `node` is an unfiltered scan of a heap table. */
[[nodiscard]] bool try_read_pages(PlanState *node, Writer *writer);

#endif
