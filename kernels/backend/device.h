/*
 * The interface that kernels are written against. Each file that includes this is compiled twice: as C for
 * CPU threads and by nvcc for the GPU. C++ name mangling keeps the two copies apart in one program.
 *
 * A step is a DEVICE_INLINE function of an index. Each back end runs it for 0 <= i < count with:
 *
 *   LAUNCH(step, count, args...)            void step(i, args...)
 *   LAUNCH_HEAVY(step, count, args...)      the same, for steps of microseconds or more
 *   LAUNCH_IN_ORDER(step, count, args...)   the same, for steps that are faster if earlier ones start first
 *   LAUNCH_WARPS(step, count, args...)      void step(i, lane, args...) for each 0 <= lane < LANE_COUNT: a
 *                                           warp on the GPU, one call on the CPU. sum_over_lanes(), which
 *                                           all lanes must call together, returns their total to each
 *   REDUCE_SUM(step, count, args...)        the sum of the uint64_t or double results, in any order
 *   REDUCE_MAX(step, count, args...)        the largest uint64_t result, or 0
 *   FILTER(step, count, output, args...)    bool step(i, &item, args...); stores the accepted items in any
 *                                           order and returns their count
 *   TRAVERSE                                see primitives/frontier.h
 *
 * Arguments must have no side effects. Atomics are relaxed. load_relaxed() may return a stale value;
 * load_coherent() sees other threads' writes. load_streaming() is for long arrays that should not evict
 * other data from the cache.
 */
#ifndef GPUGRAPH_DEVICE_H
#define GPUGRAPH_DEVICE_H

#include "common/error_code.h"
#include "runtime/error.h"
#include "runtime/memory.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

#ifdef __CUDACC__
#include "backend/cuda/launch.cuh"
#else
#include "backend/cpu/launch.h"
#endif

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

#define NEW(type, count) ((type *)allocate_block(BACKEND_MEMORY_SPACE, count, sizeof(type)))
#define NEW_FILLED(type, count, byte) ((type *)fill_memory(NEW(type, count), byte, (count) * sizeof(type)))
#define NEW_ZEROED(type, count) NEW_FILLED(type, count, 0)
#define NEW_COPY(type, source, count) ((type *)copy_memory(NEW(type, count), source, (count) * sizeof(type)))

#define SWAP(a, b)                                                                                           \
    do {                                                                                                     \
        __typeof__(a) swapped_ = (a);                                                                        \
        (a) = (b);                                                                                           \
        (b) = swapped_;                                                                                      \
    } while (0)

/* Both return `destination`. A `source` in host memory must remain valid until synchronize_device(). */
void *fill_memory(void *destination, int byte, size_t bytes);
void *copy_memory(void *destination, const void *source, size_t bytes);
void download_memory(void *host_destination, const void *source, size_t bytes);
void synchronize_device(void);

/* On the GPU, abandons the operation, which the engine repeats on the CPU. On the CPU, returns. */
static inline void request_cpu_fallback(const char *reason)
{
    if (BACKEND_MEMORY_SPACE == MEMORY_GPU)
        raise_error(ERROR_CPU_FALLBACK, "%s", reason);
}

#endif
