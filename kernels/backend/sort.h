/* Radix sorts. */
#ifndef GPUGRAPH_SORT_H
#define GPUGRAPH_SORT_H

#include <stddef.h>
#include <stdint.h>

/*
 * Stable sorts on key bits [0, bit_count) or [first_bit, end_bit). They may replace the blocks `*keys` and
 * `*values`. For sort_words(), `*values` may be nullptr.
 */
void sort_ids(uint32_t **keys, uint32_t **values, size_t count, int bit_count);
void sort_words(uint64_t **keys, uint64_t **values, size_t count, int first_bit, int end_bit);

/* The array size above which sorting the indexes into an array is faster than random access. */
size_t get_sort_threshold_bytes(void);

#endif
