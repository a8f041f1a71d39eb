#include "backend/bits.h"
#include "backend/device.h"
#include "common/size_limits.h"
#include "dataset/neighborhood.h"
#include "primitives/csr.h"
#include "primitives/node_heap.h"
#include "primitives/node_set.h"
#include "runtime/memory.h"

static constexpr size_t INITIAL_EDGE_CAPACITY = 256;

/* False if the entries of `node` exceed the remaining visits. Otherwise there is room to follow them all. */
static bool begin_expansion(Neighborhood *found, Csr csr, uint32_t node)
{
    size_t degree = get_degree(csr, node);
    if (degree > found->remaining_visit_count)
        return false;
    found->remaining_visit_count -= degree;
    if (found->edge_count + degree > found->edge_capacity) {
        found->edge_capacity = 4 * (found->edge_count + degree);
        found->edges = resize_block(MEMORY_HOST, found->edges, found->edge_capacity, sizeof(FollowedEdge));
    }
    return true;
}

static bool explore_levels(Neighborhood *found, Csr csr, const NodeSet *starts, uint32_t max_depth)
{
    NodeSet *nodes = &found->nodes;
    for (size_t i = 0; i < starts->count; i++)
        insert_node(nodes, starts->nodes[i]);
    for (uint32_t depth = 0, index = 0; depth < max_depth && index < nodes->count; depth++) {
        size_t level_end = nodes->count, level_degree = 0;
        for (size_t i = index; i < level_end; i++)
            level_degree += get_degree(csr, nodes->nodes[i]);
        if (level_degree > found->remaining_visit_count)
            return false;
        for (; index < level_end; index++) {
            uint32_t node = nodes->nodes[index];
            begin_expansion(found, csr, node);
            for (uint64_t entry = csr.offsets[node]; entry < csr.offsets[node + 1]; entry++)
                found->edges[found->edge_count++] =
                    (FollowedEdge){index, insert_node(nodes, csr.targets[entry]), entry};
        }
    }
    return true;
}

/* The state of Dijkstra's algorithm, indexed like the neighborhood's nodes. */
typedef struct LocalSearch {
    NodeHeap heap;
    uint64_t *distances;
    size_t capacity;
} LocalSearch;

static void reset_labels(LocalSearch *search, size_t first, size_t end)
{
    fill_memory(search->distances + first, 0xFF, (end - first) * sizeof(uint64_t));
    fill_memory(search->heap.indexes + first, 0xFF, (end - first) * sizeof(uint32_t));
}

static void grow_search(LocalSearch *search, size_t capacity)
{
    search->distances = resize_block(MEMORY_HOST, search->distances, capacity, sizeof(uint64_t));
    search->heap.entries = resize_block(MEMORY_HOST, search->heap.entries, capacity, sizeof(HeapEntry));
    search->heap.indexes = resize_block(MEMORY_HOST, search->heap.indexes, capacity, sizeof(uint32_t));
    reset_labels(search, search->capacity, capacity);
    search->capacity = capacity;
}

/* Returns the node's index, or NO_NODE if it is known to be nearer than `distance`. */
static inline uint32_t relax_node(LocalSearch *search, Neighborhood *found, uint32_t node, uint64_t distance)
{
    uint32_t index = insert_node(&found->nodes, node);
    if (index >= search->capacity)
        grow_search(search, get_node_set_capacity(&found->nodes));
    if (distance < search->distances[index]) {
        search->distances[index] = distance;
        insert_or_decrease_key(&search->heap, index, bits_to_double(distance));
        return index;
    }
    return distance == search->distances[index] ? index : NO_NODE;
}

/* Continues through the nodes that are as near as the last target, since they can decide a tie. */
static bool explore_distances(Neighborhood *found, LocalSearch *search, Csr csr, const uint32_t *starts,
                              size_t start_count, const NodeSet *targets, double max_distance)
{
    search->heap.count = 0;
    reset_labels(search, 0, found->nodes.count);
    for (size_t i = 0; i < start_count; i++)
        relax_node(search, found, starts[i], 0);
    for (size_t settled_target_count = 0; search->heap.count > 0;) {
        uint32_t index = extract_heap_min(&search->heap), node = found->nodes.nodes[index];
        double distance = bits_to_double(search->distances[index]);
        if (distance > max_distance)
            break;
        if (targets && *find_slot(targets, node) != NO_NODE && ++settled_target_count == targets->count)
            max_distance = distance;
        if (!begin_expansion(found, csr, node))
            return false;
        for (uint64_t entry = csr.offsets[node]; entry < csr.offsets[node + 1]; entry++) {
            double next_distance = distance + csr.values[entry];
            uint32_t next_index =
                next_distance <= max_distance
                    ? relax_node(search, found, csr.targets[entry], double_to_bits(next_distance))
                    : NO_NODE;
            found->edges[found->edge_count] = (FollowedEdge){index, next_index, entry};
            found->edge_count += next_index != NO_NODE;
        }
    }
    return true;
}

bool explore_neighborhood(Neighborhood *found, Csr csr, const NodeSet *starts, const NodeSet *targets,
                          SearchOptions options, size_t max_visit_count)
{
    *found = (Neighborhood){.nodes = create_node_set(),
                            .edges = NEW(FollowedEdge, INITIAL_EDGE_CAPACITY),
                            .edge_capacity = INITIAL_EDGE_CAPACITY,
                            .remaining_visit_count = max_visit_count};
    if (targets && targets->count == 0)
        return true;
    if (!targets && isinf(options.max_distance))
        return explore_levels(found, csr, starts, (uint32_t)options.max_depth);

    LocalSearch search = {};
    grow_search(&search, get_node_set_capacity(&found->nodes));
    size_t batch_size = options.nearest ? starts->count : 1;
    bool is_small = true;
    for (size_t first = 0; first < starts->count && is_small; first += batch_size) {
        /* Each search resets every label, which costs a visit for each cache line. */
        found->remaining_visit_count -= MIN(found->remaining_visit_count, found->nodes.count / 16);
        is_small =
            found->remaining_visit_count > 0 && explore_distances(found, &search, csr, starts->nodes + first,
                                                                  batch_size, targets, options.max_distance);
    }
    RELEASE(search.distances, search.heap.entries, search.heap.indexes);
    return is_small;
}

void release_neighborhood(Neighborhood found)
{
    release_node_set(found.nodes);
    RELEASE(found.edges);
}
