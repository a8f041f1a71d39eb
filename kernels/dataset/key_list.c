#include "dataset/key_list.h"

#include "backend/counting.h"
#include "common/error_code.h"
#include "common/size_limits.h"
#include "primitives/arrays.h"
#include "runtime/error.h"
#include "runtime/memory.h"

void check_node_count(size_t key_count)
{
    if (key_count > MAX_NODES)
        raise_error(ERROR_LIMIT_EXCEEDED, "the input has at least %zu distinct keys, and the limit is %d",
                    key_count, MAX_NODES);
}

DEVICE_INLINE void store_key_length(size_t i, KeyList source, const uint32_t *indexes, uint32_t *lengths)
{
    lengths[i] = get_key(source, indexes[i]).length;
}

DEVICE_INLINE void shift_start(size_t i, uint64_t *starts, const uint64_t *relative_starts, uint64_t shift)
{
    starts[i] = relative_starts[i] + shift;
}

DEVICE_INLINE void copy_key(size_t i, KeyList destination, KeyList source, const uint32_t *indexes)
{
    Key key = get_key(source, indexes[i]);
    uint64_t *words = (uint64_t *)get_key(destination, destination.count + i).words;
    for (uint32_t w = 0; w < key.length; w++)
        words[w] = key.words[w];
}

void append_keys(KeyList *list, KeyList source, const uint32_t *indexes, size_t count)
{
    size_t word_count = count * list->width;
    if (!list->width) {
        uint32_t *lengths = NEW(uint32_t, count);
        uint64_t *starts = NEW(uint64_t, count + 1);
        LAUNCH(store_key_length, count, source, indexes, lengths);
        word_count = scan_counts(lengths, starts, count);
        RESERVE(list->starts, list->count + count + 1);
        LAUNCH(shift_start, count + 1, list->starts + list->count, starts, list->word_count);
        RELEASE(lengths, starts);
    }
    RESERVE(list->words, list->word_count + word_count);
    LAUNCH(copy_key, count, *list, source, indexes);
    list->count += count;
    list->word_count += word_count;
}

DEVICE_INLINE void encode_integer(size_t i, uint64_t *words, int64_t base, const uint32_t *offsets)
{
    words[i] = swap_bytes(((uint64_t)base + offsets[i]) ^ (1ULL << 63));
}

void append_offsets(KeyList *list, int64_t base, const uint32_t *offsets, size_t count)
{
    list->words =
        (uint64_t *)resize_block(BACKEND_MEMORY_SPACE, list->words, list->count + count, sizeof(uint64_t));
    LAUNCH(encode_integer, count, list->words + list->count, base, offsets);
    list->word_count = list->count += count;
    list->width = 1;
}
