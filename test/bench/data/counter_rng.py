"""Counter-based random numbers, so any process can generate any slice of a table."""

import numpy as np


def generate_random_bits(counters, stream=0):
    """64 random bits for each counter (SplitMix64). Within a stream no two counters collide."""
    bits = counters.astype(np.uint64)
    bits += np.uint64((stream << 40) + 1)
    bits *= np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits ^= bits >> np.uint64(shift)
        bits *= np.uint64(factor)
    bits ^= bits >> np.uint64(31)
    return bits


def generate_random_below(limit, counters, stream=0):
    """A uniform integer in [0, limit) for each counter."""
    high = generate_random_bits(counters, stream) >> np.uint64(32)
    return (high * np.asarray(limit, np.uint64) >> np.uint64(32)).astype(np.uint32)


def permute_values(values, size, stream=0):
    """A fixed random permutation of [0, size), applied to values."""
    bits = max(2, (size - 1).bit_length())
    result = _permute_bits(values, bits, stream)
    # Cycle walking: repeating a permutation of the next power of two comes back into range.
    outside = np.flatnonzero(result >= size)
    while outside.size:
        permuted = _permute_bits(result[outside], bits, stream)
        result[outside] = permuted
        outside = outside[permuted >= size]
    return result


def _permute_bits(values, bits, stream):
    values = values.astype(np.uint32)
    for factor in (0x7FEB352D, 0x846CA68B, 0x9E3779B1):
        values += np.uint32(2 * stream + 1)
        values *= np.uint32(factor)
        values &= np.uint32((1 << bits) - 1)
        values ^= values >> np.uint32((bits + 1) // 2)
    return values
