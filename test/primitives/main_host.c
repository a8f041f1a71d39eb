/* Runs every test at every size, in one of the modes of test/support/modes.py, and prints a line for each. */
#include "harness.h"

#include "backend/gpu.h"
#include "common/error_code.h"
#include "common/libraries.h"
#include "runtime/error.h"
#include "runtime/memory.h"
#include "runtime/tuning.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static constexpr int EXIT_SKIPPED = 77;

/* Around the warp size and a multiple of the block size, and above the CPU's threshold for using threads. */
static const size_t sizes[] = {0, 1, 2, 31, 32, 33, 1023, 1024, 1025, 70001};

#define FOR_EACH_PORTABLE_SUITE(X) X(arrays) X(graphs) X(segments)
#define DECLARE_SUITE(name)                                                                                  \
    extern const TestCase cpu_##name##_suite[];                                                              \
    [[gnu::weak]] extern const TestCase cuda_##name##_suite[];
FOR_EACH_PORTABLE_SUITE(DECLARE_SUITE)
extern const TestCase cpu_jobs_suite[]; /* calls either back end through tested_backend */

typedef struct TestRun {
    const TestCase *test;
    size_t size;
} TestRun;

static void run_test(void *argument)
{
    const TestRun *run = argument;
    seed_generator(run->size);
    run->test->run(run->size);
    tested_backend->synchronize();
}

/* Returns the number of failures. */
static int run_suite(const TestCase *suite)
{
    int failure_count = 0;
    for (const TestCase *test = suite; test->name; test++)
        for (size_t i = 0; i < sizeof sizes / sizeof sizes[0]; i++) {
            if (run_with_error_handler(run_test, &(TestRun){test, sizes[i]}) == ERROR_NONE) {
                printf("passed %s, size %zu\n", test->name, sizes[i]);
            } else {
                printf("FAILED %s, size %zu: %s\n", test->name, sizes[i], get_error_message());
                failure_count++;
            }
            fflush(stdout);
            release_all_blocks(MEMORY_HOST);
            release_all_blocks(MEMORY_GPU);
        }
    return failure_count;
}

static void select_gpu(void *)
{
    alignas(4096) static char pinned_page[4096];
    count_gpus();
    open_gpu(-1, pinned_page, sizeof pinned_page);
    set_current_gpu();
    load_gpu_libraries(LIBRARY_SPARSE | LIBRARY_QR);
    tested_backend = &cuda_backend;
}

int main(int argument_count, char **arguments)
{
    const char *mode = argument_count == 2 ? arguments[1] : "";
    bool uses_gpu = strncmp(mode, "gpu", 3) == 0;
    if ((!uses_gpu && strncmp(mode, "cpu", 3) != 0) || (mode[3] && strcmp(mode + 3, "-small") != 0)) {
        fprintf(stderr, "usage: %s cpu|cpu-small|gpu|gpu-small\n", arguments[0]);
        return EXIT_FAILURE;
    }
    debug_kernels = mode[3] != '\0';
    cpu_thread_count = 3;
    tested_backend = &cpu_backend;
    ErrorCode error = uses_gpu ? run_with_error_handler(select_gpu, nullptr) : ERROR_NONE;
    if (error != ERROR_NONE) {
        puts(get_error_message());
        return error == ERROR_GPU_UNAVAILABLE ? EXIT_SKIPPED : EXIT_FAILURE;
    }

    int failure_count = 0;
#define RUN_SUITE(name) failure_count += run_suite(uses_gpu ? cuda_##name##_suite : cpu_##name##_suite);
    FOR_EACH_PORTABLE_SUITE(RUN_SUITE)
    failure_count += run_suite(cpu_jobs_suite);
    return failure_count == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
