#include "dataset/key_order.h"

#include "backend/bits.h"
#include "backend/counting.h"
#include "backend/device.h"
#include "backend/sort.h"
#include "primitives/arrays.h"
#include "runtime/memory.h"

/* The keys with an equal prefix form a run. A tag is the run number << 32 | the key's index. */
typedef struct Ties {
    size_t count;
    uint64_t *tags;
    uint32_t *positions; /* the positions in the final order that the tied keys occupy */
} Ties;

DEVICE_INLINE void init_tag(size_t i, uint64_t *tags)
{
    tags[i] = i;
}

DEVICE_INLINE void load_word(size_t i, Ties ties, KeyList keys, uint32_t word_index, uint64_t *words)
{
    Key key = get_key(keys, (uint32_t)ties.tags[i]);
    words[i] = word_index < key.length ? swap_bytes(key.words[word_index]) : 0;
}

DEVICE_INLINE bool is_tied_with_previous(size_t i, Ties ties, const uint64_t *words)
{
    return i > 0 && i < ties.count && words[i] == words[i - 1] &&
           ties.tags[i] >> 32 == ties.tags[i - 1] >> 32;
}

DEVICE_INLINE uint64_t store_key_position(size_t i, Ties ties, const uint64_t *words, uint32_t *order,
                                          uint32_t *is_tied, uint32_t *is_run_end)
{
    order[ties.positions[i]] = (uint32_t)ties.tags[i];
    is_run_end[i] = !is_tied_with_previous(i + 1, ties, words);
    return is_tied[i] = is_tied_with_previous(i, ties, words) || !is_run_end[i];
}

DEVICE_INLINE void copy_tied_key(size_t i, Ties ties, const uint64_t *tied_offsets,
                                 const uint64_t *run_numbers, Ties next)
{
    if (tied_offsets[i + 1] == tied_offsets[i])
        return;
    next.tags[tied_offsets[i]] = run_numbers[i] << 32 | (uint32_t)ties.tags[i];
    next.positions[tied_offsets[i]] = ties.positions[i];
}

static Ties break_ties(Ties ties, KeyList keys, uint32_t word_index, uint32_t *order)
{
    uint64_t *words = NEW(uint64_t, ties.count + 1);
    LAUNCH(load_word, ties.count, ties, keys, word_index, words);
    sort_words(&words, &ties.tags, ties.count, 0, 64);
    if (word_index > 0)
        sort_words(&ties.tags, &words, ties.count, 32, 32 + count_id_bits((uint32_t)keys.count));

    uint32_t *is_tied = NEW(uint32_t, ties.count), *is_run_end = NEW(uint32_t, ties.count);
    Ties next = {REDUCE_SUM(store_key_position, ties.count, ties, words, order, is_tied, is_run_end), nullptr,
                 nullptr};
    RELEASE(words);
    if (next.count > 0) {
        uint64_t *tied_offsets = NEW(uint64_t, ties.count + 1), *run_numbers = NEW(uint64_t, ties.count + 1);
        scan_counts(is_tied, tied_offsets, ties.count);
        scan_counts(is_run_end, run_numbers, ties.count);
        next.tags = NEW(uint64_t, next.count);
        next.positions = NEW(uint32_t, next.count);
        LAUNCH(copy_tied_key, ties.count, ties, tied_offsets, run_numbers, next);
        RELEASE(tied_offsets, run_numbers);
    }
    RELEASE(is_tied, is_run_end, ties.tags, ties.positions);
    return next;
}

DEVICE_INLINE uint64_t get_key_length(size_t i, KeyList keys)
{
    return get_key(keys, i).length;
}

uint32_t *order_keys(KeyList keys)
{
    uint32_t *order = NEW(uint32_t, keys.count);
    Ties ties = {keys.count, NEW(uint64_t, keys.count), create_identity(keys.count)};
    LAUNCH(init_tag, ties.count, ties.tags);
    uint64_t max_length = keys.width ? keys.width : REDUCE_MAX(get_key_length, keys.count, keys);
    for (uint32_t word_index = 0; ties.count > 0 && word_index < MAX(max_length, 1); word_index++)
        ties = break_ties(ties, keys, word_index, order);
    RELEASE(ties.tags, ties.positions);
    return order;
}
