/* Operations on segments of an array, which are given by offsets or are the runs of equal sorted keys. */
#ifndef GPUGRAPH_SEGMENTS_H
#define GPUGRAPH_SEGMENTS_H

#include "backend/device.h"

/* The last index below `count` whose offset is at most `position`. */
DEVICE_INLINE uint32_t find_segment(const uint64_t *offsets, uint32_t count, uint64_t position)
{
    uint32_t low = 0, high = count;
    while (high - low > 1) {
        uint32_t middle = low + (high - low) / 2;
        if (offsets[middle] <= position)
            low = middle;
        else
            high = middle;
    }
    return low;
}

/* Numbers the runs of equal adjacent keys from 0. Counting by bitmap words keeps the scan small. */
typedef struct RunIndex {
    size_t run_count;
    uint32_t *start_bits; /* bit i is set if key i starts a run */
    uint64_t *ranks;      /* the number of runs that start before each word of start_bits */
} RunIndex;

RunIndex create_run_index(const uint64_t *keys, size_t key_count);
void release_run_index(RunIndex runs);

DEVICE_INLINE bool is_run_start(RunIndex runs, size_t i)
{
    return runs.start_bits[i / 32] >> (i % 32) & 1;
}

/* The number of the run that contains key i. */
DEVICE_INLINE size_t get_run_number(RunIndex runs, size_t i)
{
    return runs.ranks[i / 32] + count_bits(runs.start_bits[i / 32] << (31 - i % 32)) - 1;
}

typedef struct KeySums {
    size_t count;
    uint64_t *keys;
    uint64_t *sums;
} KeySums;

/*
 * Returns new arrays with each distinct key, in order, and the sum of its values modulo 2^64, so signed
 * values work too. If `values` is nullptr, every value is 1.
 */
KeySums sum_by_key(const uint64_t *sorted_keys, const uint64_t *values, size_t count);

/*
 * Stably sorts each range [offsets[s], offsets[s + 1]) of `keys`, which are below 2^key_bit_count. `offsets`
 * runs from 0 to `key_count`. `*values` is reordered with the keys; it may be nullptr, and may be replaced.
 */
void sort_segments(const uint64_t *offsets, uint32_t segment_count, uint32_t *keys, uint64_t **values,
                   size_t key_count, int key_bit_count);

#endif
