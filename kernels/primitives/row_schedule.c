#include "primitives/row_schedule.h"

#include "backend/counting.h"
#include "backend/csr_matrix.h"
#include "primitives/csr.h"
#include "runtime/memory.h"
#include "runtime/tuning.h"

/* A lane gets at most 4 entries, or 8 in the last tier, so shared memory does not limit the occupancy. */
static constexpr uint32_t TEAM_SIZES[TIER_COUNT] = {2, 16, 64, 256, 1024, 256};

static TierLimits get_tier_limits(void)
{
    size_t scratch_limit = (get_max_scratch_bytes() - SCRATCH_HEADER_BYTES) / MAX_SCRATCH_BYTES_PER_ENTRY;
    TierLimits limits = {{8, 64, 256, 1024, (uint32_t)MIN(scratch_limit / 512 * 512, 8192), 1024}};
    TierLimits debug_limits = {{2, 4, 8, 12, 16, 8}};
    return debug_kernels ? debug_limits : limits;
}

DEVICE_INLINE void compute_tier_key(size_t i, const uint32_t *rows, const uint32_t *lengths,
                                    TierLimits limits, RowGrouping grouping, uint32_t *keys)
{
    uint32_t key = get_row_group(grouping, rows[i]) * TIER_COUNT, length = lengths[rows[i]];
    for (int tier = 0; tier < HUB_TIER; tier++)
        key += length > limits.max_lengths[tier];
    keys[i] = key;
}

DEVICE_INLINE void count_chunks(size_t i, const uint32_t *rows, const uint32_t *keys, const uint32_t *lengths,
                                uint32_t chunk_length, uint32_t *chunk_counts)
{
    chunk_counts[i] = keys[i] % TIER_COUNT == HUB_TIER ? (lengths[rows[i]] - 1) / chunk_length + 1 : 0;
}

DEVICE_INLINE void copy_group_chunk_offset(size_t group, const uint64_t *tier_offsets,
                                           const uint64_t *chunk_offsets, uint64_t *group_chunk_offsets)
{
    group_chunk_offsets[group] = chunk_offsets[tier_offsets[group * TIER_COUNT]];
}

/* Row k of `tiers` lists the rows whose key is k, and `keys` is in the same order. */
static void split_hubs(RowSchedule *schedule, Csr tiers, const uint32_t *keys)
{
    size_t count = tiers.entry_count, offset_count = tiers.row_count / TIER_COUNT + 1;
    uint32_t *chunk_counts = NEW(uint32_t, count);
    uint64_t *chunk_offsets = NEW(uint64_t, count + 1), *group_chunk_offsets = NEW(uint64_t, offset_count);
    LAUNCH(count_chunks, count, tiers.targets, keys, schedule->lengths,
           schedule->limits.max_lengths[HUB_TIER], chunk_counts);
    scan_counts(chunk_counts, chunk_offsets, count);
    LAUNCH(copy_group_chunk_offset, offset_count, tiers.offsets, chunk_offsets, group_chunk_offsets);
    download_memory(schedule->group_chunk_offsets, group_chunk_offsets, offset_count * sizeof(uint64_t));
    schedule->chunk_offsets = chunk_offsets;
    RELEASE(chunk_counts, group_chunk_offsets);
}

RowSchedule create_row_schedule(uint32_t *rows, size_t count, const uint32_t *lengths, RowGrouping grouping)
{
    RowSchedule schedule = {nullptr, lengths, nullptr, get_tier_limits(), {}, {}};
    uint32_t key_count = grouping.group_count * TIER_COUNT, *keys = NEW(uint32_t, count);
    LAUNCH(compute_tier_key, count, rows, lengths, schedule.limits, grouping, keys);
    Csr tiers = group_into_csr(&keys, &rows, count, key_count);
    schedule.rows = tiers.targets;
    download_memory(schedule.tier_offsets, tiers.offsets, (key_count + 1) * sizeof(uint64_t));
    for (uint32_t key = HUB_TIER; key < key_count && !schedule.chunk_offsets; key += TIER_COUNT)
        if (schedule.tier_offsets[key + 1] > schedule.tier_offsets[key])
            split_hubs(&schedule, tiers, keys);
    RELEASE(keys, tiers.offsets);
    return schedule;
}

DEVICE_INLINE bool is_long_row(size_t i, uint32_t *row, const uint32_t *lengths, uint32_t min_length)
{
    *row = (uint32_t)i;
    return lengths[i] >= min_length;
}

RowSchedule schedule_long_rows(const uint32_t *lengths, uint32_t row_count, uint32_t min_length,
                               RowGrouping grouping)
{
    uint32_t *rows = NEW(uint32_t, row_count);
    size_t count = FILTER(is_long_row, row_count, rows, lengths, min_length);
    return create_row_schedule(rows, count, lengths, grouping);
}

void release_row_schedule(const RowSchedule *schedule)
{
    RELEASE(schedule->rows, schedule->chunk_offsets);
}

RowBatch get_row_batch(const RowSchedule *schedule, uint32_t group, int tier)
{
    const uint64_t *offsets = &schedule->tier_offsets[(size_t)group * TIER_COUNT + tier];
    uint32_t row_count = (uint32_t)(offsets[1] - offsets[0]);
    RowBatch batch = {schedule->rows + offsets[0],        schedule->lengths, nullptr, row_count, row_count,
                      schedule->limits.max_lengths[tier], TEAM_SIZES[tier]};
    if (tier == HUB_TIER && row_count > 0) {
        batch.chunk_offsets = schedule->chunk_offsets + offsets[0];
        batch.task_count =
            (uint32_t)(schedule->group_chunk_offsets[group + 1] - schedule->group_chunk_offsets[group]);
    }
    return batch;
}
