#include "primitives/segments.h"

#include "backend/bits.h"
#include "backend/counting.h"
#include "backend/sort.h"
#include "runtime/memory.h"

DEVICE_INLINE void mark_run_starts(size_t word, const uint64_t *keys, size_t key_count, uint32_t *start_bits,
                                   uint32_t *counts)
{
    uint32_t bits = 0;
    for (size_t i = word * 32; i < MIN(word * 32 + 32, key_count); i++)
        bits |= (uint32_t)(i == 0 || keys[i] != keys[i - 1]) << (i % 32);
    start_bits[word] = bits;
    counts[word] = count_bits(bits);
}

RunIndex create_run_index(const uint64_t *keys, size_t key_count)
{
    size_t word_count = count_bitmap_words(key_count);
    RunIndex runs = {0, NEW(uint32_t, word_count), NEW(uint64_t, word_count + 1)};
    uint32_t *counts = NEW(uint32_t, word_count);
    LAUNCH(mark_run_starts, word_count, keys, key_count, runs.start_bits, counts);
    runs.run_count = scan_counts(counts, runs.ranks, word_count);
    RELEASE(counts);
    return runs;
}

void release_run_index(RunIndex runs)
{
    RELEASE(runs.start_bits, runs.ranks);
}

/* Sums the part of a run that lies in one word of start_bits, so a long run is summed in parallel. */
DEVICE_INLINE void sum_run_part(size_t first, RunIndex runs, const uint64_t *keys, const uint64_t *values,
                                size_t count, KeySums result)
{
    if (is_run_start(runs, first))
        result.keys[get_run_number(runs, first)] = keys[first];
    else if (first % 32 != 0)
        return;
    uint64_t sum = 0;
    size_t end = first;
    do {
        sum += values ? values[end] : 1;
        end++;
    } while (end < count && end % 32 != 0 && !is_run_start(runs, end));
    atomic_add(&result.sums[get_run_number(runs, first)], sum);
}

KeySums sum_by_key(const uint64_t *sorted_keys, const uint64_t *values, size_t count)
{
    RunIndex runs = create_run_index(sorted_keys, count);
    KeySums result = {runs.run_count, NEW(uint64_t, runs.run_count), NEW_ZEROED(uint64_t, runs.run_count)};
    LAUNCH(sum_run_part, count, runs, sorted_keys, values, count, result);
    release_run_index(runs);
    return result;
}

DEVICE_INLINE void pack_segment_key(size_t i, const uint64_t *offsets, uint32_t segment_count,
                                    const uint32_t *keys, int key_bit_count, uint64_t *packed_keys)
{
    packed_keys[i] = (uint64_t)find_segment(offsets, segment_count, i) << key_bit_count | keys[i];
}

DEVICE_INLINE void unpack_segment_key(size_t i, const uint64_t *packed_keys, int key_bit_count,
                                      uint32_t *keys)
{
    keys[i] = (uint32_t)(packed_keys[i] & ((1ULL << key_bit_count) - 1));
}

/* One radix sort by (segment, key), whose cost does not depend on the distribution of segment lengths. */
void sort_segments(const uint64_t *offsets, uint32_t segment_count, uint32_t *keys, uint64_t **values,
                   size_t key_count, int key_bit_count)
{
    uint64_t *packed_keys = NEW(uint64_t, key_count);
    LAUNCH(pack_segment_key, key_count, offsets, segment_count, keys, key_bit_count, packed_keys);
    sort_words(&packed_keys, values, key_count, 0, key_bit_count + count_id_bits(segment_count));
    LAUNCH(unpack_segment_key, key_count, packed_keys, key_bit_count, keys);
    RELEASE(packed_keys);
}
