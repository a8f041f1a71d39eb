/*
 * Tests of the primitives, without a server. As in kernels/, a file is compiled for both back ends unless its
 * name ends in _host.c. Every block is released after each run of a test.
 */
#ifndef GPUGRAPH_TEST_HARNESS_H
#define GPUGRAPH_TEST_HARNESS_H

#include "backend/device.h"
#include "dataset/operations.h"
#include "runtime/memory.h"

typedef struct TestCase {
    const char *name;
    void (*run)(size_t size); /* once for each input size */
} TestCase;

/* The arguments are TEST_CASE()s. main_host.c lists the suites. */
#define DEFINE_SUITE(name, ...)                                                                              \
    extern const TestCase BACKEND_SYMBOL(name##_suite)[];                                                    \
    const TestCase BACKEND_SYMBOL(name##_suite)[] = {__VA_ARGS__, {nullptr, nullptr}}
#define TEST_CASE(function) {#function, function}

#define ASSERT_TRUE(condition) ASSERT_EQUAL((bool)(condition), true)
#define ASSERT_EQUAL(actual, expected) assert_equal(actual, expected, #actual, __LINE__)

#define NEW_ON_HOST(type, count) ((type *)allocate_zeroed_on_host((count) * sizeof(type)))
#define DOWNLOAD(type, array, count) ((type *)download_copy(array, (count) * sizeof(type)))

#ifdef __cplusplus
extern "C" {
#endif

extern const Backend *tested_backend;

void assert_equal(uint64_t actual, uint64_t expected, const char *expression, int line);

void *allocate_zeroed_on_host(size_t bytes);

/* A host copy of an array of the tested back end; NULL for NULL. */
void *download_copy(const void *array, size_t bytes);

/* The generator has the same seed at the start of every test. */
void seed_generator(uint64_t seed);
uint64_t generate_word(void);

/* A host array of `count` random numbers below `limit`. */
uint32_t *generate_ids(size_t count, uint32_t limit);

#ifdef __cplusplus
}
#endif

#endif
