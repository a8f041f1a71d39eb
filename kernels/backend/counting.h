/* Scans, histograms and bitmaps of ids. */
#ifndef GPUGRAPH_COUNTING_H
#define GPUGRAPH_COUNTING_H

#include <stddef.h>
#include <stdint.h>

/* Writes the count + 1 exclusive prefix sums of `counts` to `offsets`, and returns the last. */
uint64_t scan_counts(const uint32_t *counts, uint64_t *offsets, size_t count);

/* Adds 1 to counts[id] for each id. Stays fast when a few ids make up most of them. */
void count_occurrences(const uint32_t *ids, size_t count, uint32_t *counts);

/* Sets bit id - min_id of `bitmap`, which has `word_count` words, for each id. */
void mark_ids(const uint32_t *ids, size_t count, uint32_t min_id, uint32_t *bitmap, size_t word_count);

#endif
