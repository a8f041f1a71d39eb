/*
 * Lock-free union-find. Parents are smaller than their children, so each root is its set's smallest member.
 *
 * Threads that join a path at once can make a tree as deep as the path is long, and one thread would take
 * seconds to reach its root. So unite_sets() stops after max_hops, and the same pairs are then united again
 * on the compressed forest:
 *
 *   do LAUNCH_IN_ORDER(a step that calls unite_sets) while (!compress_and_check_forest(&forest));
 */
#ifndef GPUGRAPH_UNION_FIND_H
#define GPUGRAPH_UNION_FIND_H

#include "backend/bits.h"
#include "backend/device.h"
#include "runtime/memory.h"

typedef struct Forest {
    size_t node_count;
    uint32_t *parents;
    uint32_t *hop_limit_reached; /* one flag, in the same block after the parents */
    size_t max_hops;             /* for one call of unite_sets() */
} Forest;

/* The parents are not set: fill_identity() makes every node a set of its own. */
Forest allocate_forest(size_t node_count);

/* Points every node directly at its root. */
void compress_forest(Forest forest);

/* Compresses the forest, and returns whether every unite_sets() since the previous call completed. */
bool compress_and_check_forest(Forest *forest);

/* Returns each node's component in the graph of `pairs`. Components are numbered densely from 0. */
uint32_t *label_connected_components(const Pair *pairs, size_t pair_count, uint32_t node_count);

/*
 * Rem's algorithm (see Patwary, Blair and Manne, 2010), which needs no root found first. Of two nodes, the
 * one with the larger parent takes the other's, and its old parent is then united with its new one. So when
 * every thread is done, all the parents that a node has had are in one set, and reading a stale one does no
 * harm.
 */
DEVICE_INLINE void unite_sets(Forest forest, uint32_t a, uint32_t b)
{
    for (size_t hop_count = 0; hop_count < forest.max_hops; hop_count++) {
        uint32_t parent_a = load_relaxed(&forest.parents[a]), parent_b = load_relaxed(&forest.parents[b]);
        if (parent_a == parent_b)
            return;
        uint32_t child = parent_a > parent_b ? a : b;
        b = MIN(parent_a, parent_b);
        a = MAX(parent_a, parent_b);
        /* Only a root needs an atomic. On a GPU it also bypasses stale cache lines, so is faster. */
        if (a == child || BACKEND_MEMORY_SPACE == MEMORY_GPU)
            a = atomic_min(&forest.parents[child], b);
        else
            store_relaxed(&forest.parents[child], b);
        if (a == child || a == b)
            return;
    }
    store_relaxed(forest.hop_limit_reached, 1U);
}

#endif
