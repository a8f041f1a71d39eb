/* The columns that an input scan reads, and their roles. */
#ifndef GPUGRAPH_PG_LAYOUT_H
#define GPUGRAPH_PG_LAYOUT_H

#include "pg/base/compat.h"

#include "common/handshake.h"
#include "common/schema.h"
#include "pg/ipc/channel.h"
#include "pg/ipc/shared_file.h"
#include "pg/reader/batch.h"

constexpr int NO_FIELD = -1;
constexpr int GROUP_FIELD = 2; /* of a graph that has one */
constexpr int MAX_EDGE_FIELDS = 8;

/*
 * The columns read, keys first. It is copied as bytes to parallel workers.
 *
 *   graph   source, target, then those of group, weight, cost, reverse_cost, id and time that are used
 *   dense   [group,] x..., y [, weight]
 *   sparse  row, column, value; or row, value [, weight]
 */
typedef struct Layout {
    ChannelAddress address;
    SharedFile category_file; /* of a dense fit with categorical columns */
    uint32 algorithm_id;
    TableRole table;
    bool is_weight_unused; /* read only for the cache, so an invalid one is no error */
    int weight_field, cost_field, reverse_cost_field, id_field,
        time_field; /* indexes in `fields`, or NO_FIELD */
    int field_count;
    Field fields[FLEXIBLE_ARRAY_MEMBER];
} Layout;

#define LAYOUT_SIZE(field_count) (offsetof(Layout, fields) + (field_count) * sizeof(Field))

#endif
