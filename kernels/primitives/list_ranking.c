/*
 * One item of each block of indexes is a splitter. The sublists between splitters are traversed in parallel,
 * as by Helman and JaJa (1999), and the short list of the splitters is ranked by pointer jumping.
 */
#include "primitives/list_ranking.h"

#include "backend/bit_mixing.h"
#include "backend/device.h"
#include "common/size_limits.h"
#include "runtime/memory.h"

static constexpr uint32_t BLOCK_SIZE = 64;

/* A CPU thread interleaves traversals, so that their cache misses overlap. */
static constexpr uint32_t SUBLISTS_PER_STEP = BACKEND_MEMORY_SPACE == MEMORY_GPU ? 1 : 64;

typedef struct List {
    Pair *links;
    uint32_t item_count, head;
    size_t block_count;
} List;

/* The offset is a hash, since a list can visit the indexes in a regular pattern. */
DEVICE_INLINE uint32_t get_splitter(List list, uint32_t block)
{
    uint32_t item = block * BLOCK_SIZE + (mix_id_bits(block) >> 16) % BLOCK_SIZE;
    return block == list.head / BLOCK_SIZE ? list.head : MIN(item, list.item_count - 1);
}

/*
 * Replaces each link by the item's offset in its sublist, and the sublist's block. A sublist receives the
 * next sublist, or NO_NODE for the last, and its length.
 */
DEVICE_INLINE void traverse_sublists(size_t step, List list, Pair *sublists)
{
    Pair cursors[SUBLISTS_PER_STEP]; /* an item and its sublist */
    uint32_t cursor_count = 0;
    for (size_t block = step * SUBLISTS_PER_STEP;
         cursor_count < SUBLISTS_PER_STEP && block < list.block_count; block++)
        cursors[cursor_count++] = make_pair(get_splitter(list, (uint32_t)block), (uint32_t)block);
    for (uint32_t offset = 0; cursor_count > 0; offset++) {
        uint32_t active_count = MIN(cursor_count, SUBLISTS_PER_STEP);
        cursor_count = 0;
        for (uint32_t c = 0; c < active_count; c++) {
            Pair cursor = cursors[c];
            uint32_t next = list.links[cursor.first].first;
            list.links[cursor.first] = make_pair(offset, cursor.second);
            if (next == get_splitter(list, next / BLOCK_SIZE)) {
                sublists[cursor.second] =
                    make_pair(next == list.head ? NO_NODE : next / BLOCK_SIZE, offset + 1);
            } else {
                prefetch(&list.links[next]);
                cursors[cursor_count++] = make_pair(next, cursor.second);
            }
        }
    }
}

/* Returns 1 if the path continues. */
DEVICE_INLINE uint64_t jump_pointer(size_t item, const Pair *links, Pair *jumped)
{
    Pair link = links[item];
    if (link.first != NO_NODE)
        link = make_pair(links[link.first].first, link.second + links[link.first].second);
    jumped[item] = link;
    return link.first != NO_NODE;
}

void sum_along_paths(Pair **links, size_t item_count)
{
    Pair *current = *links, *jumped = NEW(Pair, item_count);
    for (bool has_successors = true; has_successors;) {
        has_successors = REDUCE_MAX(jump_pointer, item_count, current, jumped) != 0;
        SWAP(current, jumped);
    }
    *links = current;
    RELEASE(jumped);
}

/* By now, a sublist's length includes all that follow it. */
DEVICE_INLINE void add_sublist_rank(size_t item, List list, const Pair *sublists)
{
    list.links[item].first += list.item_count - sublists[list.links[item].second].second;
}

void rank_circular_list(Pair *links, uint32_t item_count, uint32_t head)
{
    List list = {links, item_count, head, ((size_t)item_count + BLOCK_SIZE - 1) / BLOCK_SIZE};
    Pair *sublists = NEW(Pair, list.block_count);
    LAUNCH_HEAVY(traverse_sublists, (list.block_count + SUBLISTS_PER_STEP - 1) / SUBLISTS_PER_STEP, list,
                 sublists);
    sum_along_paths(&sublists, list.block_count);
    LAUNCH(add_sublist_rank, item_count, list, sublists);
    RELEASE(sublists);
}
