/* List ranking: the position of each item of a linked list. */
#ifndef GPUGRAPH_LIST_RANKING_H
#define GPUGRAPH_LIST_RANKING_H

#include "backend/bits.h"

/*
 * On entry, links[i].first is the successor of item i, and the items form one cycle. On return, it is the
 * item's distance from `head`. links[i].second is scratch.
 */
void rank_circular_list(Pair *links, uint32_t item_count, uint32_t head);

/*
 * Each link is a successor, or NO_NODE, and a value, and the links have no cycle. Adds to each value all
 * those on its path, by pointer jumping. May replace the block `*links`.
 */
void sum_along_paths(Pair **links, size_t item_count);

#endif
