/* The custom scan's plan. Its custom_scan_tlist has the result columns in use, with the whole row last. */
#ifndef GPUGRAPH_PG_RESULT_SCAN_H
#define GPUGRAPH_PG_RESULT_SCAN_H

#include "pg/base/compat.h"

#include "nodes/extensible.h"

#define RESULT_SCAN_NAME "gpugraph"

/* Indexes of custom_exprs. */
enum {
    SCAN_CALL,
    SCAN_PUSHED_CLAUSES
};

/* Indexes of custom_private. */
enum {
    SCAN_PUSHDOWN,    /* a bytea constant */
    SCAN_COLUMN_NAMES /* with the query's aliases */
};

Node *create_result_scan(CustomScan *plan);

#endif
