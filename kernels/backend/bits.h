/* Pairs of ids, bitmaps and the bits of doubles. */
#ifndef GPUGRAPH_BITS_H
#define GPUGRAPH_BITS_H

#include "backend/device.h"

typedef struct __attribute__((aligned(8))) Pair {
    uint32_t first, second;
} Pair;

DEVICE_INLINE Pair make_pair(uint32_t first, uint32_t second)
{
    Pair pair = {first, second};
    return pair;
}

DEVICE_INLINE Pair load_pair(const Pair *address)
{
    uint64_t bits = load_relaxed((const uint64_t *)address);
    Pair pair;
    memcpy(&pair, &bits, sizeof pair);
    return pair;
}

/* Non-negative doubles have the same order as their bit patterns, so integer atomics apply to them. */
HOST_DEVICE uint64_t double_to_bits(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

HOST_DEVICE double bits_to_double(uint64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

HOST_DEVICE size_t count_bitmap_words(size_t bit_count)
{
    return (bit_count + 31) / 32;
}

DEVICE_INLINE bool is_bit_set(const uint32_t *bitmap, uint32_t bit)
{
    return load_relaxed(&bitmap[bit / 32]) >> (bit % 32) & 1;
}

/* Sets the bit. Returns true in exactly one of the threads that set it. */
DEVICE_INLINE bool claim_bit(uint32_t *bitmap, uint32_t bit)
{
    uint32_t mask = 1U << (bit % 32);
    return !is_bit_set(bitmap, bit) && !(atomic_or(&bitmap[bit / 32], mask) & mask);
}

/* The number of bits, at least 1, that represent every id below `id_count`. */
static inline int count_id_bits(uint32_t id_count)
{
    return id_count <= 2 ? 1 : 32 - __builtin_clz(id_count - 1);
}

#endif
