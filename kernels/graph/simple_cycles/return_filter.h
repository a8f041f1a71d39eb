/*
 * A Bloom filter of the triples (root, node, hop count) for which the node may lead back to the root in at
 * most that many edges. A false positive only costs a longer search.
 */
#ifndef GPUGRAPH_SIMPLE_CYCLES_RETURN_FILTER_H
#define GPUGRAPH_SIMPLE_CYCLES_RETURN_FILTER_H

#include "backend/device.h"

typedef struct ReturnFilter {
    uint32_t *words;
    uint32_t word_count;
    uint32_t max_hop_count; /* it says nothing about longer paths; 0 for no filter */
} ReturnFilter;

DEVICE_INLINE uint64_t hash_return(uint32_t root, uint32_t node)
{
    uint64_t hash = ((uint64_t)root << 32 | node) * 0x9E3779B97F4A7C15ULL;
    return (hash ^ hash >> 32) * 0xD6E8FEB86659FD93ULL;
}

/* All bits of a pair are in one word, so that marking and testing are one memory access. */
DEVICE_INLINE uint32_t *get_return_word(ReturnFilter filter, uint64_t hash)
{
    return &filter.words[(hash >> 32) * filter.word_count >> 32];
}

DEVICE_INLINE uint32_t get_return_bits(uint64_t hash, uint32_t hop_count)
{
    return 1U << ((hash >> 27) + hop_count) % 32 | 1U << ((hash >> 22) + 3 * (uint64_t)hop_count) % 32;
}

DEVICE_INLINE void mark_return(ReturnFilter filter, uint32_t root, uint32_t node, uint32_t hop_count)
{
    uint64_t hash = hash_return(root, node);
    uint32_t bits = 0;
    for (; hop_count <= filter.max_hop_count; hop_count++)
        bits |= get_return_bits(hash, hop_count);
    atomic_or(get_return_word(filter, hash), bits);
}

DEVICE_INLINE bool can_return(ReturnFilter filter, uint32_t root, uint32_t node, uint32_t hop_count)
{
    if (hop_count > filter.max_hop_count)
        return true;
    uint64_t hash = hash_return(root, node);
    uint32_t bits = get_return_bits(hash, hop_count);
    return (*get_return_word(filter, hash) & bits) == bits;
}

#endif
