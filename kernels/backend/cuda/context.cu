/* The CUDA context and its memory. */
#include "backend/device.h"
#include "backend/gpu.h"
#include "common/error_code.h"
#include "runtime/error.h"
#include "runtime/memory.h"

#include <stdio.h>

unsigned resident_block_count;
ReductionOutput reduction_output;

static int gpu_index;
static unsigned multiprocessor_count;
static int l2_bytes;
static cudaMemPool_t pool;

#ifdef GPUGRAPH_FAULTS
bool simulate_gpu_out_of_memory;

DEVICE_INLINE void store_to_address(size_t i, uint32_t *address)
{
    address[i] = 1;
}

void write_illegal_gpu_address(void)
{
    LAUNCH(store_to_address, 1, (uint32_t *)16);
    synchronize_device();
}
#else
static constexpr bool simulate_gpu_out_of_memory = false;
#endif

void check_cuda(cudaError_t status)
{
    if (status == cudaSuccess)
        return;
    cudaGetLastError(); /* clears a non-sticky error */
    if (status == cudaErrorMemoryAllocation)
        raise_error(ERROR_GPU_OUT_OF_MEMORY, "could not allocate GPU memory");
    raise_error(ERROR_GPU_FAULT, "%s", cudaGetErrorString(status));
}

void synchronize_device(void)
{
    check_cuda(cudaStreamSynchronize(0));
}

uint64_t read_reduction_result(void)
{
    check_cuda(cudaGetLastError());
    synchronize_device();
    return *reduction_output.host_result;
}

void *fill_memory(void *destination, int byte, size_t bytes)
{
    if (bytes > 0)
        check_cuda(cudaMemsetAsync(destination, byte, bytes));
    return destination;
}

void *copy_memory(void *destination, const void *source, size_t bytes)
{
    if (bytes > 0)
        check_cuda(cudaMemcpyAsync(destination, source, bytes, cudaMemcpyDefault));
    return destination;
}

void download_memory(void *host_destination, const void *source, size_t bytes)
{
    copy_memory(host_destination, source, bytes);
    synchronize_device();
}

/* Both partitions of a large L2 cache keep copies of a line. On an H200, reads slow down above 5/8 of it. */
size_t get_sort_threshold_bytes(void)
{
    return (size_t)l2_bytes / 8 * 5;
}

unsigned count_cooperative_blocks(const void *kernel, int threads_per_block)
{
    int blocks_per_multiprocessor;
    check_cuda(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks_per_multiprocessor, kernel,
                                                             threads_per_block, 0));
    return (unsigned)blocks_per_multiprocessor * multiprocessor_count;
}

static void *allocate_gpu_block(size_t bytes)
{
    void *block = nullptr;
    cudaError_t status =
        simulate_gpu_out_of_memory ? cudaErrorMemoryAllocation : cudaMallocAsync(&block, bytes, 0);
    if (status == cudaErrorMemoryAllocation) {
        cudaGetLastError();
        raise_error(ERROR_GPU_OUT_OF_MEMORY, "could not allocate %zu bytes of GPU memory", bytes);
    }
    check_cuda(status);
    return block;
}

static void release_gpu_block(void *block)
{
    check_cuda(cudaFreeAsync(block, 0));
}

/* Pinning a large block and then copying it is faster in total. If pinning fails, the copy still works. */
static void copy_gpu_block(void *destination, const void *source, size_t bytes, void *host_block)
{
    bool is_pinned =
        host_block && bytes >= (size_t)16 << 20 && cudaHostRegister(host_block, bytes, 0) == cudaSuccess;
    cudaGetLastError();
    download_memory(destination, source, bytes);
    if (is_pinned)
        check_cuda(cudaHostUnregister(host_block));
}

int count_gpus(void)
{
    int gpu_count = 0;
    cudaError_t status = cudaGetDeviceCount(&gpu_count);
    if (status == cudaErrorInsufficientDriver)
        raise_error(ERROR_GPU_UNAVAILABLE, "no NVIDIA driver for CUDA %d is installed",
                    CUDART_VERSION / 1000);
    if (status != cudaSuccess || gpu_count == 0)
        raise_error(ERROR_GPU_UNAVAILABLE, "%s",
                    cudaGetErrorString(status == cudaSuccess ? cudaErrorNoDevice : status));
    return gpu_count;
}

/* Machine code runs on later GPUs of its major version, and the newest target's PTX on all after that. */
static bool has_code_for_capability(int major, int minor)
{
    static const int targets[] = {__CUDA_ARCH_LIST__};
    int capability = major * 100 + minor * 10, newest_target = 0;
    for (int target : targets) {
        if (target / 100 == major && target <= capability)
            return true;
        newest_target = MAX(newest_target, target);
    }
    return newest_target <= capability;
}

GpuInfo describe_gpu(int index)
{
    cudaDeviceProp properties;
    check_cuda(cudaGetDeviceProperties(&properties, index));
    GpuInfo info = {"", properties.totalGlobalMem, ""};
    snprintf(info.name, sizeof info.name, "%s", properties.name);
    if (!has_code_for_capability(properties.major, properties.minor))
        snprintf(info.unusable_reason, sizeof info.unusable_reason,
                 "this build has no code for compute capability %d.%d", properties.major, properties.minor);
    else if (!properties.cooperativeLaunch || !properties.memoryPoolsSupported)
        snprintf(info.unusable_reason, sizeof info.unusable_reason,
                 "GPU %d does not support cooperative launches or memory pools", index);
    return info;
}

static int find_gpu_with_most_free_memory(int gpu_count)
{
    int best_index = 0;
    size_t max_free_bytes = 0;
    for (int index = 0; index < gpu_count && gpu_count > 1; index++) {
        size_t free_bytes, total_bytes;
        if (describe_gpu(index).unusable_reason[0] || cudaSetDevice(index) != cudaSuccess)
            continue;
        if (cudaMemGetInfo(&free_bytes, &total_bytes) == cudaSuccess && free_bytes > max_free_bytes) {
            max_free_bytes = free_bytes;
            best_index = index;
        }
        cudaDeviceReset();
    }
    cudaGetLastError();
    return best_index;
}

DEVICE_INLINE uint64_t return_zero(size_t, int)
{
    return 0;
}

void open_gpu(int index, void *ring, size_t ring_bytes)
{
    int gpu_count = count_gpus();
    if (index >= gpu_count)
        raise_error(ERROR_GPU_UNAVAILABLE, "gpugraph.gpu_index is %d, but the GPU count is %d", index,
                    gpu_count);
    gpu_index = index >= 0 ? index : find_gpu_with_most_free_memory(gpu_count);
    GpuInfo info = describe_gpu(gpu_index);
    if (info.unusable_reason[0])
        raise_error(ERROR_GPU_UNAVAILABLE, "%s", info.unusable_reason);
    check_cuda(cudaSetDevice(gpu_index));

    int processor_count, threads_per_processor;
    check_cuda(cudaDeviceGetAttribute(&processor_count, cudaDevAttrMultiProcessorCount, gpu_index));
    check_cuda(
        cudaDeviceGetAttribute(&threads_per_processor, cudaDevAttrMaxThreadsPerMultiProcessor, gpu_index));
    check_cuda(cudaDeviceGetAttribute(&l2_bytes, cudaDevAttrL2CacheSize, gpu_index));
    multiprocessor_count = (unsigned)processor_count;
    resident_block_count = multiprocessor_count * (unsigned)threads_per_processor / THREADS_PER_BLOCK;

    uint64_t release_threshold = UINT64_MAX;
    check_cuda(cudaDeviceGetDefaultMemPool(&pool, gpu_index));
    check_cuda(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &release_threshold));

    reduction_output.accumulator = (unsigned long long *)fill_memory(allocate_gpu_block(16), 0, 16);
    reduction_output.finished_block_count = (unsigned *)(reduction_output.accumulator + 1);
    check_cuda(cudaHostAlloc((void **)&reduction_output.host_result, sizeof(uint64_t), cudaHostAllocMapped));
    REDUCE_SUM(return_zero, 1, 0); /* only a launch proves that the driver can run this build's code */
    check_cuda(cudaHostRegister(ring, ring_bytes, cudaHostRegisterDefault));
}

void close_gpu(void)
{
    cudaDeviceReset();
    cudaGetLastError();
}

void set_current_gpu(void)
{
    static const GpuAllocator allocator = {allocate_gpu_block, release_gpu_block, copy_gpu_block};
    check_cuda(cudaSetDevice(gpu_index));
    gpu_allocator = &allocator;
}

void trim_gpu_memory(void)
{
    synchronize_device();
    check_cuda(cudaMemPoolTrimTo(pool, 0));
}
