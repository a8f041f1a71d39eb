#include "dataset/numbering.h"

#include "backend/counting.h"
#include "backend/device.h"
#include "common/key_format.h"
#include "dataset/dictionary.h"
#include "dataset/key_list.h"
#include "dataset/key_order.h"
#include "primitives/arrays.h"
#include "runtime/memory.h"
#include "runtime/tuning.h"

/* Offsets index a bitmap while it has at most this many bits for each key read. */
static constexpr size_t MAX_BITS_PER_KEY = 16;

SpaceColumns list_space_columns(Dataset *dataset, int space_id)
{
    SpaceColumns columns = {};
    for (Table *table = dataset->tables; table < dataset->tables + TABLE_ROLE_COUNT; table++)
        for (int c = 0; c < table->schema.key_count; c++)
            if (table->row_count > 0 && table->schema.key_spaces[c] == space_id) {
                columns.items[columns.count].column = &table->keys[c];
                columns.items[columns.count++].row_count = table->row_count;
            }
    return columns;
}

DEVICE_INLINE uint64_t read_id(size_t i, const uint32_t *ids, uint32_t xor_mask)
{
    return ids[i] ^ xor_mask;
}

IdRange intern_space(Dataset *dataset, int space_id)
{
    KeySpace *space = &dataset->spaces[space_id];
    SpaceColumns columns = list_space_columns(dataset, space_id);
    space->is_interned = true;
    for (int c = 0; c < columns.count; c++)
        intern_column(space, columns.items[c].column, columns.items[c].row_count);
    IdRange codes = {0, space->keys.count};
    return codes;
}

IdRange compact_ids(Dataset *dataset, int space_id)
{
    KeySpace *space = &dataset->spaces[space_id];
    SpaceColumns columns = list_space_columns(dataset, space_id);
    if (!space->is_interned && columns.count > 0) {
        uint64_t max_id = 0, min_id_complement = 0;
        size_t key_count = 0;
        for (int c = 0; c < columns.count; c++) {
            uint64_t column_max =
                REDUCE_MAX(read_id, columns.items[c].row_count, columns.items[c].column->ids, 0U);
            uint64_t column_min_complement =
                REDUCE_MAX(read_id, columns.items[c].row_count, columns.items[c].column->ids, UINT32_MAX);
            max_id = MAX(max_id, column_max);
            min_id_complement = MAX(min_id_complement, column_min_complement);
            key_count += columns.items[c].row_count;
        }
        IdRange range = {~(uint32_t)min_id_complement, max_id + 1 - ~(uint32_t)min_id_complement};
        if (range.span <= MAX_BITS_PER_KEY * key_count + select_threshold(65536, 0))
            return range;
    }
    return intern_space(dataset, space_id);
}

DEVICE_INLINE void replace_offset_by_rank(size_t i, uint32_t *ids, uint32_t first, IdSet present)
{
    ids[i] = get_id_rank(present, ids[i] - first);
}

IdSet find_present_ids(SpaceColumns columns, IdRange range)
{
    IdSet present = create_id_set(range.span);
    for (int c = 0; c < columns.count; c++)
        mark_ids(columns.items[c].column->ids, columns.items[c].row_count, range.first, present.bits,
                 present.word_count);
    rank_id_set(&present);
    return present;
}

static void number_offsets(KeySpace *space, SpaceColumns columns, IdRange range)
{
    IdSet present = find_present_ids(columns, range);
    check_node_count(present.count);

    uint32_t *members = list_id_set_members(present);
    append_offsets(&space->keys, (int64_t)((uint64_t)space->base + range.first), members, present.count);
    for (int c = 0; c < columns.count; c++)
        LAUNCH(replace_offset_by_rank, columns.items[c].row_count, columns.items[c].column->ids, range.first,
               present);
    RELEASE(members);
    release_id_set(present);
}

static void relabel_space(Dataset *dataset, int space_id, const uint32_t *labels)
{
    SpaceColumns columns = list_space_columns(dataset, space_id);
    for (int c = 0; c < columns.count; c++)
        relabel_ids(columns.items[c].column->ids, columns.items[c].row_count, labels);
}

static void release_dictionary(KeySpace *space, SpaceColumns columns)
{
    RELEASE(space->slots);
    space->slots = nullptr;
    for (int c = 0; c < columns.count; c++) {
        KeyColumn *column = columns.items[c].column;
        RELEASE(column->pending.words, column->pending_lengths);
        column->pending.words = nullptr;
        column->pending_lengths = nullptr;
    }
}

static void number_codes(Dataset *dataset, int space_id)
{
    KeySpace *space = &dataset->spaces[space_id];
    release_dictionary(space, list_space_columns(dataset, space_id));
    uint32_t *order = order_keys(space->keys), *ranks = create_inverse(order, space->keys.count);
    KeyList sorted = {0, 0, space->keys.width, nullptr, nullptr};
    append_keys(&sorted, space->keys, order, space->keys.count);
    relabel_space(dataset, space_id, ranks);
    RELEASE(order, ranks, space->keys.words, space->keys.starts);
    space->keys = sorted;
}

/* Match values are neither ordered nor returned, so their codes are their ids. */
static void discard_keys(KeySpace *space, SpaceColumns columns)
{
    release_dictionary(space, columns);
    RELEASE(space->keys.words, space->keys.starts);
    space->keys.words = space->keys.starts = nullptr;
    space->keys.word_count = 0;
}

void number_keys(Dataset *dataset)
{
    for (int space_id = 0; space_id < SPACE_COUNT; space_id++) {
        KeySpace *space = &dataset->spaces[space_id];
        if (space->format == KEYS_ABSENT || space->is_numbered)
            continue;
        IdRange range = compact_ids(dataset, space_id);
        if (space_id == SPACE_MATCH_VALUES && space->format == KEYS_TEXT)
            discard_keys(space, list_space_columns(dataset, space_id));
        else if (space->is_interned)
            number_codes(dataset, space_id);
        else
            number_offsets(space, list_space_columns(dataset, space_id), range);
        space->id_count = (uint32_t)space->keys.count;
        space->is_numbered = true;
    }
}

void merge_equal_keys(Dataset *dataset, int space_id, const uint32_t *host_ranks)
{
    KeySpace *space = &dataset->spaces[space_id];
    size_t representation_count = space->keys.count;
    uint32_t *ranks = NEW_COPY(uint32_t, host_ranks, representation_count);
    relabel_space(dataset, space_id, ranks);
    space->id_count =
        representation_count ? (uint32_t)REDUCE_MAX(read_id, representation_count, ranks, 0U) + 1 : 0;
    RELEASE(ranks);
}
