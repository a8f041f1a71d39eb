/* Launches, reductions, filters, scans and sorts, against serial loops. */
#include "harness.h"

#include "backend/counting.h"
#include "backend/device.h"
#include "backend/sort.h"

#include <stdlib.h>

DEVICE_INLINE void add_input(size_t i, const uint32_t *inputs, uint32_t *totals)
{
    atomic_add(&totals[i], inputs[i]);
}

/* The element after the last one detects an index that is out of range. */
static void test_launch_visits_each_index_once(size_t size)
{
    const uint32_t *inputs = generate_ids(size + 1, 1 << 20);
    uint32_t *device_inputs = NEW_COPY(uint32_t, inputs, size + 1), *totals = NEW_ZEROED(uint32_t, size + 1);
    LAUNCH(add_input, size, device_inputs, totals);
    LAUNCH_HEAVY(add_input, size, device_inputs, totals);
    LAUNCH_IN_ORDER(add_input, size, device_inputs, totals);
    const uint32_t *actual = DOWNLOAD(uint32_t, totals, size + 1);
    for (size_t i = 0; i <= size; i++)
        ASSERT_EQUAL(actual[i], i < size ? 3 * inputs[i] : 0);
}

DEVICE_INLINE uint64_t load_shifted(size_t i, const uint32_t *inputs, int shift)
{
    return (uint64_t)inputs[i] << shift;
}

/* Sums of these values are exact in any order. */
DEVICE_INLINE double load_fraction(size_t i, const uint32_t *inputs)
{
    return inputs[i] / -8.0;
}

static void test_reduce_sum(size_t size)
{
    const uint32_t *inputs = generate_ids(size, UINT32_MAX);
    const uint32_t *device_inputs = NEW_COPY(uint32_t, inputs, size);
    uint64_t expected = 0;
    for (size_t i = 0; i < size; i++)
        expected += inputs[i];
    uint64_t integer_sum = REDUCE_SUM(load_shifted, size, device_inputs, 8);
    double fraction_sum = REDUCE_SUM(load_fraction, size, device_inputs);
    ASSERT_EQUAL(integer_sum, expected << 8);
    ASSERT_TRUE(fraction_sum == (double)expected / -8.0);
}

/* The maximum has its highest bit set, and is the first, middle or last element. */
static void test_reduce_max(size_t size)
{
    for (size_t half_count = 0; half_count <= 2; half_count++) {
        uint32_t *inputs = generate_ids(size, INT32_MAX);
        if (size > 0)
            inputs[(size - 1) * half_count / 2] = UINT32_MAX;
        const uint32_t *device_inputs = NEW_COPY(uint32_t, inputs, size);
        uint64_t maximum = REDUCE_MAX(load_shifted, size, device_inputs, 32);
        ASSERT_EQUAL(maximum, size > 0 ? (uint64_t)UINT32_MAX << 32 : 0);
    }
}

DEVICE_INLINE bool is_below_limit(size_t i, uint32_t *index, const uint32_t *inputs, uint32_t limit)
{
    *index = (uint32_t)i;
    return inputs[i] < limit;
}

static void test_filter(size_t size)
{
    const uint32_t percentages[] = {0, 3, 50, 100};
    const uint32_t *inputs = generate_ids(size, 100), *device_inputs = NEW_COPY(uint32_t, inputs, size);
    for (size_t p = 0; p < sizeof percentages / sizeof percentages[0]; p++) {
        uint32_t limit = percentages[p], *output = NEW(uint32_t, size);
        size_t count = FILTER(is_below_limit, size, output, device_inputs, limit);
        ASSERT_TRUE(count <= size);
        const uint32_t *indexes = DOWNLOAD(uint32_t, output, count);
        uint32_t *occurrence_counts = NEW_ON_HOST(uint32_t, size);
        for (size_t i = 0; i < count; i++) {
            ASSERT_TRUE(indexes[i] < size);
            occurrence_counts[indexes[i]]++;
        }
        for (size_t i = 0; i < size; i++)
            ASSERT_EQUAL(occurrence_counts[i], inputs[i] < limit);
    }
}

/* The totals exceed 32 bits. */
static void test_scan(size_t size)
{
    const uint32_t *counts = generate_ids(size, UINT32_MAX);
    uint64_t *starts = NEW_FILLED(uint64_t, size + 1, 0xFF);
    uint64_t total = scan_counts(NEW_COPY(uint32_t, counts, size), starts, size), expected = 0;
    const uint64_t *actual = DOWNLOAD(uint64_t, starts, size + 1);
    for (size_t i = 0; i < size; expected += counts[i++])
        ASSERT_EQUAL(actual[i], expected);
    ASSERT_EQUAL(actual[size], expected);
    ASSERT_EQUAL(total, expected);
}

static void test_count_occurrences(size_t size)
{
    for (uint32_t id_count = 1; id_count <= 1 << 16; id_count *= 16) {
        const uint32_t *ids = generate_ids(size, id_count);
        uint32_t *counts = NEW_ZEROED(uint32_t, id_count), *expected = NEW_ON_HOST(uint32_t, id_count);
        count_occurrences(NEW_COPY(uint32_t, ids, size), size, counts);
        for (size_t i = 0; i < size; i++)
            expected[ids[i]]++;
        const uint32_t *actual = DOWNLOAD(uint32_t, counts, id_count);
        for (uint32_t id = 0; id < id_count; id++)
            ASSERT_EQUAL(actual[id], expected[id]);
    }
}

typedef struct IndexedKey {
    uint64_t key;
    size_t index;
} IndexedKey;

static int compare_indexed_keys(const void *left, const void *right)
{
    const IndexedKey *a = (const IndexedKey *)left, *b = (const IndexedKey *)right;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

/* The bits outside the range are random, so the keys alone show whether the sort is stable. */
static void check_sort_words(size_t size, int first_bit, int end_bit)
{
    uint64_t *inputs = NEW_ON_HOST(uint64_t, size), *indexes = NEW_ON_HOST(uint64_t, size);
    IndexedKey *expected = NEW_ON_HOST(IndexedKey, size);
    for (size_t i = 0; i < size; i++) {
        inputs[i] = generate_word();
        expected[i].key = inputs[i] << (64 - end_bit) >> (64 - end_bit + first_bit);
        expected[i].index = indexes[i] = i;
    }
    qsort(expected, size, sizeof *expected, compare_indexed_keys);
    for (int has_values = 0; has_values <= 1; has_values++) {
        uint64_t *keys = NEW_COPY(uint64_t, inputs, size);
        uint64_t *values = has_values ? NEW_COPY(uint64_t, indexes, size) : nullptr;
        sort_words(&keys, &values, size, first_bit, end_bit);
        ASSERT_EQUAL(values != nullptr, has_values);
        const uint64_t *actual_keys = DOWNLOAD(uint64_t, keys, size);
        const uint64_t *actual_values = DOWNLOAD(uint64_t, values, size);
        for (size_t i = 0; i < size; i++) {
            ASSERT_EQUAL(actual_keys[i], inputs[expected[i].index]);
            if (has_values)
                ASSERT_EQUAL(actual_values[i], expected[i].index);
        }
    }
}

static void test_sort_words(size_t size)
{
    const int bit_ranges[][2] = {{0, 64}, {0, 1}, {0, 13}, {5, 30}, {32, 49}, {57, 64}};
    for (size_t r = 0; r < sizeof bit_ranges / sizeof bit_ranges[0]; r++)
        check_sort_words(size, bit_ranges[r][0], bit_ranges[r][1]);
}

static void test_sort_ids(size_t size)
{
    for (int bit_count = 1; bit_count <= 31; bit_count += 10) {
        uint32_t *inputs = generate_ids(size, 1U << bit_count), *indexes = NEW_ON_HOST(uint32_t, size);
        IndexedKey *expected = NEW_ON_HOST(IndexedKey, size);
        for (size_t i = 0; i < size; i++) {
            expected[i].key = inputs[i];
            expected[i].index = indexes[i] = (uint32_t)i;
        }
        qsort(expected, size, sizeof *expected, compare_indexed_keys);
        uint32_t *keys = NEW_COPY(uint32_t, inputs, size), *values = NEW_COPY(uint32_t, indexes, size);
        sort_ids(&keys, &values, size, bit_count);
        const uint32_t *actual_keys = DOWNLOAD(uint32_t, keys, size);
        const uint32_t *actual_values = DOWNLOAD(uint32_t, values, size);
        for (size_t i = 0; i < size; i++) {
            ASSERT_EQUAL(actual_keys[i], expected[i].key);
            ASSERT_EQUAL(actual_values[i], expected[i].index);
        }
    }
}

DEFINE_SUITE(arrays, TEST_CASE(test_launch_visits_each_index_once), TEST_CASE(test_reduce_sum),
             TEST_CASE(test_reduce_max), TEST_CASE(test_filter), TEST_CASE(test_scan),
             TEST_CASE(test_count_occurrences), TEST_CASE(test_sort_words), TEST_CASE(test_sort_ids));
