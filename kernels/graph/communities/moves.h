/* The local moving and refinement phases of Leiden. */
#ifndef GPUGRAPH_COMMUNITIES_MOVES_H
#define GPUGRAPH_COMMUNITIES_MOVES_H

#include "graph/communities/level.h"

typedef struct LeidenContext {
    double resolution;
    uint32_t group_count;  /* more groups approach sequential moves, and cost more launches */
    double tolerance;      /* local moving ends after a sweep whose gain is below this share of gain_sum */
    double gain_sum;       /* of modularity, proposed by all sweeps so far */
    uint64_t *sweep_count; /* for progress reports; it also seeds each sweep's hashes */
} LeidenContext;

/* Moves nodes between communities to increase the modularity. Returns false if no move would increase it. */
bool move_nodes(Level level, Partition communities, LeidenContext *context);

typedef struct Refinement {
    uint32_t proposal_count; /* nodes that chose a subcommunity; a cycle of such choices merges nothing */
    uint32_t merge_count;    /* nodes that joined one */
} Refinement;

/*
 * Merges `subcommunities`, which start as singletons, into connected subsets of `communities`. Each keeps the
 * node whose id is its label.
 */
Refinement refine_communities(Level level, const uint32_t *communities, Partition subcommunities,
                              const LeidenContext *context);

#endif
