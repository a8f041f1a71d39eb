/* How keys are encoded for the engine: as strings of 64-bit words, zero-padded and ordered by their bytes. */
#ifndef GPUGRAPH_KEY_FORMAT_H
#define GPUGRAPH_KEY_FORMAT_H

#include <stdint.h>

typedef enum KeyFormat : uint32_t {
    KEYS_ABSENT,
    KEYS_INTEGER, /* one word: big-endian, with the sign bit flipped */
    KEYS_UUID,
    KEYS_TEXT,
    KEYS_NUMERIC, /* a key of one word is as KEYS_INTEGER, and any other as KEYS_RANKED */
    KEYS_RANKED   /* any length; only the extension can compare them */
} KeyFormat;

static inline bool can_be_integers(KeyFormat format)
{
    return format == KEYS_INTEGER || format == KEYS_NUMERIC;
}

static inline bool can_need_ranks(KeyFormat format)
{
    return format == KEYS_NUMERIC || format == KEYS_RANKED;
}

/* Words per key; 0 where it varies. */
static inline uint32_t get_key_width(KeyFormat format)
{
    return format == KEYS_INTEGER ? 1 : format == KEYS_UUID ? 2 : 0;
}

#endif
