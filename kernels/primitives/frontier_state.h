/* The state of a level-by-level search, which both back ends advance. */
#ifndef GPUGRAPH_FRONTIER_STATE_H
#define GPUGRAPH_FRONTIER_STATE_H

#include "backend/device.h"

#define NO_WORK_BUDGET INT64_MAX

typedef struct Frontier {
    uint32_t *nodes;
    uint32_t *next_nodes;
    size_t count;
    uint32_t level;
    uint64_t expanded_count; /* nodes, over all levels so far */
    int64_t work_budget;     /* node and edge visits left, for searches that can visit a node again */
} Frontier;

DEVICE_INLINE Frontier advance_frontier(Frontier frontier, size_t next_count, uint64_t visited_edge_count)
{
    Frontier next = {frontier.next_nodes,
                     frontier.nodes,
                     next_count,
                     frontier.level + 1,
                     frontier.expanded_count + frontier.count,
                     frontier.work_budget};
    if (frontier.work_budget != NO_WORK_BUDGET)
        next.work_budget -= (int64_t)(frontier.count + visited_edge_count);
    return next;
}

typedef struct EdgeVisit {
    uint32_t from;
    uint32_t to;
    uint64_t edge;
    uint32_t level; /* of `from` */
} EdgeVisit;

#endif
