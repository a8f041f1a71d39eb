/* The fuzzer's input as a sequence of choices. */
#ifndef GPUGRAPH_FUZZ_BYTES_H
#define GPUGRAPH_FUZZ_BYTES_H

#include <stddef.h>
#include <stdint.h>

typedef struct Bytes {
    const uint8_t *next;
    size_t remaining_count;
    uint64_t random_state;
} Bytes;

/* After the input ends, a generator that it has seeded continues it, so a short input is a complete call. */
static inline uint8_t read_byte(Bytes *bytes)
{
    bytes->random_state = bytes->random_state * 6364136223846793005U + 1442695040888963407U;
    if (bytes->remaining_count == 0)
        return bytes->random_state >> 56;
    bytes->remaining_count--;
    bytes->random_state += *bytes->next;
    return *bytes->next++;
}

/* From 0 to limit - 1, where limit <= 256. */
static inline uint32_t read_below(Bytes *bytes, uint32_t limit)
{
    return read_byte(bytes) % limit;
}

/* True for 1 in `period` bytes, but not for 0 or 255, which mutations insert in long runs. */
static inline bool read_rare_flag(Bytes *bytes, uint32_t period)
{
    return read_below(bytes, period) == period / 2;
}

#define READ_ELEMENT(bytes, array) ((array)[read_below(bytes, sizeof(array) / sizeof(array)[0])])

#endif
