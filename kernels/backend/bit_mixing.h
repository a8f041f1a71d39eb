/* Bijective hash functions of integers, without a seed. */
#ifndef GPUGRAPH_BIT_MIXING_H
#define GPUGRAPH_BIT_MIXING_H

#include "backend/device.h"

/* The high bits of the result are the best mixed. */
DEVICE_INLINE uint32_t mix_id_bits(uint32_t id)
{
    uint32_t bits = id * 0x9E3779B1U;
    return (bits ^ bits >> 15) * 0x85EBCA6BU;
}

/* The finalizer of SplitMix64. */
DEVICE_INLINE uint64_t mix_word_bits(uint64_t bits)
{
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9ULL;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBULL;
    return bits ^ bits >> 31;
}

#endif
