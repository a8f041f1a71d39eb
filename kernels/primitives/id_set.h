/* A set of ids as a bitmap with rank queries, for dense renumbering that preserves order. */
#ifndef GPUGRAPH_ID_SET_H
#define GPUGRAPH_ID_SET_H

#include "backend/bits.h"
#include "backend/device.h"

typedef struct IdSet {
    size_t word_count;
    uint32_t *bits;
    Pair *ranked; /* each word of `bits`, paired with the number of members before it */
    size_t count;
} IdSet;

/* Returns an empty set for ids below `id_count`. Add members with mark_ids(), then call rank_id_set(). */
IdSet create_id_set(size_t id_count);
void rank_id_set(IdSet *set);
uint32_t *list_id_set_members(IdSet set);
void release_id_set(IdSet set);

DEVICE_INLINE uint32_t get_id_rank(IdSet set, uint32_t id)
{
    Pair word = set.ranked[id / 32];
    return word.second + count_bits(word.first & ((1U << (id % 32)) - 1));
}

#endif
