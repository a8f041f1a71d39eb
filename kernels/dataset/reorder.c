#include "dataset/reorder.h"

#include "backend/bits.h"
#include "backend/device.h"
#include "backend/sort.h"
#include "common/schema.h"
#include "common/size_limits.h"
#include "dataset/dataset.h"
#include "dataset/graph.h"
#include "primitives/arrays.h"
#include "primitives/frontier.h"
#include "primitives/frontier_state.h"
#include "runtime/memory.h"
#include "runtime/tuning.h"

static constexpr uint32_t SEED_INTERVAL = 256;
static constexpr size_t SAMPLE_COUNT = 64;

DEVICE_INLINE uint64_t is_long_edge(size_t sample, Edges edges, size_t max_id_distance)
{
    size_t e = sample * edges.count / SAMPLE_COUNT;
    return MAX(edges.sources[e], edges.targets[e]) - MIN(edges.sources[e], edges.targets[e]) >
           max_id_distance;
}

bool should_reorder_nodes(Edges edges)
{
    size_t cached_node_count = select_threshold(1 << 17, 16);
    return !edges.key_ranks && edges.count > cached_node_count &&
           REDUCE_SUM(is_long_edge, SAMPLE_COUNT, edges, cached_node_count) > SAMPLE_COUNT / 4;
}

DEVICE_INLINE bool init_seed(size_t node, uint32_t *seed, uint32_t *sort_keys)
{
    *seed = (uint32_t)node;
    sort_keys[node] = node % SEED_INTERVAL == 0 ? (uint32_t)node : NO_NODE;
    return node % SEED_INTERVAL == 0;
}

DEVICE_INLINE uint32_t assign_sort_key(EdgeVisit visit, uint32_t *sort_keys)
{
    return claim_depth(sort_keys, visit.to, load_relaxed(&sort_keys[visit.from]) + 1) ? visit.to : NO_NODE;
}

/* The nodes, sorted by their seed's id plus their depth. Overlapping segments only interleave. */
static uint32_t *order_along_paths(Csr csr)
{
    uint32_t *sort_keys = NEW(uint32_t, csr.row_count);
    Frontier frontier = create_frontier(csr.row_count);
    frontier.count = FILTER(init_seed, csr.row_count, frontier.nodes, sort_keys);
    TRAVERSE(assign_sort_key, &frontier, csr, 6 * SEED_INTERVAL, SIZE_MAX, sort_keys);
    release_frontier(frontier);

    uint32_t *order = create_identity(csr.row_count);
    sort_ids(&sort_keys, &order, csr.row_count, count_id_bits(csr.row_count));
    RELEASE(sort_keys);
    return order;
}

DEVICE_INLINE void permute_component(size_t node, const uint32_t *order, const uint32_t *new_ids,
                                     const uint32_t *old_components, uint32_t *new_components)
{
    new_components[node] = new_ids[old_components[order[node]]];
}

void reorder_nodes(Job *job, Csr outgoing)
{
    GraphViews *graph = get_graph_views(job);
    uint32_t node_count = outgoing.row_count;
    uint32_t *order = order_along_paths(outgoing), *new_ids = create_inverse(order, node_count);
    uint32_t *components = graph->strong_components ? NEW(uint32_t, node_count) : nullptr;
    Table *tables[TABLE_ROLE_COUNT];
    for (uint32_t t = 0; t < TABLE_ROLE_COUNT; t++)
        tables[t] =
            get_table(job, (TableRole)t)->row_count > 0 ? get_writable_table(job, (TableRole)t) : nullptr;

    if (components)
        LAUNCH(permute_component, node_count, order, new_ids, graph->strong_components, components);
    for (Table **table = tables; table < tables + TABLE_ROLE_COUNT; table++)
        for (int c = 0; *table && c < (*table)->schema.key_count; c++)
            if ((*table)->schema.key_spaces[c] == SPACE_NODES)
                relabel_ids((*table)->keys[c].ids, (*table)->row_count, new_ids);
    RELEASE(new_ids, graph->strong_components);
    drop_all_csrs(job);
    graph->strong_components = components;
    graph->key_ranks = order;
}
