/* The CUDA side of team.h. A team is a row of its block; one that is larger than a warp is the whole block.
 */
#ifndef GPUGRAPH_CUDA_TEAM_CUH
#define GPUGRAPH_CUDA_TEAM_CUH

#include "backend/device.h"

#define EMPTY_SLOT UINT32_MAX
#define MAX_TEAM_SIZE 1024

struct Team {
    uint32_t lane, size;
    void *scratch;
};

/* The rest of a block's shared memory is for reduce_over_team(). */
static inline size_t get_max_scratch_bytes(void)
{
    int gpu_index, block_bytes;
    check_cuda(cudaGetDevice(&gpu_index));
    check_cuda(cudaDeviceGetAttribute(&block_bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, gpu_index));
    return (size_t)block_bytes - 1024;
}

/* The team's lanes in the calling warp. */
DEVICE_INLINE unsigned get_team_mask(Team team)
{
    return team.size >= LANE_COUNT ? FULL_WARP_MASK
                                   : ((1U << team.size) - 1) << (threadIdx.y * team.size % LANE_COUNT);
}

DEVICE_INLINE void synchronize_team(Team team)
{
    if (team.size > LANE_COUNT)
        __syncthreads();
    else
        __syncwarp(get_team_mask(team));
}

template <bool is_max> DEVICE_INLINE uint64_t reduce_over_team(Team team, uint64_t value)
{
    __shared__ uint64_t warp_results[MAX_TEAM_SIZE / LANE_COUNT];
    unsigned mask = get_team_mask(team), warp_lane = team.lane % LANE_COUNT;
    for (uint32_t distance = MIN(team.size, LANE_COUNT) / 2; distance > 0; distance /= 2)
        value = combine_values<is_max>(value, __shfl_xor_sync(mask, value, distance));
    if (team.size > LANE_COUNT) {
        if (warp_lane == 0)
            warp_results[team.lane / LANE_COUNT] = value;
        __syncthreads();
        uint32_t warp_count = team.size / LANE_COUNT;
        value = warp_results[warp_lane & (warp_count - 1)];
        for (uint32_t distance = warp_count / 2; distance > 0; distance /= 2)
            value = combine_values<is_max>(value, __shfl_xor_sync(FULL_WARP_MASK, value, distance));
    }
    synchronize_team(team);
    return value;
}

DEVICE_INLINE uint64_t sum_over_team(Team team, uint64_t value)
{
    return reduce_over_team<false>(team, value);
}

DEVICE_INLINE uint64_t max_over_team(Team team, uint64_t value)
{
    return reduce_over_team<true>(team, value);
}

DEVICE_INLINE uint32_t add_in_team(uint32_t *address, uint32_t value)
{
    return atomicAdd(address, value);
}

/* Shared memory has no native 64-bit addition, and a compare-and-swap loop is slow under contention. */
DEVICE_INLINE void add_uint64_in_team(uint64_t *address, uint64_t value)
{
    uint32_t *halves = (uint32_t *)address, low = (uint32_t)value;
    uint32_t high = (uint32_t)(value >> 32) + (atomicAdd(&halves[0], low) > UINT32_MAX - low);
    if (high != 0)
        atomicAdd(&halves[1], high);
}

DEVICE_INLINE uint32_t claim_in_team(uint32_t *address, uint32_t value)
{
    uint32_t previous = atomicCAS(address, EMPTY_SLOT, value);
    return previous == EMPTY_SLOT ? value : previous;
}

template <auto step, class... Args>
__global__ void __launch_bounds__(MAX_TEAM_SIZE)
    for_each_team_kernel(size_t count, uint32_t scratch_word_count, Args... args)
{
    extern __shared__ uint64_t team_scratch[];
    size_t i = (size_t)blockIdx.x * blockDim.y + threadIdx.y;
    if (i < count)
        step(i, Team{threadIdx.x, blockDim.x, team_scratch + threadIdx.y * scratch_word_count}, args...);
}

template <auto step, class... Args>
void launch_teams(size_t count, uint32_t team_size, size_t scratch_bytes, Args... args)
{
    constexpr size_t DEFAULT_SHARED_BYTES = 47 << 10; /* a kernel must request more than this */
    if (count == 0)
        return;
    dim3 block(team_size, team_size > LANE_COUNT ? 1 : 4 * LANE_COUNT / team_size);
    uint32_t scratch_word_count = (uint32_t)((scratch_bytes + 7) / 8);
    size_t shared_bytes = (size_t)block.y * scratch_word_count * 8;
    if (shared_bytes > DEFAULT_SHARED_BYTES)
        check_cuda(cudaFuncSetAttribute((const void *)for_each_team_kernel<step, Args...>,
                                        cudaFuncAttributeMaxDynamicSharedMemorySize, (int)shared_bytes));
    for_each_team_kernel<step, Args...>
        <<<choose_block_count(count, block.y, INT32_MAX), block, shared_bytes>>>(count, scratch_word_count,
                                                                                 args...);
    check_cuda(cudaGetLastError());
}

#define LAUNCH_TEAMS(step, count, team_size, scratch_bytes, ...)                                             \
    launch_teams<step>(count, team_size, scratch_bytes, __VA_ARGS__)

#endif
