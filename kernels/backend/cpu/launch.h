/* Steps on CPU threads: the OpenMP side of device.h. */
#ifndef GPUGRAPH_CPU_LAUNCH_H
#define GPUGRAPH_CPU_LAUNCH_H

#include "runtime/memory.h"
#include "runtime/tuning.h"

#include <stdint.h>
#include <string.h>

#define BACKEND_MEMORY_SPACE MEMORY_HOST
#define BACKEND_SYMBOL(name) cpu_##name
#define HOST_DEVICE static inline
#define DEVICE_INLINE static inline __attribute__((always_inline))
#define DEVICE_FUNCTION static

#define load_relaxed(address) __atomic_load_n(address, __ATOMIC_RELAXED)
#define load_coherent(address) __atomic_load_n(address, __ATOMIC_ACQUIRE)
#define load_streaming(address) (*(address))
#define store_relaxed(address, value) __atomic_store_n(address, value, __ATOMIC_RELAXED)
#define atomic_add(address, value) __atomic_fetch_add(address, value, __ATOMIC_RELAXED)
#define atomic_or(address, value) __atomic_fetch_or(address, value, __ATOMIC_RELAXED)
#define atomic_swap(address, value) __atomic_exchange_n(address, value, __ATOMIC_RELAXED)
#define atomic_compare_swap(address, expected, value) __sync_val_compare_and_swap(address, expected, value)

#define ATOMIC_UPDATE_IF(address, value, comparison)                                                         \
    ({                                                                                                       \
        __typeof__(*(address)) desired_ = (value), observed_ = load_relaxed(address);                        \
        while (desired_ comparison observed_ &&                                                              \
               !__atomic_compare_exchange_n(address, &observed_, desired_, true, __ATOMIC_RELAXED,           \
                                            __ATOMIC_RELAXED)) {                                             \
        }                                                                                                    \
        observed_;                                                                                           \
    })
#define atomic_min(address, value) ATOMIC_UPDATE_IF(address, value, <)
#define atomic_max(address, value) ATOMIC_UPDATE_IF(address, value, >)

DEVICE_INLINE void atomic_add_double(double *address, double value)
{
#pragma omp atomic
    *address += value;
}

#define count_bits(word) ((uint32_t)__builtin_popcount(word))
#define find_lowest_bit(word) ((uint32_t)__builtin_ctz(word))
#define swap_bytes(word) __builtin_bswap64(word)
#define prefetch(address) __builtin_prefetch(address)

/* The indexes in one chunk of a parallel loop. A loop of fewer than 4 chunks runs on one thread. */
#define MAX_GRAIN 4096
#define GRAIN select_threshold(MAX_GRAIN, 16)

static inline int choose_thread_count(size_t count, size_t grain)
{
    return count < 4 * grain ? 1 : cpu_thread_count;
}

#define PRAGMA(text) _Pragma(#text)

/* Runs `statement` for each chunk [first_, end_) of `grain` indexes, with extra OpenMP `clauses`. */
#define PARALLEL_FOR(count, grain, clauses, statement)                                                       \
    do {                                                                                                     \
        const size_t count_ = (count), grain_ = (grain);                                                     \
        PRAGMA(omp parallel for schedule(dynamic) num_threads(choose_thread_count(count_, grain_)) clauses)  \
        for (size_t first_ = 0; first_ < count_; first_ += grain_) {                                         \
            const size_t end_ = count_ - first_ < grain_ ? count_ : first_ + grain_;                         \
            statement;                                                                                       \
        }                                                                                                    \
    } while (0)

#define FOR_EACH_INDEX for (size_t i_ = first_; i_ < end_; i_++)

#define LAUNCH(step, count, ...) PARALLEL_FOR(count, GRAIN, , FOR_EACH_INDEX step(i_, __VA_ARGS__))

#define LAUNCH_IN_ORDER LAUNCH

#define LAUNCH_HEAVY(step, count, ...)                                                                       \
    PARALLEL_FOR(count, 1 + (count) / 1024, , FOR_EACH_INDEX step(i_, __VA_ARGS__))

static constexpr uint32_t LANE_COUNT = 1;

/* A step loops over a node's edges, so chunks are smaller than those of LAUNCH. */
#define LAUNCH_WARPS(step, count, ...)                                                                       \
    PARALLEL_FOR(count, select_threshold(128, 2), , FOR_EACH_INDEX step(i_, 0, __VA_ARGS__))

DEVICE_INLINE uint64_t sum_over_lanes(uint64_t value)
{
    return value;
}

#define REDUCE_SUM(step, count, ...)                                                                         \
    ({                                                                                                       \
        __typeof__(step(0, __VA_ARGS__)) total_ = 0;                                                         \
        PARALLEL_FOR(count, GRAIN, reduction(+ : total_), {                                                  \
            __typeof__(total_) partial_sum_ = 0;                                                             \
            FOR_EACH_INDEX partial_sum_ += step(i_, __VA_ARGS__);                                            \
            total_ += partial_sum_;                                                                          \
        });                                                                                                  \
        total_;                                                                                              \
    })

#define REDUCE_MAX(step, count, ...)                                                                         \
    ({                                                                                                       \
        uint64_t max_ = 0;                                                                                   \
        PARALLEL_FOR(                                                                                        \
            count, GRAIN, reduction(max : max_), FOR_EACH_INDEX {                                            \
                uint64_t result_ = step(i_, __VA_ARGS__);                                                    \
                max_ = result_ > max_ ? result_ : max_;                                                      \
            });                                                                                              \
        max_;                                                                                                \
    })

#define FILTER(step, count, output, ...)                                                                     \
    ({                                                                                                       \
        size_t output_count_ = 0;                                                                            \
        PARALLEL_FOR(count, GRAIN, , {                                                                       \
            __typeof__(*(output)) items_[MAX_GRAIN];                                                         \
            size_t accepted_count_ = 0;                                                                      \
            FOR_EACH_INDEX accepted_count_ += step(i_, &items_[accepted_count_], __VA_ARGS__);               \
            memcpy((output) + atomic_add(&output_count_, accepted_count_), items_,                           \
                   accepted_count_ * sizeof items_[0]);                                                      \
        });                                                                                                  \
        output_count_;                                                                                       \
    })

#endif
