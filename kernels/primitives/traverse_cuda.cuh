/*
 * TRAVERSE on the GPU: one cooperative kernel runs many levels, with a grid barrier between them. A warp
 * distributes the edges of its nodes evenly among its lanes. The edges of hubs (nodes of high degree) are
 * split into chunks that are distributed among all warps. Included by frontier.h.
 */
#ifndef GPUGRAPH_TRAVERSE_CUDA_CUH
#define GPUGRAPH_TRAVERSE_CUDA_CUH

#include "backend/bits.h"
#include "backend/csr_matrix.h"
#include "backend/device.h"
#include "common/size_limits.h"
#include "primitives/frontier_state.h"
#include "runtime/memory.h"

#include <cooperative_groups.h>

#define TRAVERSE_THREADS 1024
#define HUB_CHUNK_EDGES 256

/* Counters rotate through three slots: one is read, one is filled and one is cleared in each level. */
struct TraversalState {
    unsigned long long node_counts[3];
    unsigned long long chunk_counts[3];
    unsigned long long edge_counts[3]; /* of nodes other than hubs, and only under a work budget */
    Frontier result;
};

struct HubQueue {
    Pair *chunks; /* a node, and the index of a chunk of its edges */
    unsigned long long *count;
};

/* Returns the number of edges that this warp visited. */
template <auto visit, class... Args>
DEVICE_INLINE uint64_t expand_nodes(Frontier current, Csr csr, HubQueue hubs,
                                    WarpAppendBuffer<uint32_t> &next, Args... args)
{
    using WarpScan = cub::WarpScan<unsigned>;
    __shared__ WarpScan::TempStorage scan_storage[TRAVERSE_THREADS / 32];
    unsigned lane = threadIdx.x % 32;
    /* Consecutive warps are in different blocks, so that a small frontier uses every multiprocessor. */
    size_t warp_count = get_thread_count() / 32, warp = threadIdx.x / 32 * gridDim.x + blockIdx.x;
    size_t nodes_per_warp = MIN((current.count + warp_count - 1) / warp_count, 32);
    uint64_t edge_count = 0;
    for (size_t first = warp * nodes_per_warp; first < current.count; first += warp_count * nodes_per_warp) {
        bool has_node = lane < nodes_per_warp && first + lane < current.count;
        uint32_t node = has_node ? current.nodes[first + lane] : 0;
        uint64_t begin = has_node ? csr.offsets[node] : 0,
                 degree = has_node ? csr.offsets[node + 1] - begin : 0;

        for (unsigned hub_lanes = __ballot_sync(FULL_WARP_MASK, degree > HUB_CHUNK_EDGES); hub_lanes;
             hub_lanes &= hub_lanes - 1) {
            unsigned owner_lane = find_lowest_bit(hub_lanes);
            uint32_t hub = __shfl_sync(FULL_WARP_MASK, node, owner_lane);
            uint32_t chunk_count =
                (uint32_t)((__shfl_sync(FULL_WARP_MASK, degree, owner_lane) + HUB_CHUNK_EDGES - 1) /
                           HUB_CHUNK_EDGES);
            unsigned long long chunk_offset =
                __shfl_sync(FULL_WARP_MASK, lane == 0 ? atomicAdd(hubs.count, chunk_count) : 0, 0);
            for (uint32_t chunk = lane; chunk < chunk_count; chunk += 32)
                hubs.chunks[chunk_offset + chunk] = make_pair(hub, chunk);
        }

        unsigned lane_edge_count = degree > HUB_CHUNK_EDGES ? 0 : (unsigned)degree, end, warp_edge_count;
        WarpScan(scan_storage[threadIdx.x / 32]).InclusiveSum(lane_edge_count, end, warp_edge_count);
        uint64_t edge_base = begin - (end - lane_edge_count);
        edge_count += warp_edge_count;
        for (unsigned k = lane; k - lane < warp_edge_count; k += 32) {
            unsigned owner_lane = 0;
            for (unsigned stride = 16; stride > 0; stride /= 2)
                owner_lane += __shfl_sync(FULL_WARP_MASK, end, owner_lane + stride - 1) <= k ? stride : 0;
            EdgeVisit edge_visit = {__shfl_sync(FULL_WARP_MASK, node, owner_lane), 0,
                                    __shfl_sync(FULL_WARP_MASK, edge_base, owner_lane) + k, current.level};
            uint32_t next_node = NO_NODE;
            if (k < warp_edge_count) {
                edge_visit.to = csr.targets[edge_visit.edge];
                next_node = visit(edge_visit, args...);
            }
            next.append_if(next_node != NO_NODE, next_node);
        }
    }
    return edge_count;
}

template <auto visit, class... Args>
DEVICE_INLINE void expand_hubs(uint32_t level, Csr csr, const Pair *chunks, size_t count,
                               WarpAppendBuffer<uint32_t> &next, Args... args)
{
    for (size_t i = threadIdx.x / 32 * gridDim.x + blockIdx.x; i < count; i += get_thread_count() / 32) {
        Pair chunk = chunks[i];
        uint64_t begin = csr.offsets[chunk.first] + (uint64_t)chunk.second * HUB_CHUNK_EDGES;
        uint64_t end = MIN(begin + HUB_CHUNK_EDGES, csr.offsets[chunk.first + 1]);
        for (; begin < end; begin += 32) {
            EdgeVisit edge_visit = {chunk.first, 0, begin + threadIdx.x % 32, level};
            uint32_t next_node = NO_NODE;
            if (edge_visit.edge < end) {
                edge_visit.to = csr.targets[edge_visit.edge];
                next_node = visit(edge_visit, args...);
            }
            next.append_if(next_node != NO_NODE, next_node);
        }
    }
}

template <auto visit, class... Args>
__global__ void __launch_bounds__(TRAVERSE_THREADS)
    traverse_kernel(Frontier current, Csr csr, uint32_t level_count, size_t max_frontier_size,
                    TraversalState *state, Pair *chunks, Args... args)
{
    __shared__ uint32_t buffers[TRAVERSE_THREADS / 32][WarpAppendBuffer<uint32_t>::CAPACITY];
    cooperative_groups::grid_group grid = cooperative_groups::this_grid();
    for (uint32_t iteration = 0; iteration < level_count && current.count > 0; iteration++) {
        unsigned slot = iteration % 3;
        if (get_thread_index() == 0)
            state->node_counts[(slot + 1) % 3] = state->chunk_counts[(slot + 1) % 3] =
                state->edge_counts[(slot + 1) % 3] = 0;
        WarpAppendBuffer<uint32_t> next = {buffers[threadIdx.x / 32], current.next_nodes,
                                           &state->node_counts[slot], 0};
        uint64_t edge_count =
            expand_nodes<visit>(current, csr, HubQueue{chunks, &state->chunk_counts[slot]}, next, args...);
        if (current.work_budget != NO_WORK_BUDGET && edge_count > 0 && threadIdx.x % 32 == 0)
            atomicAdd(&state->edge_counts[slot], (unsigned long long)edge_count);
        next.flush();
        grid.sync();
        size_t chunk_count = state->chunk_counts[slot];
        if (chunk_count > 0) {
            expand_hubs<visit>(current.level, csr, chunks, chunk_count, next, args...);
            next.flush();
            grid.sync();
        }
        current = advance_frontier(current, state->node_counts[slot],
                                   state->edge_counts[slot] + chunk_count * HUB_CHUNK_EDGES);
        if (current.count > max_frontier_size || current.work_budget < 0)
            break;
    }
    if (get_thread_index() == 0)
        state->result = current;
}

unsigned count_cooperative_blocks(const void *kernel, int threads_per_block);

template <auto visit, class... Args>
void launch_traverse(Frontier *frontier, Csr csr, uint32_t level_count, size_t max_frontier_size,
                     Args... args)
{
    if (frontier->count == 0)
        return;
    const void *kernel = (const void *)traverse_kernel<visit, Args...>;
    static const unsigned block_count = count_cooperative_blocks(kernel, TRAVERSE_THREADS);
    TraversalState *state = NEW_ZEROED(TraversalState, 1);
    Pair *chunks = NEW(Pair, 2 * csr.entry_count / HUB_CHUNK_EDGES + 1);
    void *arguments[] = {frontier, &csr, &level_count, &max_frontier_size, &state, &chunks, &args...};
    check_cuda(cudaLaunchCooperativeKernel(kernel, block_count, TRAVERSE_THREADS, arguments));
    download_memory(frontier, &state->result, sizeof *frontier);
    RELEASE(state, chunks);
}

#define TRAVERSE(visit, frontier, csr, level_count, max_frontier_size, ...)                                  \
    launch_traverse<visit>(frontier, csr, level_count, max_frontier_size, __VA_ARGS__)

#endif
