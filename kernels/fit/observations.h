/* Observations that a solver derives from its input, to fit them as groups. */
#ifndef GPUGRAPH_OBSERVATIONS_H
#define GPUGRAPH_OBSERVATIONS_H

#include "backend/device.h"
#include "common/schema.h"
#include "dataset/dataset.h"

/* Allocates `values` and the group ids, `keys[0].ids`, which the caller fills in and releases. */
static inline Table create_grouped_observations(size_t row_count, uint32_t width)
{
    Table table = {};
    table.schema.roles = ROLE_BIT(ROLE_GROUP);
    table.schema.key_count = 1;
    table.schema.key_roles[0] = ROLE_GROUP;
    table.row_count = row_count;
    table.width = width;
    table.values = NEW(double, (row_count * width));
    table.keys[0].ids = NEW(uint32_t, row_count);
    return table;
}

#endif
