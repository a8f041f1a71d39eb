/* The aggregation phase of Leiden. */
#ifndef GPUGRAPH_COMMUNITIES_AGGREGATE_H
#define GPUGRAPH_COMMUNITIES_AGGREGATE_H

#include "graph/communities/level.h"

/*
 * Returns the level with one node for each subcommunity, in the order of their labels, and replaces each
 * label of `subcommunities` by that node. A subcommunity must contain the node whose id is its label, and lie
 * inside one community. `*communities` is replaced by the same partition of the new level.
 */
Level aggregate_level(Level level, Partition subcommunities, Partition *communities);

#endif
