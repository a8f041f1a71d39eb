/* Scans, sorts and counts, on CUB. */
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

/* Last, since CUB uses some of its macros' names. */
#include "backend/bits.h"
#include "backend/device.h"
#include "common/size_limits.h"
#include "runtime/memory.h"

/* CUB is called twice: once to query the scratch size, and once to run. */
template <class Call> static void call_with_scratch(Call call)
{
    size_t bytes = 0;
    check_cuda(call(nullptr, bytes));
    char *scratch = NEW(char, bytes);
    check_cuda(call(scratch, bytes));
    RELEASE(scratch);
}

struct PaddedCount {
    const uint32_t *counts;
    size_t count;

    __host__ __device__ uint64_t operator()(size_t i) const
    {
        return i < count ? counts[i] : 0;
    }
};

uint64_t scan_counts(const uint32_t *counts, uint64_t *offsets, size_t count)
{
    auto padded =
        thrust::make_transform_iterator(thrust::counting_iterator<size_t>(0), PaddedCount{counts, count});
    call_with_scratch([&](void *scratch, size_t &bytes) {
        return cub::DeviceScan::ExclusiveSum(scratch, bytes, padded, offsets, count + 1);
    });
    uint64_t total;
    download_memory(&total, offsets + count, sizeof total);
    return total;
}

template <class Word>
static void sort_pairs(Word **keys, Word **values, size_t count, int first_bit, int end_bit)
{
    cub::DoubleBuffer<Word> key_buffer(*keys, NEW(Word, count)), value_buffer(*values, NEW(Word, count));
    call_with_scratch([&](void *scratch, size_t &bytes) {
        return cub::DeviceRadixSort::SortPairs(scratch, bytes, key_buffer, value_buffer, count, first_bit,
                                               end_bit);
    });
    *keys = key_buffer.Current();
    *values = value_buffer.Current();
    RELEASE(key_buffer.Alternate(), value_buffer.Alternate());
}

void sort_ids(uint32_t **keys, uint32_t **values, size_t count, int bit_count)
{
    if (count > 0)
        sort_pairs(keys, values, count, 0, bit_count);
}

void sort_words(uint64_t **keys, uint64_t **values, size_t count, int first_bit, int end_bit)
{
    if (count == 0)
        return;
    if (*values) {
        sort_pairs(keys, values, count, first_bit, end_bit);
        return;
    }
    cub::DoubleBuffer<uint64_t> buffer(*keys, NEW(uint64_t, count));
    call_with_scratch([&](void *scratch, size_t &bytes) {
        return cub::DeviceRadixSort::SortKeys(scratch, bytes, buffer, count, first_bit, end_bit);
    });
    *keys = buffer.Current();
    RELEASE(buffer.Alternate());
}

/* A warp aggregates equal ids, and keeps the count of one frequent id in a register. */
static __global__ void count_occurrences_kernel(const uint32_t *ids, size_t count, uint32_t *counts)
{
    unsigned lane = threadIdx.x % 32;
    uint32_t frequent_id = NO_NODE, frequent_count = 0;
#pragma unroll 4
    for (size_t i = get_thread_index(); i - lane < count; i += get_thread_count()) {
        uint32_t id = i < count ? load_streaming(&ids[i]) : NO_NODE;
        if (__all_sync(FULL_WARP_MASK, id == frequent_id)) {
            frequent_count += 32;
            continue;
        }
        unsigned matching_lanes = __match_any_sync(FULL_WARP_MASK, id);
        unsigned repeated_lanes = __ballot_sync(FULL_WARP_MASK, id != NO_NODE && __popc(matching_lanes) > 2);
        if (frequent_id == NO_NODE && repeated_lanes)
            frequent_id = __shfl_sync(FULL_WARP_MASK, id, find_lowest_bit(repeated_lanes));
        frequent_count += __popc(__ballot_sync(FULL_WARP_MASK, id == frequent_id && id != NO_NODE));
        if (id != frequent_id && id != NO_NODE && lane == find_lowest_bit(matching_lanes))
            atomicAdd(&counts[id], __popc(matching_lanes));
    }
    if (lane == 0 && frequent_count > 0)
        atomicAdd(&counts[frequent_id], frequent_count);
}

void count_occurrences(const uint32_t *ids, size_t count, uint32_t *counts)
{
    count_occurrences_kernel<<<choose_block_count(count, THREADS_PER_BLOCK, resident_block_count),
                               THREADS_PER_BLOCK>>>(ids, count, counts);
    check_cuda(cudaGetLastError());
}

DEVICE_INLINE void mark_id(size_t i, const uint32_t *ids, uint32_t min_id, uint32_t *bitmap)
{
    claim_bit(bitmap, ids[i] - min_id);
}

void mark_ids(const uint32_t *ids, size_t count, uint32_t min_id, uint32_t *bitmap, size_t)
{
    LAUNCH(mark_id, count, ids, min_id, bitmap);
}
