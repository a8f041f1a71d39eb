/*
 * Distributes rows of very different lengths among teams. Rows are sorted into tiers by length, and each tier
 * is one launch, with a team size and scratch size to match. A row that is longer than every tier's limit is
 * a hub, and is split into chunks. Rows can also be divided by a hash into groups that are launched
 * separately.
 */
#ifndef GPUGRAPH_ROW_SCHEDULE_H
#define GPUGRAPH_ROW_SCHEDULE_H

#include "backend/device.h"
#include "backend/team.h"
#include "primitives/segments.h"

#define HUB_TIER 5
#define TIER_COUNT (HUB_TIER + 1)
#define MAX_ROW_GROUPS 16

/* A step's scratch memory has up to this header, and up to this many bytes for each entry of its task. */
#define SCRATCH_HEADER_BYTES 8
#define MAX_SCRATCH_BYTES_PER_ENTRY (BACKEND_MEMORY_SPACE == MEMORY_GPU ? 40 : 80)

typedef struct RowGrouping {
    uint32_t group_count;
    uint32_t seed;
} RowGrouping;

static constexpr RowGrouping SINGLE_GROUP = {1, 0};

typedef struct TierLimits {
    uint32_t max_lengths[TIER_COUNT]; /* of a row; in HUB_TIER, of a chunk */
} TierLimits;

typedef struct RowSchedule {
    uint32_t *rows; /* by group, then by tier */
    const uint32_t *lengths;
    uint64_t *chunk_offsets; /* for each element of `rows`; nullptr without hubs */
    TierLimits limits;
    uint64_t tier_offsets[MAX_ROW_GROUPS * TIER_COUNT + 1]; /* into `rows` */
    uint64_t group_chunk_offsets[MAX_ROW_GROUPS + 1];
} RowSchedule;

/* One tier of one group. */
typedef struct RowBatch {
    const uint32_t *rows;
    const uint32_t *lengths;
    const uint64_t *chunk_offsets; /* nullptr except in HUB_TIER */
    uint32_t row_count;
    uint32_t task_count;
    uint32_t max_length; /* of a task */
    uint32_t team_size;
} RowBatch;

/* Entries [first, first + length) of a row. */
typedef struct RowTask {
    uint32_t row;
    uint32_t first, length;
    uint32_t first_task, task_count; /* the row's tasks in the batch */
} RowTask;

/* The finalizer of MurmurHash3. */
HOST_DEVICE uint32_t hash_id(uint32_t id, uint32_t seed)
{
    uint32_t hash = id ^ seed;
    hash = (hash ^ hash >> 16) * 0x85EBCA6BU;
    hash = (hash ^ hash >> 13) * 0xC2B2AE35U;
    return hash ^ hash >> 16;
}

/* Maps the high bits of `hash` to an index below `count`. */
DEVICE_INLINE uint32_t scale_hash(uint32_t hash, uint32_t count)
{
    return (uint32_t)((uint64_t)hash * count >> 32);
}

/* The first slot of `id` in a hash table with linear probing. */
DEVICE_INLINE uint32_t get_first_slot(uint32_t id, uint32_t slot_count)
{
    return scale_hash(id * 0x9E3779B1U, slot_count);
}

DEVICE_INLINE uint32_t get_next_slot(uint32_t slot, uint32_t slot_count)
{
    return slot + 1 == slot_count ? 0 : slot + 1;
}

DEVICE_INLINE uint32_t get_row_group(RowGrouping grouping, uint32_t row)
{
    return scale_hash(hash_id(row, grouping.seed), grouping.group_count);
}

/* Takes ownership of the block `rows`. `lengths` is indexed by row, and must outlive the schedule. */
RowSchedule create_row_schedule(uint32_t *rows, size_t count, const uint32_t *lengths, RowGrouping grouping);

/* Schedules the rows below `row_count` whose length is at least `min_length`. */
RowSchedule schedule_long_rows(const uint32_t *lengths, uint32_t row_count, uint32_t min_length,
                               RowGrouping grouping);
void release_row_schedule(const RowSchedule *schedule);

RowBatch get_row_batch(const RowSchedule *schedule, uint32_t group, int tier);

/* The rows of all tiers of a group. */
static inline size_t count_group_rows(const RowSchedule *schedule, uint32_t group)
{
    const uint64_t *offsets = &schedule->tier_offsets[(size_t)group * TIER_COUNT];
    return offsets[TIER_COUNT] - offsets[0];
}

static inline const uint32_t *get_group_rows(const RowSchedule *schedule, uint32_t group)
{
    return schedule->rows + schedule->tier_offsets[(size_t)group * TIER_COUNT];
}

DEVICE_INLINE RowTask get_row_task(RowBatch batch, size_t i)
{
    if (!batch.chunk_offsets) {
        RowTask task = {batch.rows[i], 0, batch.lengths[batch.rows[i]], (uint32_t)i, 1};
        return task;
    }
    uint64_t base = batch.chunk_offsets[0];
    uint32_t hub = find_segment(batch.chunk_offsets, batch.row_count, base + i), row = batch.rows[hub];
    uint32_t first_task = (uint32_t)(batch.chunk_offsets[hub] - base);
    uint32_t first = ((uint32_t)i - first_task) * batch.max_length;
    RowTask task = {row, first, MIN(batch.max_length, batch.lengths[row] - first), first_task,
                    (uint32_t)(batch.chunk_offsets[hub + 1] - batch.chunk_offsets[hub])};
    return task;
}

/* The scratch memory after its header. */
DEVICE_INLINE uint64_t *get_scratch_body(Team team)
{
    return (uint64_t *)((char *)team.scratch + SCRATCH_HEADER_BYTES);
}

/*
 * Reserves `*count` entries of the task's output row, whose length starts as 0, and stores the index of the
 * first in `*first`. Both are in scratch memory. It contains a barrier before and after.
 */
DEVICE_INLINE void reserve_row_entries(Team team, RowTask task, const uint32_t *count, uint32_t *first,
                                       uint32_t *output_lengths)
{
    synchronize_team(team);
    if (team.lane == 0 && task.task_count > 1) {
        *first = atomic_add(&output_lengths[task.row], *count);
    } else if (team.lane == 0) {
        *first = 0;
        output_lengths[task.row] = *count;
    }
    synchronize_team(team);
}

/* Runs `void step(i, Team, RowBatch, args...)` for each task of a batch. */
#define LAUNCH_BATCH(step, batch, bytes_per_entry, ...)                                                      \
    LAUNCH_TEAMS(step, (batch).task_count, (batch).team_size,                                                \
                 SCRATCH_HEADER_BYTES + (size_t)(batch).max_length * (bytes_per_entry), batch, __VA_ARGS__)

/* The same for a group's tiers below `end_tier`. */
#define LAUNCH_TIERS(step, schedule, group, end_tier, bytes_per_entry, ...)                                  \
    for (int tier_ = 0; tier_ < (end_tier); tier_++) {                                                       \
        const RowBatch batch_ = get_row_batch(schedule, group, tier_);                                       \
        if (batch_.task_count > 0)                                                                           \
            LAUNCH_BATCH(step, batch_, bytes_per_entry, __VA_ARGS__);                                        \
    }

#endif
