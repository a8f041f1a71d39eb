/* Sums a row's weights by label: in a team's scratch memory, and for a hub also in a table of device memory.
 */
#ifndef GPUGRAPH_COMMUNITIES_LABEL_SUMS_H
#define GPUGRAPH_COMMUNITIES_LABEL_SUMS_H

#include "backend/device.h"
#include "backend/team.h"
#include "primitives/row_schedule.h"
#include "runtime/memory.h"

/* An element of weight 0 is unused. */
typedef struct LabelSums {
    size_t count;
    uint32_t *labels;
    uint64_t *weights;
} LabelSums;

/* Shared memory is scarce on the GPU, and a collision is a mispredicted branch on the CPU. */
#define SLOTS_PER_ENTRY (BACKEND_MEMORY_SPACE == MEMORY_GPU ? 2 : 4)
#define LABEL_SUM_BYTES (sizeof(uint64_t) + (1 + SLOTS_PER_ENTRY) * sizeof(uint32_t))
static_assert(LABEL_SUM_BYTES <= MAX_SCRATCH_BYTES_PER_ENTRY);

/* Uninitialized elements, after the scratch header. */
DEVICE_INLINE LabelSums get_scratch_sums(Team team, uint32_t count)
{
    uint64_t *weights = get_scratch_body(team);
    LabelSums sums = {count, (uint32_t *)(weights + count), weights};
    return sums;
}

/* NOLINTBEGIN(clang-analyzer-security.ArrayBound): no task is longer than its batch's max_length */
/* Moves the weights of each label to one of its elements. It contains a barrier before and after the sums. */
DEVICE_INLINE void merge_equal_labels(Team team, LabelSums sums)
{
    uint32_t count = (uint32_t)sums.count, slot_count = SLOTS_PER_ENTRY * count, *slots = sums.labels + count;
    for (uint32_t slot = team.lane; slot < slot_count; slot += team.size)
        slots[slot] = EMPTY_SLOT;
    synchronize_team(team);
    for (uint32_t k = team.lane; k < count; k += team.size) {
        uint32_t label = sums.labels[k], slot = get_first_slot(label, slot_count), owner;
        uint64_t weight = sums.weights[k];
        while (sums.labels[owner = claim_in_team(&slots[slot], k)] != label)
            slot = get_next_slot(slot, slot_count);
        if (BACKEND_MEMORY_SPACE == MEMORY_HOST || owner != k) { /* on the CPU, a branch is slower */
            sums.weights[k] = 0;
            add_uint64_in_team(&sums.weights[owner], weight);
        }
    }
    synchronize_team(team);
}
/* NOLINTEND(clang-analyzer-security.ArrayBound) */

/* Each chunk contributes this many slots to its hub's table. */
HOST_DEVICE size_t count_chunk_slots(RowBatch hubs)
{
    return (size_t)hubs.max_length * 3 / 2;
}

/* Returns empty hash tables for a batch of hubs. */
static inline LabelSums create_hub_tables(RowBatch hubs)
{
    size_t slot_count = hubs.task_count * count_chunk_slots(hubs);
    LabelSums tables = {slot_count, NEW_FILLED(uint32_t, slot_count, 0xFF), NEW_ZEROED(uint64_t, slot_count)};
    return tables;
}

/* The slots of tasks [first_task, first_task + task_count). */
DEVICE_INLINE LabelSums get_hub_slots(LabelSums tables, RowBatch hubs, size_t first_task, size_t task_count)
{
    size_t first = first_task * count_chunk_slots(hubs);
    LabelSums slots = {task_count * count_chunk_slots(hubs), tables.labels + first, tables.weights + first};
    return slots;
}

/*
 * Adds one chunk's sums to its hub's table. An aggregated row has the order of this table, so with the hash
 * of merge_equal_labels(), all labels of its next chunk would collide there.
 */
DEVICE_INLINE void add_to_hub_table(Team team, RowBatch hubs, RowTask task, LabelSums sums, LabelSums tables)
{
    LabelSums table = get_hub_slots(tables, hubs, task.first_task, task.task_count);
    /* There are fewer than 2^31 labels. */
    uint32_t slot_count = (uint32_t)MIN(table.count, UINT32_MAX);
    for (uint32_t k = team.lane; k < sums.count; k += team.size) {
        if (sums.weights[k] == 0)
            continue;
        uint32_t label = sums.labels[k], slot = scale_hash(hash_id(label, 0), slot_count);
        for (;; slot = get_next_slot(slot, slot_count)) {
            uint32_t previous = atomic_compare_swap(&table.labels[slot], EMPTY_SLOT, label);
            if (previous == EMPTY_SLOT || previous == label)
                break;
        }
        atomic_add(&table.weights[slot], sums.weights[k]);
    }
}

#endif
