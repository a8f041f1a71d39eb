/*
 * Level-by-level search.
 *
 *   TRAVERSE(visit, &frontier, csr, level_count, max_frontier_size, args...)
 *
 * calls `uint32_t visit(EdgeVisit, args...)` for every edge that leaves the frontier. The nodes that it
 * returns, other than NO_NODE, are the next frontier; it must return a node at most once per level. The
 * search stops after `level_count` levels, or when the frontier is empty, has more than `max_frontier_size`
 * nodes, or has a negative work budget.
 */
#ifndef GPUGRAPH_FRONTIER_H
#define GPUGRAPH_FRONTIER_H

#include "backend/csr_matrix.h"
#include "backend/device.h"
#include "common/size_limits.h"
#include "primitives/frontier_state.h"
#include "runtime/memory.h"

#ifdef __CUDACC__
#include "primitives/traverse_cuda.cuh"
#else
#include "primitives/traverse_cpu.h"
#endif

/* Sets the depth if it is NO_NODE, and returns true in the one thread that did so. */
DEVICE_INLINE bool claim_depth(uint32_t *depths, uint32_t node, uint32_t depth)
{
    return load_relaxed(&depths[node]) == NO_NODE &&
           atomic_compare_swap(&depths[node], NO_NODE, depth) == NO_NODE;
}

/* For searches that revisit nodes: returns the edge's target, or NO_NODE if this level already queued it. */
DEVICE_INLINE uint32_t enqueue_target_once(uint32_t *queued_levels, EdgeVisit edge_visit)
{
    return atomic_swap(&queued_levels[edge_visit.to], edge_visit.level + 1) != edge_visit.level + 1
               ? edge_visit.to
               : NO_NODE;
}

/* The fixed cost of one level, in edge visits. */
#define LEVEL_COST (BACKEND_MEMORY_SPACE == MEMORY_GPU ? (size_t)1 << 17 : (size_t)1 << 8)

Frontier create_frontier(uint32_t node_count);
void release_frontier(Frontier frontier);

/*
 * Returns the number of levels to run next, up to `last_level`. A deep search with small frontiers falls back
 * to the CPU. With `can_restart` the result is 0 instead, and the caller restarts after reorder_nodes().
 */
uint32_t choose_level_count(const Frontier *frontier, Csr csr, uint32_t last_level, bool can_restart);

/* Returns false if the search stopped early, for a restart or because its work budget is negative. */
#define TRAVERSE_UNTIL(last_level, can_restart, visit, frontier, csr, ...)                                   \
    ({                                                                                                       \
        for (uint32_t level_count_;                                                                          \
             (level_count_ = choose_level_count(frontier, csr, last_level, can_restart)) > 0;)               \
            TRAVERSE(visit, frontier, csr, level_count_, SIZE_MAX, __VA_ARGS__);                             \
        (frontier)->count == 0 || (frontier)->level == (last_level);                                         \
    })

#define TRAVERSE_ALL(...) TRAVERSE_UNTIL(UINT32_MAX, __VA_ARGS__)

#endif
