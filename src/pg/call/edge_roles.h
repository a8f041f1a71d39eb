/* The role of each column of an edge input. */
#ifndef GPUGRAPH_PG_EDGE_ROLES_H
#define GPUGRAPH_PG_EDGE_ROLES_H

#include "pg/base/compat.h"

#include "common/descriptor.h"
#include "common/schema.h"
#include "pg/call/task.h"
#include "pg/query/input.h"

/* A value column is NULL if the input lacks it or the algorithm does not read it. */
typedef struct EdgeColumns {
    const Task *task;
    const Input *input;
    InputColumn *source, *target;
    InputColumn *weight; /* can be the same column as cost */
    InputColumn *cost, *reverse_cost;
    InputColumn *group, *id, *time;
} EdgeColumns;

/* The algorithm uses a length: the column `weight`, or else `cost`. */
static inline const ColumnDescriptor *find_length_column(const EdgeColumns *columns)
{
    return find_table_column(columns->task->call->algorithm, TABLE_EDGES, ROLE_LENGTH);
}

static inline bool is_length_required(const EdgeColumns *columns)
{
    return find_length_column(columns) && find_length_column(columns)->is_required;
}

/* The algorithm uses the column `weight` if there is one. */
static inline bool is_weight_accepted(const EdgeColumns *columns)
{
    return find_table_column(columns->task->call->algorithm, TABLE_EDGES, ROLE_WEIGHT);
}

#endif
