#include "harness.h"

#include "common/error_code.h"
#include "runtime/error.h"
#include "runtime/memory.h"

#include <inttypes.h>
#include <string.h>

const Backend *tested_backend;
static uint64_t random_state;

void assert_equal(uint64_t actual, uint64_t expected, const char *expression, int line)
{
    if (actual != expected)
        raise_error(ERROR_INTERNAL, "line %d: %s is %" PRIu64 ", expected %" PRIu64, line, expression, actual,
                    expected);
}

void *allocate_zeroed_on_host(size_t bytes)
{
    return memset(allocate_block(MEMORY_HOST, bytes, 1), 0, bytes);
}

void *download_copy(const void *array, size_t bytes)
{
    if (!array)
        return nullptr;
    void *copy = allocate_block(MEMORY_HOST, bytes, 1);
    tested_backend->download(copy, array, bytes);
    return copy;
}

void seed_generator(uint64_t seed)
{
    random_state = seed;
}

/* SplitMix64. */
uint64_t generate_word(void)
{
    uint64_t word = random_state += 0x9E3779B97F4A7C15;
    word = (word ^ word >> 30) * 0xBF58476D1CE4E5B9;
    word = (word ^ word >> 27) * 0x94D049BB133111EB;
    return word ^ word >> 31;
}

uint32_t *generate_ids(size_t count, uint32_t limit)
{
    uint32_t *ids = NEW_ON_HOST(uint32_t, count);
    for (size_t i = 0; i < count; i++)
        ids[i] = (uint32_t)(generate_word() % limit);
    return ids;
}
