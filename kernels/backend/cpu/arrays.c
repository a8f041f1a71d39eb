/* Filling, copying and scanning on CPU threads. */
#include "backend/bits.h"
#include "backend/counting.h"
#include "backend/device.h"
#include "backend/sort.h"
#include "runtime/memory.h"

#include <omp.h>

static constexpr size_t COPY_GRAIN = (size_t)256 << 10;

void *fill_memory(void *destination, int byte, size_t bytes)
{
    PARALLEL_FOR(bytes, COPY_GRAIN, , memset((char *)destination + first_, byte, end_ - first_));
    return destination;
}

void *copy_memory(void *destination, const void *source, size_t bytes)
{
    PARALLEL_FOR(bytes, COPY_GRAIN, ,
                 memcpy((char *)destination + first_, (const char *)source + first_, end_ - first_));
    return destination;
}

void download_memory(void *host_destination, const void *source, size_t bytes)
{
    copy_memory(host_destination, source, bytes);
}

void synchronize_device(void)
{
}

/* On the CPU, prefetching is always faster than sorting. */
size_t get_sort_threshold_bytes(void)
{
    return SIZE_MAX;
}

uint64_t scan_counts(const uint32_t *counts, uint64_t *offsets, size_t count)
{
    uint64_t total = 0;
#pragma omp parallel num_threads(choose_thread_count(count, 8 * GRAIN))
    {
        size_t thread_count = (size_t)omp_get_num_threads(), thread_index = (size_t)omp_get_thread_num();
        size_t first = count * thread_index / thread_count, end = count * (thread_index + 1) / thread_count;
        uint64_t local_sum = 0, prefix_sum = 0;
        for (size_t i = first; i < end; i++)
            local_sum += counts[i];
#pragma omp for ordered schedule(static, 1)
        for (size_t thread = 0; thread < thread_count; thread++) {
#pragma omp ordered
            {
                prefix_sum = total;
                total += local_sum;
            }
        }
        for (size_t i = first; i < end; i++) {
            offsets[i] = prefix_sum;
            prefix_sum += counts[i];
        }
    }
    return offsets[count] = total;
}

/* A small direct-mapped cache of counts avoids contention on the frequent ids. */
static void count_id_range(const uint32_t *ids, size_t first, size_t end, uint32_t *counts)
{
    Pair cache[64] = {};
    for (size_t i = first; i < end; i++) {
        Pair *cached = &cache[ids[i] % 64];
        if (cached->first != ids[i]) {
            if (cached->second > 0)
                atomic_add(&counts[cached->first], cached->second);
            *cached = make_pair(ids[i], 0);
            prefetch(&counts[ids[i]]);
        }
        cached->second++;
    }
    for (const Pair *cached = cache; cached < cache + 64; cached++)
        if (cached->second > 0)
            atomic_add(&counts[cached->first], cached->second);
}

void count_occurrences(const uint32_t *ids, size_t count, uint32_t *counts)
{
    PARALLEL_FOR(count, GRAIN, , count_id_range(ids, first_, end_, counts));
}

DEVICE_INLINE void merge_bitmap_word(size_t word, const uint32_t *local_bitmaps, size_t local_bitmap_count,
                                     size_t word_count, uint32_t *bitmap)
{
    for (size_t copy = 0; copy < local_bitmap_count; copy++)
        bitmap[word] |= local_bitmaps[copy * word_count + word];
}

/* Each thread marks a local bitmap, since a shared bitmap's cache lines would be contended. */
void mark_ids(const uint32_t *ids, size_t count, uint32_t min_id, uint32_t *bitmap, size_t word_count)
{
    size_t part_count = MIN((size_t)choose_thread_count(count, GRAIN), 1 + count / (2 * word_count + 1));
    uint32_t *local_bitmaps = NEW_ZEROED(uint32_t, ((part_count - 1) * word_count));
#pragma omp parallel for num_threads((int)part_count)
    for (size_t part = 0; part < part_count; part++) {
        uint32_t *local_bitmap = part == 0 ? bitmap : local_bitmaps + (part - 1) * word_count;
        for (size_t i = count * part / part_count, end = count * (part + 1) / part_count; i < end; i++)
            local_bitmap[(ids[i] - min_id) / 32] |= 1U << (ids[i] - min_id) % 32;
    }
    LAUNCH(merge_bitmap_word, part_count > 1 ? word_count : 0, local_bitmaps, part_count - 1, word_count,
           bitmap);
    RELEASE(local_bitmaps);
}
