#include "graph/components.h"

#include "backend/counting.h"
#include "backend/device.h"
#include "common/result_format.h"
#include "common/schema.h"
#include "dataset/result.h"
#include "runtime/memory.h"

DEVICE_INLINE void update_min_member(size_t node, const uint32_t *representatives, uint32_t *min_members)
{
    uint32_t representative = representatives[node];
    if (node < representative && node < load_relaxed(&min_members[representative]))
        atomic_min(&min_members[representative], (uint32_t)node);
}

DEVICE_INLINE void relabel_node(size_t node, uint32_t *representatives, const uint32_t *min_members)
{
    representatives[node] = MIN(representatives[node], min_members[representatives[node]]);
}

void relabel_by_min_node(uint32_t *representatives, uint32_t node_count)
{
    uint32_t *min_members = NEW_FILLED(uint32_t, node_count, 0xFF);
    LAUNCH(update_min_member, node_count, representatives, min_members);
    LAUNCH(relabel_node, node_count, representatives, min_members);
    RELEASE(min_members);
}

DEVICE_INLINE void copy_component_size(size_t node, const uint32_t *representatives, uint32_t *sizes)
{
    if (representatives[node] != node)
        sizes[node] = sizes[representatives[node]];
}

void add_component_columns(Job *job, uint32_t *components, uint32_t *sizes)
{
    uint32_t node_count = get_id_count(job, SPACE_NODES);
    fill_memory(sizes, 0, node_count * sizeof *sizes);
    count_occurrences(components, node_count, sizes);
    LAUNCH(copy_component_size, node_count, components, sizes);
    job->result.row_count = node_count;
    add_result_column(&job->result, ENCODING_ROW_INDEX, nullptr);
    add_result_column(&job->result, ENCODING_UINT32, components);
    add_result_column(&job->result, ENCODING_UINT32, sizes);
}

DEVICE_INLINE bool is_crossing_edge(size_t e, Pair *crossing, Edges edges, const uint32_t *components)
{
    *crossing = make_pair(components[edges.sources[e]], components[edges.targets[e]]);
    return crossing->first != crossing->second;
}

DEVICE_INLINE void split_pair(size_t i, const Pair *pairs, uint32_t *sources, uint32_t *targets)
{
    sources[i] = pairs[i].first;
    targets[i] = pairs[i].second;
}

EdgeArrays split_pairs(const Pair *pairs, size_t count)
{
    EdgeArrays arrays = {count, NEW(uint32_t, count), NEW(uint32_t, count)};
    LAUNCH(split_pair, count, pairs, arrays.sources, arrays.targets);
    return arrays;
}

EdgeArrays list_crossing_edges(Edges edges, const uint32_t *components)
{
    Pair *pairs = NEW(Pair, edges.count);
    EdgeArrays crossings =
        split_pairs(pairs, FILTER(is_crossing_edge, edges.count, pairs, edges, components));
    RELEASE(pairs);
    return crossings;
}
