#include "primitives/union_find.h"

#include "primitives/arrays.h"
#include "primitives/id_set.h"
#include "runtime/tuning.h"

static constexpr size_t INITIAL_MAX_HOPS = 512;
static constexpr uint32_t CACHED_HOP_COUNT = 3;

Forest allocate_forest(size_t node_count)
{
    uint32_t *parents = NEW(uint32_t, node_count + 1);
    Forest forest = {node_count, parents, parents + node_count, select_threshold(INITIAL_MAX_HOPS, 2)};
    fill_memory(forest.hop_limit_reached, 0, sizeof *forest.hop_limit_reached);
    return forest;
}

/*
 * Steps start in order, so a parent is usually compressed already. On a long path, coherent loads let
 * threads do pointer jumping; near the root, which all of them read, a cached load is much faster.
 */
DEVICE_INLINE void compress_path(size_t node, uint32_t *parents)
{
    uint32_t root = load_relaxed(&parents[node]);
    for (uint32_t hop_count = 0; root != node; hop_count++) {
        uint32_t parent =
            hop_count < CACHED_HOP_COUNT ? load_relaxed(&parents[root]) : load_coherent(&parents[root]);
        if (parent == root)
            return;
        root = parent;
        store_relaxed(&parents[node], root);
    }
}

void compress_forest(Forest forest)
{
    LAUNCH_IN_ORDER(compress_path, forest.node_count, forest.parents);
}

/* Doubling max_hops bounds the number of iterations, since no path is longer than node_count. */
bool compress_and_check_forest(Forest *forest)
{
    uint32_t hop_limit_reached;
    compress_forest(*forest);
    download_memory(&hop_limit_reached, forest->hop_limit_reached, sizeof hop_limit_reached);
    if (hop_limit_reached)
        fill_memory(forest->hop_limit_reached, 0, sizeof hop_limit_reached);
    forest->max_hops *= 2;
    return !hop_limit_reached;
}

DEVICE_INLINE void unite_pair(size_t i, const Pair *pairs, size_t pair_count, Forest forest)
{
    if (BACKEND_MEMORY_SPACE == MEMORY_HOST && i + 16 < pair_count) {
        prefetch(&forest.parents[pairs[i + 16].first]);
        prefetch(&forest.parents[pairs[i + 16].second]);
    }
    unite_sets(forest, pairs[i].first, pairs[i].second);
}

DEVICE_INLINE void mark_roots(size_t word, Forest forest, uint32_t *root_bitmap)
{
    uint32_t bits = 0;
    for (size_t node = word * 32; node < MIN(word * 32 + 32, forest.node_count); node++)
        bits |= (uint32_t)(forest.parents[node] == node) << (node % 32);
    root_bitmap[word] = bits;
}

DEVICE_INLINE void replace_root_by_rank(size_t node, uint32_t *parents, IdSet roots)
{
    parents[node] = get_id_rank(roots, parents[node]);
}

uint32_t *label_connected_components(const Pair *pairs, size_t pair_count, uint32_t node_count)
{
    Forest forest = allocate_forest(node_count);
    fill_identity(forest.parents, node_count);
    do
        LAUNCH_IN_ORDER(unite_pair, pair_count, pairs, pair_count, forest);
    while (!compress_and_check_forest(&forest));
    IdSet roots = create_id_set(node_count);
    LAUNCH(mark_roots, roots.word_count, forest, roots.bits);
    rank_id_set(&roots);
    LAUNCH(replace_root_by_rank, node_count, forest.parents, roots);
    release_id_set(roots);
    return forest.parents;
}
