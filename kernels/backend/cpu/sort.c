/* Stable least-significant-digit radix sort on CPU threads. */
#include "backend/sort.h"

#include "backend/device.h"
#include "runtime/memory.h"

typedef struct RadixPass {
    size_t count;
    size_t part_count;
    int shift;
    size_t digit_count;
    size_t *cursors; /* part_count by digit_count */
    void *keys[2];   /* source, destination */
    void *values[2];
} RadixPass;

DEVICE_INLINE uint64_t load_item(const void *array, size_t i, bool is_64_bit)
{
    return is_64_bit ? ((const uint64_t *)array)[i] : ((const uint32_t *)array)[i];
}

DEVICE_INLINE void store_item(void *array, size_t i, uint64_t value, bool is_64_bit)
{
    if (is_64_bit)
        ((uint64_t *)array)[i] = value;
    else
        ((uint32_t *)array)[i] = (uint32_t)value;
    /* Hardware prefetching cannot track thousands of streams. */
    __builtin_prefetch((char *)array + i * (is_64_bit ? 8 : 4) + 64, 1, 2);
}

DEVICE_INLINE void count_digits(size_t part, RadixPass pass, bool is_64_bit)
{
    size_t *counts = memset(pass.cursors + part * pass.digit_count, 0, pass.digit_count * sizeof(size_t));
    size_t end = pass.count * (part + 1) / pass.part_count;
    for (size_t i = pass.count * part / pass.part_count; i < end; i++)
        counts[load_item(pass.keys[0], i, is_64_bit) >> pass.shift & (pass.digit_count - 1)]++;
}

DEVICE_INLINE void scatter_items(size_t part, RadixPass pass, bool is_64_bit)
{
    size_t *cursors = pass.cursors + part * pass.digit_count;
    size_t end = pass.count * (part + 1) / pass.part_count;
    for (size_t i = pass.count * part / pass.part_count; i < end; i++) {
        uint64_t key = load_item(pass.keys[0], i, is_64_bit);
        size_t destination = cursors[key >> pass.shift & (pass.digit_count - 1)]++;
        store_item(pass.keys[1], destination, key, is_64_bit);
        if (pass.values[0])
            store_item(pass.values[1], destination, load_item(pass.values[0], i, is_64_bit), is_64_bit);
    }
}

/* Converts counts to output offsets. Returns false if all keys have one digit, so the pass can be skipped. */
static bool compute_cursors(RadixPass pass)
{
    size_t offset = 0;
    for (size_t digit = 0; digit < pass.digit_count; digit++) {
        size_t digit_offset = offset;
        for (size_t part = 0; part < pass.part_count; part++) {
            size_t count = pass.cursors[part * pass.digit_count + digit];
            pass.cursors[part * pass.digit_count + digit] = offset;
            offset += count;
        }
        if (offset - digit_offset == pass.count)
            return false;
    }
    return true;
}

/* The constant `is_64_bit` in each branch lets the compiler specialize the loop. */
#define FOR_EACH_PART(step)                                                                                  \
    PRAGMA(omp parallel for num_threads((int)pass.part_count))                                               \
    for (size_t part = 0; part < pass.part_count; part++)                                                    \
    is_64_bit ? step(part, pass, true) : step(part, pass, false)

static void run_radix_sort(void **keys, void **values, size_t count, int first_bit, int end_bit,
                           bool is_64_bit)
{
    int max_digit_bits = count < 8192 ? 7 : 11;
    int pass_count = (end_bit - first_bit + max_digit_bits - 1) / max_digit_bits;
    size_t item_size = is_64_bit ? 8 : 4;
    RadixPass pass = {
        .count = count, .part_count = (size_t)choose_thread_count(count, 2 * GRAIN), .shift = first_bit};
    pass.cursors = NEW(size_t, pass.part_count << max_digit_bits);
    pass.keys[0] = *keys;
    pass.keys[1] = allocate_block(MEMORY_HOST, count, item_size);
    pass.values[0] = *values;
    pass.values[1] = *values ? allocate_block(MEMORY_HOST, count, item_size) : nullptr;

    for (; pass_count > 0; pass_count--) {
        int digit_bits = (end_bit - pass.shift) / pass_count;
        pass.digit_count = (size_t)1 << digit_bits;
        FOR_EACH_PART(count_digits);
        if (compute_cursors(pass)) {
            FOR_EACH_PART(scatter_items);
            SWAP(pass.keys[0], pass.keys[1]);
            SWAP(pass.values[0], pass.values[1]);
        }
        pass.shift += digit_bits;
    }
    *keys = pass.keys[0];
    *values = pass.values[0];
    RELEASE(pass.cursors, pass.keys[1], pass.values[1]);
}

void sort_ids(uint32_t **keys, uint32_t **values, size_t count, int bit_count)
{
    run_radix_sort((void **)keys, (void **)values, count, 0, bit_count, false);
}

void sort_words(uint64_t **keys, uint64_t **values, size_t count, int first_bit, int end_bit)
{
    run_radix_sort((void **)keys, (void **)values, count, first_bit, end_bit, true);
}
