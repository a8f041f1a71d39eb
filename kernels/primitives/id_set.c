#include "primitives/id_set.h"

#include "backend/counting.h"
#include "runtime/memory.h"

IdSet create_id_set(size_t id_count)
{
    IdSet set = {count_bitmap_words(id_count), NEW_ZEROED(uint32_t, count_bitmap_words(id_count)), nullptr,
                 0};
    return set;
}

DEVICE_INLINE void count_word_bits(size_t word, const uint32_t *bits, uint32_t *counts)
{
    counts[word] = count_bits(bits[word]);
}

/* Overwrites `ranks`, since a Pair and a uint64_t have the same size. */
DEVICE_INLINE void pair_word_with_rank(size_t word, const uint32_t *bits, uint64_t *ranks)
{
    ((Pair *)ranks)[word] = make_pair(bits[word], (uint32_t)ranks[word]);
}

void rank_id_set(IdSet *set)
{
    uint32_t *counts = NEW(uint32_t, set->word_count);
    uint64_t *ranks = NEW(uint64_t, set->word_count + 1);
    LAUNCH(count_word_bits, set->word_count, set->bits, counts);
    set->count = scan_counts(counts, ranks, set->word_count);
    LAUNCH(pair_word_with_rank, set->word_count, set->bits, ranks);
    set->ranked = (Pair *)ranks;
    RELEASE(counts);
}

DEVICE_INLINE void list_word_members(size_t word, const Pair *ranked, uint32_t *members)
{
    uint32_t rank = ranked[word].second;
    for (uint32_t bits = ranked[word].first; bits; bits &= bits - 1)
        members[rank++] = (uint32_t)word * 32 + find_lowest_bit(bits);
}

uint32_t *list_id_set_members(IdSet set)
{
    uint32_t *members = NEW(uint32_t, set.count);
    LAUNCH(list_word_members, set.word_count, set.ranked, members);
    return members;
}

void release_id_set(IdSet set)
{
    RELEASE(set.bits, set.ranked);
}
