/* Lists of keys of fixed or variable length (common/key_format.h). */
#ifndef GPUGRAPH_KEY_LIST_H
#define GPUGRAPH_KEY_LIST_H

#include "backend/device.h"

typedef struct KeyList {
    size_t count;
    size_t word_count;
    uint32_t width; /* words per key, or 0: then key i is words[starts[i]] up to words[starts[i + 1]] */
    uint64_t *words;
    uint64_t *starts;
} KeyList;

typedef struct Key {
    const uint64_t *words;
    uint32_t length;
} Key;

DEVICE_INLINE Key get_key(KeyList list, size_t i)
{
    Key key = {list.words + i * list.width, list.width};
    if (!list.width) {
        key.words = list.words + list.starts[i];
        key.length = (uint32_t)(list.starts[i + 1] - list.starts[i]);
    }
    return key;
}

/* Appends the keys source[indexes[i]], for i below `count`. */
void append_keys(KeyList *list, KeyList source, const uint32_t *indexes, size_t count);

/* Appends the integer keys base + offsets[i]. */
void append_offsets(KeyList *list, int64_t base, const uint32_t *offsets, size_t count);

/* Raises an error if `key_count` exceeds MAX_NODES. */
void check_node_count(size_t key_count);

#endif
