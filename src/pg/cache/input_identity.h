/* Byte strings that are equal only if two calls read the same columns of the same input. */
#ifndef GPUGRAPH_PG_INPUT_IDENTITY_H
#define GPUGRAPH_PG_INPUT_IDENTITY_H

#include "pg/base/compat.h"

#include "common/key_format.h"
#include "pg/reader/sink.h"

#include "lib/stringinfo.h"

typedef enum EdgeValue {
    EDGE_WEIGHT,
    EDGE_ID,
    EDGE_TIME,
    EDGE_VALUE_COUNT
} EdgeValue;

typedef struct InputIdentity {
    List *tables;         /* OIDs, if the input is exactly the rows of these heap tables */
    StringInfoData edges; /* the columns that decide which nodes and edges exist */
    StringInfoData
        values[EDGE_VALUE_COUNT]; /* the column of each; without a weight, the costs are the weights */
} InputIdentity;

/* False unless the plan scans plain columns of heap tables, without any filter. */
bool identify_table_input(InputIdentity *identity, const InputScan *scan, KeyFormat format);

/* False if the query can return other rows when it is repeated under one snapshot. */
bool identify_query_input(InputIdentity *identity, const InputScan *scan, KeyFormat format);

/* Equal only within one execution of a plan, and while nothing changes that a stable input can depend on. */
StringInfoData identify_statement_state(EState *estate, bool includes_settings);

#endif
