/* Steps on the GPU: the CUDA side of device.h. Everything runs in order on the default stream. */
#ifndef GPUGRAPH_CUDA_LAUNCH_CUH
#define GPUGRAPH_CUDA_LAUNCH_CUH

#include "runtime/memory.h"

#include <cub/block/block_reduce.cuh>
#include <cub/warp/warp_scan.cuh> /* for TRAVERSE; CUB must precede the macros below */
#include <cuda_runtime.h>
#include <stdint.h>

#define BACKEND_MEMORY_SPACE MEMORY_GPU
#define BACKEND_SYMBOL(name) cuda_##name
#define HOST_DEVICE static inline __host__ __device__
#define DEVICE_INLINE static __forceinline__ __device__
#define DEVICE_FUNCTION static __device__

#define THREADS_PER_BLOCK 256
#define FULL_WARP_MASK 0xFFFFFFFFU

void check_cuda(cudaError_t status);

/* The number of blocks of THREADS_PER_BLOCK threads that can be resident on the GPU. */
extern unsigned resident_block_count;

/* Blocks combine their results in `accumulator`, and the last to finish copies it to `host_result`. */
struct ReductionOutput {
    unsigned long long *accumulator;
    unsigned *finished_block_count;
    volatile uint64_t *host_result;
};
extern ReductionOutput reduction_output;
uint64_t read_reduction_result(void);

/* CUDA's 64-bit atomics take unsigned long long, which uint64_t is not. */
DEVICE_INLINE unsigned *cast_for_atomic(uint32_t *address)
{
    return address;
}

DEVICE_INLINE unsigned long long *cast_for_atomic(uint64_t *address)
{
    return (unsigned long long *)address;
}

#define load_relaxed(address) (*(address))
#define load_coherent(address) __ldcg(address)
#define load_streaming(address) __ldcs(address)
#define store_relaxed(address, value) (*(address) = (value))
#define atomic_add(address, value) atomicAdd(cast_for_atomic(address), value)
#define atomic_add_double(address, value) atomicAdd(address, value)
#define atomic_or(address, value) atomicOr(cast_for_atomic(address), value)
#define atomic_min(address, value) atomicMin(cast_for_atomic(address), value)
#define atomic_max(address, value) atomicMax(cast_for_atomic(address), value)
#define atomic_swap(address, value) atomicExch(cast_for_atomic(address), value)
#define atomic_compare_swap(address, expected, value) atomicCAS(cast_for_atomic(address), expected, value)

#define count_bits(word) ((uint32_t)__popc(word))
#define find_lowest_bit(word) ((uint32_t)__ffs(word) - 1)
#define prefetch(address) ((void)(address))

DEVICE_INLINE uint64_t swap_bytes(uint64_t word)
{
    return (uint64_t)__byte_perm((uint32_t)word, 0, 0x0123) << 32 |
           __byte_perm((uint32_t)(word >> 32), 0, 0x0123);
}

DEVICE_INLINE size_t get_thread_index(void)
{
    return (size_t)blockIdx.x * blockDim.x + threadIdx.x;
}

DEVICE_INLINE size_t get_thread_count(void)
{
    return (size_t)gridDim.x * blockDim.x;
}

/* Called by one thread of each block, after the block's last update of the accumulator. */
DEVICE_INLINE void publish_if_last_block(ReductionOutput reduction)
{
    __threadfence();
    if (atomicInc(reduction.finished_block_count, gridDim.x - 1) == gridDim.x - 1)
        *reduction.host_result = atomicExch(reduction.accumulator, 0);
}

static inline unsigned choose_block_count(size_t count, size_t items_per_block, size_t max_block_count)
{
    size_t block_count = (count + items_per_block - 1) / items_per_block;
    return (unsigned)(block_count < 1 ? 1 : block_count < max_block_count ? block_count : max_block_count);
}

template <auto step, class... Args> __global__ void for_each_kernel(size_t count, Args... args)
{
    for (size_t i = get_thread_index(); i < count; i += get_thread_count())
        step(i, args...);
}

template <auto step, class... Args>
void launch_for_each(unsigned threads_per_block, unsigned max_block_count, size_t count, Args... args)
{
    if (count == 0)
        return;
    for_each_kernel<step>
        <<<choose_block_count(count, threads_per_block, max_block_count), threads_per_block>>>(count,
                                                                                               args...);
    check_cuda(cudaGetLastError());
}

static constexpr uint32_t LANE_COUNT = 32;

/* The thread count is a multiple of LANE_COUNT, so the lanes of a warp get the same index. */
template <auto step, class... Args> __global__ void for_each_warp_kernel(size_t count, Args... args)
{
    for (size_t i = get_thread_index() / LANE_COUNT; i < count; i += get_thread_count() / LANE_COUNT)
        step(i, threadIdx.x % LANE_COUNT, args...);
}

template <auto step, class... Args> void launch_warps(size_t count, Args... args)
{
    unsigned block_count =
        choose_block_count(count, THREADS_PER_BLOCK / LANE_COUNT, 16 * resident_block_count);
    for_each_warp_kernel<step><<<block_count, THREADS_PER_BLOCK>>>(count, args...);
    check_cuda(cudaGetLastError());
}

DEVICE_INLINE uint64_t sum_over_lanes(uint64_t value)
{
    for (uint32_t distance = LANE_COUNT / 2; distance > 0; distance /= 2)
        value += __shfl_xor_sync(FULL_WARP_MASK, value, distance);
    return value;
}

template <bool is_max, class Value> DEVICE_INLINE Value combine_values(Value a, Value b)
{
    return is_max ? (a > b ? a : b) : a + b;
}

template <auto step, bool is_max, class Value, class... Args>
__global__ void reduce_kernel(size_t count, ReductionOutput reduction, Args... args)
{
    using BlockReduce = cub::BlockReduce<Value, THREADS_PER_BLOCK>;
    __shared__ typename BlockReduce::TempStorage storage;
    Value value = 0;
    for (size_t i = get_thread_index(); i < count; i += get_thread_count())
        value = combine_values<is_max>(value, step(i, args...));
    value = BlockReduce(storage).Reduce(value, [](Value a, Value b) { return combine_values<is_max>(a, b); });
    if (threadIdx.x != 0)
        return;
    if constexpr (is_max)
        atomicMax(reduction.accumulator, value);
    else if constexpr (Value(0.5) > 0)
        atomicAdd((double *)reduction.accumulator, value);
    else
        atomicAdd(reduction.accumulator, value);
    publish_if_last_block(reduction);
}

template <auto step, bool is_max, class Value, class... Args> Value launch_reduce(size_t count, Args... args)
{
    reduce_kernel<step, is_max, Value>
        <<<choose_block_count(count, THREADS_PER_BLOCK, resident_block_count), THREADS_PER_BLOCK>>>(
            count, reduction_output, args...);
    uint64_t bits = read_reduction_result();
    Value value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* A warp buffers items in shared memory, so that one atomic reserves output space for many. */
template <class Item> struct WarpAppendBuffer {
    static constexpr unsigned CAPACITY = 128;
    Item *buffer;
    Item *output;
    unsigned long long *output_count;
    unsigned buffered_count;

    __device__ void flush()
    {
        unsigned lane = threadIdx.x % 32;
        unsigned long long output_offset =
            lane == 0 && buffered_count > 0 ? atomicAdd(output_count, buffered_count) : 0;
        output_offset = __shfl_sync(FULL_WARP_MASK, output_offset, 0);
        __syncwarp();
        for (unsigned i = lane; i < buffered_count; i += 32)
            output[output_offset + i] = buffer[i];
        __syncwarp();
        buffered_count = 0;
    }

    /* All lanes of the warp must call this together. */
    __device__ void append_if(bool is_accepted, Item item)
    {
        unsigned accepted_lanes = __ballot_sync(FULL_WARP_MASK, is_accepted);
        if (is_accepted)
            buffer[buffered_count + __popc(accepted_lanes & ((1U << threadIdx.x % 32) - 1))] = item;
        buffered_count += __popc(accepted_lanes);
        if (buffered_count > CAPACITY - 32)
            flush();
    }
};

template <auto step, class Item, class... Args>
__global__ void filter_kernel(size_t count, Item *output, ReductionOutput reduction, Args... args)
{
    __shared__ Item buffers[THREADS_PER_BLOCK / 32][WarpAppendBuffer<Item>::CAPACITY];
    WarpAppendBuffer<Item> append_buffer = {buffers[threadIdx.x / 32], output, reduction.accumulator, 0};
    for (size_t i = get_thread_index(); i - threadIdx.x % 32 < count; i += get_thread_count()) {
        Item item = {};
        bool is_accepted = i < count && step(i, &item, args...);
        append_buffer.append_if(is_accepted, item);
    }
    append_buffer.flush();
    __syncthreads();
    if (threadIdx.x == 0)
        publish_if_last_block(reduction);
}

template <auto step, class Item, class... Args> size_t launch_filter(size_t count, Item *output, Args... args)
{
    filter_kernel<step>
        <<<choose_block_count(count, THREADS_PER_BLOCK, resident_block_count), THREADS_PER_BLOCK>>>(
            count, output, reduction_output, args...);
    return read_reduction_result();
}

#define LAUNCH(step, count, ...)                                                                             \
    launch_for_each<step>(THREADS_PER_BLOCK, 16 * resident_block_count, count, __VA_ARGS__)
#define LAUNCH_HEAVY(step, count, ...)                                                                       \
    launch_for_each<step>(64, 16 * resident_block_count, count, __VA_ARGS__)
#define LAUNCH_IN_ORDER(step, count, ...)                                                                    \
    launch_for_each<step>(THREADS_PER_BLOCK, INT32_MAX, count, __VA_ARGS__)
#define LAUNCH_WARPS(step, count, ...) launch_warps<step>(count, __VA_ARGS__)
#define REDUCE_SUM(step, count, ...)                                                                         \
    launch_reduce<step, false, decltype(step(0, __VA_ARGS__))>(count, __VA_ARGS__)
#define REDUCE_MAX(step, count, ...) launch_reduce<step, true, uint64_t>(count, __VA_ARGS__)
#define FILTER(step, count, output, ...) launch_filter<step>(count, output, __VA_ARGS__)

#endif
