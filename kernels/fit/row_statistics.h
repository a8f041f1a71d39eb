/* One pass over dense rows, which selects each group's origin and measures the range of its row norms. */
#ifndef GPUGRAPH_ROW_STATISTICS_H
#define GPUGRAPH_ROW_STATISTICS_H

#include "backend/bits.h"
#include "backend/device.h"

/* Above this ratio of row norms, a normwise error bound is not sufficient. */
static constexpr double MAX_UNIFORM_ROW_RANGE = 1e6;

/* Statistics of the rows of one dense fit. All fields are zero if it has no rows. */
typedef struct RowStatistics {
    uint64_t origin_key;             /* selects the row that becomes the origin */
    uint64_t max_norm_bits;          /* bits of the largest weighted row's 1-norm */
    uint64_t inverted_min_norm_bits; /* complemented bits of the smallest that is not zero */
} RowStatistics;

/*
 * Adds `rows`, each (weight, x..., y) of `width` values, to `statistics`, which has an element for each
 * group. `group_ids` has an element for each row, or is NULL for one group.
 */
void update_row_statistics(const double *rows, size_t row_count, uint32_t width, const uint32_t *group_ids,
                           bool intercept, RowStatistics *statistics);

DEVICE_INLINE bool has_weight(RowStatistics statistics)
{
    return statistics.origin_key != 0;
}

DEVICE_INLINE size_t get_origin_row(RowStatistics statistics)
{
    return has_weight(statistics) ? (uint32_t)~statistics.origin_key : 0;
}

/* The ratio of the largest weighted row's norm to the smallest. */
DEVICE_INLINE double get_row_range(RowStatistics statistics)
{
    return statistics.max_norm_bits
               ? bits_to_double(statistics.max_norm_bits) / bits_to_double(~statistics.inverted_min_norm_bits)
               : 1;
}

#endif
