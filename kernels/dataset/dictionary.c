#include "dataset/dictionary.h"

#include "backend/counting.h"
#include "backend/device.h"
#include "common/error_code.h"
#include "dataset/key_list.h"
#include "runtime/error.h"
#include "runtime/memory.h"
#include "runtime/tuning.h"

#include <sys/auxv.h>

static constexpr uint64_t EMPTY_SLOT = UINT64_MAX;
static constexpr uint32_t NO_CODE = (uint32_t)EMPTY_SLOT;
static constexpr size_t MAX_LOAD_PERCENT = 62;

/* Iterations between the prefetches of a slot, of its key's start, and of its words. */
static constexpr size_t PREFETCH_DISTANCE = 8;

typedef struct SlotTable {
    uint64_t *slots;
    uint32_t mask; /* the slot count minus 1 */
} SlotTable;

typedef struct Lookup {
    KeyList known, batch;
    SlotTable table;
    uint32_t *hashes;       /* this and the others have an element for each key of the batch */
    uint32_t *slot_indexes; /* of the key */
    uint32_t *slot_codes;   /* what that slot contained when the key was looked up */
} Lookup;

size_t get_key_batch_size(void)
{
    return select_threshold(BACKEND_MEMORY_SPACE == MEMORY_GPU ? 2 << 20 : 64 << 10, 64);
}

/* Differs between processes, so that no input can be constructed to collide. */
static uint64_t get_hash_seed(void)
{
    uint64_t seed;
    memcpy(&seed, (const void *)getauxval(AT_RANDOM), sizeof seed); /* NOLINT(performance-no-int-to-ptr) */
    return seed;
}

DEVICE_INLINE uint32_t hash_key(Key key, uint64_t hash)
{
    for (uint32_t w = 0; w < key.length; w++) {
        hash = (hash ^ key.words[w]) * 0x9E3779B97F4A7C15ULL;
        hash = (hash ^ hash >> 32) * 0xD6E8FEB86659FD93ULL;
        hash ^= hash >> 29;
    }
    return (uint32_t)(hash >> 16);
}

DEVICE_INLINE bool are_equal_keys(Key a, Key b)
{
    if (a.length != b.length)
        return false;
    uint64_t difference = 0;
    for (uint32_t w = 0; w < a.length; w++)
        difference |= a.words[w] ^ b.words[w];
    return difference == 0;
}

/* From the high bits, so that the slots are nearly sorted by hash, and a larger table is filled in order. */
DEVICE_INLINE uint32_t get_home_slot(SlotTable table, uint32_t hash)
{
    return (uint32_t)(hash * ((uint64_t)table.mask + 1) >> 32);
}

DEVICE_INLINE uint64_t encode_slot(uint32_t hash, size_t code)
{
    return (uint64_t)hash << 32 | code;
}

DEVICE_INLINE void insert_distinct_key(SlotTable table, uint64_t value)
{
    uint32_t slot = get_home_slot(table, (uint32_t)(value >> 32));
    while (load_relaxed(&table.slots[slot]) != EMPTY_SLOT ||
           atomic_compare_swap(&table.slots[slot], EMPTY_SLOT, value) != EMPTY_SLOT)
        slot = (slot + 1) & table.mask;
}

DEVICE_INLINE void move_slot(size_t slot, const uint64_t *old_slots, SlotTable table)
{
    if (old_slots[slot] != EMPTY_SLOT)
        insert_distinct_key(table, old_slots[slot]);
}

DEVICE_INLINE void reinsert_key(size_t code, KeyList known, SlotTable table, uint64_t seed)
{
    insert_distinct_key(table, encode_slot(hash_key(get_key(known, code), seed), code));
}

static SlotTable reserve_slots(KeySpace *space, size_t new_key_count)
{
    size_t slot_count = MAX(space->slot_count, 64);
    while (slot_count * MAX_LOAD_PERCENT < 100 * (space->keys.count + new_key_count) &&
           slot_count < (size_t)1 << 32)
        slot_count *= 2;
    SlotTable table = {space->slots, (uint32_t)(slot_count - 1)};
    if (slot_count == space->slot_count)
        return table;
    table.slots = NEW_FILLED(uint64_t, slot_count, 0xFF);
    uint64_t seed = get_hash_seed();
    if (space->slots)
        LAUNCH(move_slot, space->slot_count, space->slots, table);
    else
        LAUNCH(reinsert_key, space->keys.count, space->keys, table, seed);
    RELEASE(space->slots);
    space->slots = table.slots;
    space->slot_count = slot_count;
    return table;
}

DEVICE_INLINE void hash_batch_key(size_t i, Lookup lookup, uint64_t seed)
{
    lookup.hashes[i] = hash_key(get_key(lookup.batch, i), seed);
}

/* The code in the home slot of key i or in the next one, if either has its hash. */
DEVICE_INLINE uint32_t predict_code(size_t i, Lookup lookup)
{
    uint32_t hash = lookup.hashes[i], slot = get_home_slot(lookup.table, hash);
    uint64_t value = load_relaxed(&lookup.table.slots[slot]),
             next_value = load_relaxed(&lookup.table.slots[(slot + 1) & lookup.table.mask]);
    value = value >> 32 == hash ? value : next_value;
    return value >> 32 == hash ? (uint32_t)value : NO_CODE;
}

/* A CPU thread would otherwise stall on three dependent cache misses for each key. */
DEVICE_INLINE void prefetch_slot(size_t i, Lookup lookup)
{
    if (BACKEND_MEMORY_SPACE == MEMORY_GPU || i + 4 * PREFETCH_DISTANCE >= lookup.batch.count)
        return;
    uint32_t slot = get_home_slot(lookup.table, lookup.hashes[i + 4 * PREFETCH_DISTANCE]);
    prefetch(&lookup.table.slots[slot]);
    prefetch(&lookup.table.slots[(slot + 2) & lookup.table.mask]);
    uint32_t far_code = lookup.known.width ? NO_CODE : predict_code(i + 2 * PREFETCH_DISTANCE, lookup);
    if (far_code < lookup.known.count)
        prefetch(&lookup.known.starts[far_code]);
    uint32_t near_code = predict_code(i + PREFETCH_DISTANCE, lookup);
    if (near_code < lookup.known.count) {
        Key key = get_key(lookup.known, near_code);
        prefetch(key.words);
        prefetch(key.words + key.length - (key.length > 0));
    }
}

DEVICE_INLINE bool has_code(size_t i, Lookup lookup, uint32_t code)
{
    return are_equal_keys(get_key(lookup.batch, i), code < lookup.known.count
                                                        ? get_key(lookup.known, code)
                                                        : get_key(lookup.batch, code - lookup.known.count));
}

/* True for the one occurrence of each new key that claimed a slot. */
DEVICE_INLINE bool find_or_insert_key(size_t i, uint32_t *inserted_index, Lookup lookup)
{
    prefetch_slot(i, lookup);
    uint32_t hash = lookup.hashes[i];
    uint64_t provisional_value = encode_slot(hash, lookup.known.count + i);
    for (uint32_t slot = get_home_slot(lookup.table, hash);; slot = (slot + 1) & lookup.table.mask) {
        uint64_t value = load_relaxed(&lookup.table.slots[slot]);
        if (value == EMPTY_SLOT)
            value = atomic_compare_swap(&lookup.table.slots[slot], EMPTY_SLOT, provisional_value);
        if (value == EMPTY_SLOT || (value >> 32 == hash && has_code(i, lookup, (uint32_t)value))) {
            lookup.slot_indexes[i] = slot;
            lookup.slot_codes[i] = (uint32_t)value;
            *inserted_index = (uint32_t)i;
            return value == EMPTY_SLOT;
        }
    }
}

DEVICE_INLINE void assign_final_code(size_t i, const uint32_t *inserted_indexes, size_t inserted_count,
                                     Lookup lookup, uint32_t *codes)
{
    if (BACKEND_MEMORY_SPACE == MEMORY_HOST && i + 2 * PREFETCH_DISTANCE < inserted_count)
        prefetch(&lookup.table.slots[lookup.slot_indexes[inserted_indexes[i + 2 * PREFETCH_DISTANCE]]]);
    uint32_t index = inserted_indexes[i], code = (uint32_t)(lookup.known.count + i);
    lookup.table.slots[lookup.slot_indexes[index]] = encode_slot(lookup.hashes[index], code);
    codes[index] = code;
}

/* A provisional code refers to the occurrence that inserted the key, which has its final code by now. */
DEVICE_INLINE void write_code(size_t i, Lookup lookup, uint32_t *codes)
{
    uint32_t code = lookup.slot_codes[i];
    if (code != NO_CODE)
        codes[i] = code < lookup.known.count ? code : codes[code - lookup.known.count];
}

static void intern_batch(KeySpace *space, KeyList batch, uint32_t *codes)
{
    SlotTable table = reserve_slots(space, batch.count);
    uint32_t *inserted_indexes = NEW(uint32_t, 4 * batch.count);
    Lookup lookup = {space->keys,
                     batch,
                     table,
                     inserted_indexes + batch.count,
                     inserted_indexes + 2 * batch.count,
                     inserted_indexes + 3 * batch.count};
    uint64_t seed = get_hash_seed();
    LAUNCH(hash_batch_key, batch.count, lookup, seed);
    size_t inserted_count = FILTER(find_or_insert_key, batch.count, inserted_indexes, lookup);
    check_node_count(space->keys.count + inserted_count);
    append_keys(&space->keys, batch, inserted_indexes, inserted_count);
    LAUNCH(assign_final_code, inserted_count, inserted_indexes, inserted_count, lookup, codes);
    LAUNCH(write_code, batch.count, lookup, codes);
    RELEASE(inserted_indexes);
}

void intern_column(KeySpace *space, KeyColumn *column, size_t row_count)
{
    size_t offsets_end = row_count - column->pending.count;
    while (column->coded_count < offsets_end) {
        KeyList batch = {};
        uint32_t *ids = column->ids + column->coded_count;
        append_offsets(&batch, space->base, ids,
                       MIN(get_key_batch_size(), offsets_end - column->coded_count));
        intern_batch(space, batch, ids);
        column->coded_count += batch.count;
        RELEASE(batch.words);
    }
    KeyList batch = column->pending;
    if (batch.count == 0)
        return;
    if (!batch.width) {
        batch.starts = NEW(uint64_t, batch.count + 1);
        size_t length_sum = scan_counts(column->pending_lengths, batch.starts, batch.count);
        if (length_sum != batch.word_count)
            raise_error(ERROR_INTERNAL, "the key lengths sum to %zu words, expected %zu", length_sum,
                        batch.word_count);
    }
    intern_batch(space, batch, column->ids + column->coded_count);
    RELEASE(batch.starts);
    column->coded_count = row_count;
    column->pending.count = column->pending.word_count = 0;
}
