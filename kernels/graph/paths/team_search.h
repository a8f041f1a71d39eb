/*
 * One weighted search by one team (search_team.h), with the near-far method of Davidson, Baxter, Garland and
 * Owens (2014). The graph is directed, and may have duplicate edges and self-loops. Weights must not be
 * negative.
 *
 * The near queue has the nodes of the current bucket, and the far queue those beyond it. A search costs what
 * it visits, and gives the distances of delta_stepping.h bit for bit.
 */
#ifndef GPUGRAPH_TEAM_SEARCH_H
#define GPUGRAPH_TEAM_SEARCH_H

#include "backend/bits.h"
#include "backend/csr_matrix.h"
#include "backend/device.h"
#include "graph/paths/delta_stepping.h"
#include "graph/paths/search_team.h"
#include "graph/starts.h"

/* A label is UNREACHED, or the bits of a distance above this flag, so one atomic minimum updates both. */
static constexpr uint64_t IS_QUEUED = 1;

static constexpr uint32_t QUEUE_COUNT = 4;
static constexpr uint64_t MIN_HUB_DEGREE = 64;
static constexpr uint32_t PREFETCH_DISTANCE = 6;

/* The queue lengths that members append to. A count above the capacity means an overflow. */
typedef struct QueueCounts {
    uint32_t next, far, reached;
} QueueCounts;

typedef struct SharedCounts {
    QueueCounts queues;
    uint32_t hub_count;
} SharedCounts;

/* What all searches of a call have in common. */
typedef struct SearchSpace {
    Csr graph;
    DistinctNodes targets; /* without bits, every node is a target */
    uint64_t max_label;
    double initial_delta;
    uint32_t queue_capacity, reached_capacity;
    uint32_t min_mean_frontier_size; /* below which a deep search is faster on the CPU */
} SearchSpace;

/* Each member has a copy. All but the last three fields are equal in all members. */
typedef struct TeamSearch {
    SearchSpace space;
    uint64_t *labels;
    uint32_t *near, *next, *far;
    uint32_t *scratch_queue; /* the hubs of a level, or the next far queue */
    uint32_t *reached;
    SharedCounts *shared;
    uint32_t near_count;
    QueueCounts counts; /* as of the last level */
    uint64_t bucket_bound;

    uint64_t visit_count, requeued_count; /* in the current bucket */
    uint32_t unsettled_index;             /* of this member's first target that may still change */
} TeamSearch;

typedef enum TeamStatus {
    TEAM_FINISHED,
    TEAM_NEEDS_DEVICE, /* a queue or the work budget is exhausted */
    TEAM_NEEDS_CPU     /* the search is deep, with small frontiers */
} TeamStatus;

HOST_DEVICE uint64_t encode_queued_label(double distance)
{
    return double_to_bits(distance) << 1 | IS_QUEUED;
}

DEVICE_INLINE double decode_label(uint64_t label)
{
    return bits_to_double(label >> 1);
}

DEVICE_INLINE void append_next_if(TeamSearch *search, bool condition, uint32_t node)
{
    team_append_if(condition, node, search->next, &search->shared->queues.next, search->space.queue_capacity);
}

/* The next queue becomes the near one. Returns false after an overflow. */
DEVICE_INLINE bool advance_level(TeamSearch *search)
{
    sync_team();
    search->counts = search->shared->queues;
    sync_team();
    if (get_team_member() == 0)
        search->shared->queues.next = search->shared->hub_count = 0;
    sync_team();
    SWAP(search->near, search->next);
    search->near_count = search->counts.next;
    return MAX(search->counts.next, search->counts.far) <= search->space.queue_capacity;
}

DEVICE_INLINE void prefetch_entries(Csr csr, uint32_t node)
{
    prefetch(&csr.targets[csr.offsets[node]]);
    prefetch(&csr.values[csr.offsets[node]]);
    prefetch(&csr.values[csr.offsets[node + 1]] - 1);
}

/* For a single thread, in stages, since each address depends on the previous load. */
DEVICE_INLINE void prefetch_near_nodes(const TeamSearch *search, Csr csr, uint32_t i)
{
    if (TEAM_SIZE > 1 || search->near_count == 1)
        return;
    uint32_t last = search->near_count - 1;
    for (uint32_t k = 0; i == 0 && k < MIN(2 * PREFETCH_DISTANCE, last); k++)
        prefetch_entries(csr, search->near[k]);
    prefetch(&csr.offsets[search->near[MIN(i + 3 * PREFETCH_DISTANCE, last)]]);
    prefetch_entries(csr, search->near[MIN(i + 2 * PREFETCH_DISTANCE, last)]);
    uint32_t node = search->near[MIN(i + PREFETCH_DISTANCE, last)];
    uint64_t begin = csr.offsets[node], end = csr.offsets[node + 1];
    for (uint32_t k = 0; k < 4 && begin < end; k++)
        prefetch(&search->labels[csr.targets[MIN(begin + k, end - 1)]]);
}

/*
 * For each node of the near queue, calls `double dequeue(search, node)`, which returns its distance, and then
 * `visit(search, csr, node, distance, entry, args...)` for each of its entries. Hubs wait until the whole
 * team can divide their entries. Evaluates to advance_level().
 */
#define EXPAND_LEVEL(dequeue, visit, search, csr, ...)                                                       \
    ({                                                                                                       \
        FOR_EACH_IN_TEAM (i_, (search)->near_count) {                                                        \
            prefetch_near_nodes(search, csr, i_);                                                            \
            const uint32_t node_ = (search)->near[i_];                                                       \
            const uint64_t begin_ = (csr).offsets[node_], end_ = (csr).offsets[node_ + 1];                   \
            const double distance_ = dequeue(search, node_);                                                 \
            (search)->visit_count += 1 + end_ - begin_;                                                      \
            if (end_ - begin_ >= MIN_HUB_DEGREE)                                                             \
                (search)->scratch_queue[team_add(&(search)->shared->hub_count, 1U)] = node_;                 \
            else                                                                                             \
                for (uint64_t entry_ = begin_; entry_ < end_; entry_++)                                      \
                    visit(search, csr, node_, distance_, entry_ __VA_OPT__(, ) __VA_ARGS__);                 \
        }                                                                                                    \
        sync_team();                                                                                         \
        for (uint32_t hub_ = 0; hub_ < (search)->shared->hub_count; hub_++) {                                \
            const uint32_t node_ = (search)->scratch_queue[hub_];                                            \
            const uint32_t rotated_member_ = (get_team_member() + hub_ * MIN_HUB_DEGREE) % TEAM_SIZE;        \
            const uint64_t end_ = (csr).offsets[node_ + 1];                                                  \
            for (uint64_t entry_ = (csr).offsets[node_] + rotated_member_; entry_ < end_;                    \
                 entry_ += TEAM_SIZE)                                                                        \
                visit(search, csr, node_, get_team_distance(search, node_),                                  \
                      entry_ __VA_OPT__(, ) __VA_ARGS__);                                                    \
        }                                                                                                    \
        advance_level(search);                                                                               \
    })

DEVICE_INLINE double get_team_distance(const TeamSearch *search, uint32_t node)
{
    return decode_label(team_load(&search->labels[node]));
}

DEVICE_INLINE double clear_queued_flag(TeamSearch *search, uint32_t node)
{
    return decode_label(team_and(&search->labels[node], ~IS_QUEUED));
}

/* A node that moves from the far queue to the next one leaves a stale item, which split_queues() drops. */
DEVICE_INLINE void relax_entry(TeamSearch *search, Csr csr, uint32_t, double distance, uint64_t entry)
{
    uint32_t node = csr.targets[entry];
    uint64_t label = encode_queued_label(distance + csr.values[entry]);
    label = label <= search->space.max_label ? label : UNREACHED;
    uint64_t previous = team_min(&search->labels[node], label);
    bool is_improved = label < previous, is_near = label <= search->bucket_bound;
    bool is_first_visit = is_improved & (previous == UNREACHED);
    bool is_requeued = is_improved & !(previous & IS_QUEUED);
    QueueCounts *counts = &search->shared->queues;
    append_next_if(search, is_near & (is_requeued | (previous > search->bucket_bound)), node);
    team_append_if((!is_near) & (is_first_visit | is_requeued), node, search->far, &counts->far,
                   search->space.queue_capacity);
    team_append_if(is_first_visit, node, search->reached, &counts->reached, search->space.reached_capacity);
    search->requeued_count += is_requeued;
}

/* Redistributes the queued nodes for a bucket that ends at `bound`, and returns their smallest label. */
DEVICE_INLINE uint64_t split_queues(TeamSearch *search, uint64_t bound)
{
    if (get_team_member() == 0)
        search->shared->queues.far = 0;
    sync_team();
    uint64_t min_label = UNREACHED;
    FOR_EACH_IN_TEAM (i, search->counts.far + search->near_count) {
        bool was_far = i < search->counts.far;
        uint32_t node = was_far ? search->far[i] : search->near[i - search->counts.far];
        uint64_t label = team_load(&search->labels[node]);
        bool is_current = !was_far | (label > search->bucket_bound);
        min_label = MIN(min_label, is_current ? label : UNREACHED);
        append_next_if(search, is_current & (label <= bound), node);
        team_append_if(is_current & (label > bound), node, search->scratch_queue, &search->shared->queues.far,
                       search->space.queue_capacity);
    }
    SWAP(search->far, search->scratch_queue);
    search->bucket_bound = bound;
    return min_over_members(min_label);
}

/* True once no queued node, the nearest of which has `min_label`, can lie on a shortest path to a target. */
DEVICE_INLINE bool are_targets_settled(TeamSearch *search, uint64_t min_label)
{
    DistinctNodes targets = search->space.targets;
    if (!targets.bits)
        return false;
    while (search->unsettled_index < targets.count &&
           (team_load(&search->labels[targets.nodes[search->unsettled_index]]) | IS_QUEUED) < min_label)
        search->unsettled_index += TEAM_SIZE;
    return sum_over_members(search->unsettled_index < targets.count) == 0;
}

/* A wider bucket has fewer levels and fewer passes over the far queue, but expands more nodes repeatedly. */
DEVICE_INLINE double adapt_delta(const TeamSearch *search, double delta, uint64_t expanded_count)
{
    uint64_t requeued_count = sum_over_members(search->requeued_count);
    bool is_small =
        search->near_count == 0 && expanded_count < 2 * (uint64_t)search->counts.far + 64 + TEAM_SIZE;
    return 4 * requeued_count > expanded_count                 ? 0.5 * delta
           : is_small && 16 * requeued_count <= expanded_count ? 1.5 * delta
                                                               : delta;
}

DEVICE_INLINE void enqueue_start(TeamSearch *search, uint32_t start)
{
    if (get_team_member() == 0) {
        SharedCounts counts = {{1, 0, 1}, 0};
        *search->shared = counts;
        search->labels[start] = encode_queued_label(0);
        search->next[0] = search->reached[0] = start;
    }
    search->bucket_bound = encode_queued_label(search->space.initial_delta);
    search->unsettled_index = get_team_member();
    advance_level(search);
}

/* Every label must be UNREACHED. Afterwards those up to the farthest target's are final. */
DEVICE_INLINE TeamStatus find_team_distances(TeamSearch *search, uint32_t start)
{
    const uint32_t max_bucket_levels = 32, min_deep_levels = 4096;
    const Csr graph = search->space.graph;
    int64_t work_budget = (int64_t)(MAX_MEAN_VISITS * (graph.row_count + graph.entry_count));
    uint64_t min_label = 0, level_count = 0, total_expanded_count = 0;
    double delta = search->space.initial_delta;
    enqueue_start(search, start);
    for (;;) {
        /* A long bucket is interrupted, because delta may be far too large for this part of the graph. */
        uint64_t expanded_count = 0, last_level = level_count + max_bucket_levels;
        search->visit_count = search->requeued_count = 0;
        for (; search->near_count > 0 && (level_count < last_level || expanded_count < search->counts.far);
             level_count++) {
            expanded_count += search->near_count;
            bool is_expanded = EXPAND_LEVEL(clear_queued_flag, relax_entry, search, graph);
            if (!is_expanded)
                return TEAM_NEEDS_DEVICE;
        }
        work_budget -= (int64_t)(sum_over_members(search->visit_count) + search->counts.far / 4);
        total_expanded_count += expanded_count;

        delta = adapt_delta(search, delta, expanded_count);
        uint64_t lower_bound = search->near_count > 0 ? min_label : MAX(min_label, search->bucket_bound);
        min_label = split_queues(search, encode_queued_label(decode_label(lower_bound) + delta));
        bool has_capacity = advance_level(search);
        if (min_label == UNREACHED || are_targets_settled(search, min_label))
            return TEAM_FINISHED;
        if (!has_capacity || work_budget < 0)
            return TEAM_NEEDS_DEVICE;
        if (TEAM_SIZE > 1 && level_count > min_deep_levels &&
            total_expanded_count < search->space.min_mean_frontier_size * level_count)
            return TEAM_NEEDS_CPU;
    }
}

typedef struct NodeList {
    const uint32_t *nodes; /* nullptr for all nodes */
    uint32_t count;
} NodeList;

DEVICE_INLINE uint32_t get_list_node(NodeList list, uint32_t i)
{
    return list.nodes ? list.nodes[i] : i;
}

/* Includes every node with a label. Scanning all nodes is cheap once the search has reached many. */
DEVICE_INLINE NodeList list_reached_nodes(const TeamSearch *search)
{
    NodeList reached = {search->reached, search->counts.reached},
             all_nodes = {nullptr, search->space.graph.row_count};
    return reached.count <= search->space.reached_capacity ? reached : all_nodes;
}

/* The shorter of the two lists that include every reached target. */
DEVICE_INLINE NodeList list_candidates(const TeamSearch *search)
{
    NodeList reached = list_reached_nodes(search),
             targets = {search->space.targets.nodes, search->space.targets.count};
    return targets.nodes && targets.count <= reached.count ? targets : reached;
}

DEVICE_INLINE bool is_reached_target(const TeamSearch *search, uint32_t node)
{
    const uint32_t *target_bits = search->space.targets.bits;
    return team_load(&search->labels[node]) != UNREACHED && (!target_bits || is_bit_set(target_bits, node));
}

#endif
