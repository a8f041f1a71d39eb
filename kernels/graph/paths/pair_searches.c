/*
 * Distances or routes between pairs of nodes. The graph is directed, and may have duplicate edges and
 * self-loops. Weights must not be negative.
 *
 * Each team runs one search at a time (team_search.h). A search that is too wide for a team gets the whole
 * device. Once the rows exceed their estimate the searches only count them, so that a result that is too
 * large is refused, and those searches are repeated with columns of the exact size.
 */
#include "graph/paths/pair_searches.h"

#include "backend/csr_matrix.h"
#include "backend/device.h"
#include "common/algorithms/search_options.h"
#include "common/direction.h"
#include "common/error_code.h"
#include "common/schema.h"
#include "common/size_limits.h"
#include "dataset/csr_properties.h"
#include "dataset/edges.h"
#include "dataset/graph.h"
#include "dataset/path_view.h"
#include "dataset/reorder.h"
#include "graph/paths/delta_stepping.h"
#include "graph/paths/pair_rows.h"
#include "graph/paths/search_team.h"
#include "graph/paths/team_routes.h"
#include "graph/paths/team_search.h"
#include "graph/starts.h"
#include "runtime/clock.h"
#include "runtime/error.h"
#include "runtime/memory.h"
#include "runtime/result_limit.h"
#include "runtime/tuning.h"

/* A search with a longer queue can keep the whole device busy. */
static constexpr size_t WIDE_QUEUE_LENGTH = 1 << 15;
/* This many teams together are as fast as one search by the whole GPU. Their queues are limited by memory. */
static constexpr uint32_t MIN_BUSY_GPU_TEAMS = 64;
static constexpr size_t MAX_GPU_QUEUE_LENGTH = 1 << 18;
/* Per team. Progress and the size of the result are checked between launches, which double while short. */
static constexpr uint32_t MIN_SEARCHES_PER_LAUNCH = 8;
static constexpr uint32_t MAX_SEARCHES_PER_LAUNCH = 512;
static constexpr double SHORT_LAUNCH_MS = 20;
/* With this many searches of the whole graph, locality saves more than renumbering costs. */
static constexpr size_t MIN_REORDERED_SEARCH_COUNT = 16;

static constexpr uint64_t MAX_GPU_TEAM_BYTES = (uint64_t)8 << 30;

/* The slices of every team. Between searches the labels, depths and parents have their initial values. */
typedef struct TeamMemory {
    uint32_t team_count;
    uint32_t queue_capacity, reached_capacity;
    uint64_t *labels;
    uint32_t *queues;
    uint32_t *depths;
    uint64_t *parents;
} TeamMemory;

typedef struct Totals {
    uint64_t row_count; /* the rows beyond `written_row_count` are those of the deferred starts */
    uint64_t written_row_count;
    uint32_t next_index; /* in the launch's starts */
    uint32_t deferred_count, wide_count, needs_cpu;
} Totals;

typedef struct PairSearches {
    SearchSpace space;
    RouteTree tree;
    PairRows rows;
    TeamMemory memory;
    Totals *totals;
    uint32_t *deferred_starts, *wide_starts;
} PairSearches;

HOST_DEVICE size_t count_queue_items(TeamMemory memory)
{
    return QUEUE_COUNT * ((size_t)memory.queue_capacity + 1) + memory.reached_capacity + 1;
}

DEVICE_INLINE TeamSearch get_team_search(uint32_t team, const PairSearches *searches, SharedCounts *shared)
{
    TeamMemory memory = searches->memory;
    size_t queue_length = (size_t)memory.queue_capacity + 1;
    TeamSearch search = {};
    search.space = searches->space;
    search.space.queue_capacity = memory.queue_capacity;
    search.space.reached_capacity = memory.reached_capacity;
    search.space.min_mean_frontier_size = MIN(4 + 2048 / memory.team_count, 64);
    search.labels = memory.labels + (size_t)team * search.space.graph.row_count;
    search.near = memory.queues + team * count_queue_items(memory);
    search.next = search.near + queue_length;
    search.far = search.next + queue_length;
    search.scratch_queue = search.far + queue_length;
    search.reached = search.scratch_queue + queue_length;
    search.shared = shared;
    return search;
}

DEVICE_INLINE RouteTree get_team_tree(uint32_t team, const PairSearches *searches)
{
    RouteTree tree = searches->tree;
    if (searches->rows.are_routes) {
        tree.depths = searches->memory.depths + (size_t)team * tree.edges.node_count;
        tree.parents = searches->memory.parents + (size_t)team * tree.edges.node_count;
    }
    return tree;
}

/* After one reservation fails, every later one does, so the written rows have no gaps. */
DEVICE_INLINE void write_or_defer_rows(const PairSearches *searches, const TeamSearch *search,
                                       const RouteTree *tree, uint32_t start)
{
    TEAM_SHARED uint64_t next_row;
    Totals *totals = searches->totals;
    uint64_t member_row_count = count_member_rows(search, tree),
             row_count = sum_over_members(member_row_count);
    uint64_t first_row = EVALUATE_ONCE(next_row = atomic_add(&totals->row_count, row_count));
    bool has_capacity = row_count == 0 || first_row + row_count <= searches->rows.capacity;
    if (has_capacity && member_row_count > 0)
        write_member_rows(&searches->rows, team_add(&next_row, member_row_count), search, tree, start);
    if (get_team_member() == 0 && has_capacity)
        atomic_add(&totals->written_row_count, row_count);
    else if (get_team_member() == 0)
        searches->deferred_starts[atomic_add(&totals->deferred_count, 1U)] = start;
}

DEVICE_INLINE void reset_search(const TeamSearch *search, const RouteTree *tree)
{
    NodeList reached = list_reached_nodes(search);
    sync_team();
    FOR_EACH_IN_TEAM (i, reached.count)
        search->labels[get_list_node(reached, i)] = UNREACHED;
    FOR_EACH_IN_TEAM (i, tree->depths ? reached.count : 0) {
        tree->depths[get_list_node(reached, i)] = NO_NODE;
        tree->parents[get_list_node(reached, i)] = NO_PARENT;
    }
}

DEVICE_INLINE void run_team(size_t team, Team, PairSearches searches, const uint32_t *starts,
                            uint32_t start_count)
{
    TEAM_SHARED SharedCounts shared;
    TeamSearch search = get_team_search(team, &searches, &shared);
    RouteTree tree = get_team_tree(team, &searches);
    Totals *totals = searches.totals;
    for (uint64_t index; (index = EVALUATE_ONCE(atomic_add(&totals->next_index, 1U))) < start_count;) {
        uint32_t start = starts[index];
        TeamStatus status = find_team_distances(&search, start);
        if (status == TEAM_FINISHED && tree.depths && !build_route_tree(&search, &tree, start))
            status = TEAM_NEEDS_DEVICE;
        if (status == TEAM_FINISHED)
            write_or_defer_rows(&searches, &search, &tree, start);
        else if (get_team_member() == 0 && status == TEAM_NEEDS_DEVICE)
            searches.wide_starts[atomic_add(&totals->wide_count, 1U)] = start;
        else if (get_team_member() == 0)
            store_relaxed(&totals->needs_cpu, 1U);
        reset_search(&search, &tree);
    }
}

DEVICE_INLINE void convert_to_label(size_t node, uint64_t *distances)
{
    distances[node] = distances[node] == UNREACHED ? UNREACHED : distances[node] << 1;
}

/* For the labels of a search by the whole device. The queues have room for every node. */
DEVICE_INLINE void finish_wide_search(size_t team, Team, PairSearches searches, const uint32_t *start)
{
    TEAM_SHARED SharedCounts shared;
    TeamSearch search = get_team_search(team, &searches, &shared);
    RouteTree tree = get_team_tree(team, &searches);
    if (get_team_member() == 0) {
        SharedCounts counts = {{0, 0, search.space.reached_capacity + 1}, 0};
        shared = counts;
    }
    advance_level(&search);
    if (tree.depths)
        build_route_tree(&search, &tree, *start);
    write_or_defer_rows(&searches, &search, &tree, *start);
}

/* Keeps what it has allocated after an error, for release_team_memory(). */
static void allocate_team_memory(void *argument)
{
    PairSearches *searches = (PairSearches *)argument;
    TeamMemory *memory = &searches->memory;
    size_t label_count = (size_t)memory->team_count * searches->space.graph.row_count;
    if (!memory->labels)
        memory->labels = NEW_FILLED(uint64_t, label_count, 0xFF);
    memory->queues = NEW(uint32_t, memory->team_count *count_queue_items(*memory));
    if (searches->rows.are_routes) {
        memory->depths = NEW_FILLED(uint32_t, label_count, 0xFF);
        memory->parents = NEW_FILLED(uint64_t, label_count, 0xFF);
    }
}

static void release_team_memory(TeamMemory memory)
{
    RELEASE(memory.labels, memory.queues, memory.depths, memory.parents);
}

static TeamMemory plan_team_memory(uint32_t node_count, uint32_t start_count, bool are_routes)
{
    bool is_on_gpu = BACKEND_MEMORY_SPACE == MEMORY_GPU;
    bool is_busy = is_on_gpu ? start_count >= MIN_BUSY_GPU_TEAMS : start_count > get_max_team_count() / 2;
    size_t max_queue_length = select_threshold(!is_busy    ? WIDE_QUEUE_LENGTH
                                               : is_on_gpu ? MAX_GPU_QUEUE_LENGTH
                                                           : node_count,
                                               64);
    TeamMemory memory = {};
    memory.queue_capacity = (uint32_t)MIN(node_count, max_queue_length);
    memory.reached_capacity = node_count / 8 + 1;
    size_t team_bytes =
        (size_t)node_count * (are_routes ? 20 : 8) + count_queue_items(memory) * sizeof(uint32_t);
    uint64_t max_bytes = is_on_gpu ? MAX_GPU_TEAM_BYTES : host_memory_limit / 4;
    memory.team_count = (uint32_t)MAX(MIN(max_bytes / team_bytes, MIN(start_count, get_max_team_count())), 1);
    return memory;
}

/* Halves the number of teams until they fit in GPU memory. */
static void create_teams(PairSearches *searches, uint32_t start_count)
{
    TeamMemory plan =
        plan_team_memory(searches->space.graph.row_count, start_count, searches->rows.are_routes);
    for (searches->memory = plan; BACKEND_MEMORY_SPACE == MEMORY_GPU && plan.team_count > 1;) {
        if (run_with_error_handler(allocate_team_memory, searches) == ERROR_NONE)
            return;
        release_team_memory(searches->memory);
        plan.team_count /= 2;
        searches->memory = plan;
    }
    allocate_team_memory(searches);
}

static void run_wide_search(PairSearches searches, const uint32_t *start, double max_distance)
{
    Csr graph = searches.space.graph;
    DistanceQuery query = {start, 1, searches.space.targets.nodes, searches.space.targets.count,
                           max_distance};
    TeamMemory memory = {1,       searches.rows.are_routes ? graph.row_count : 0,
                         0,       find_distances(graph, query, false),
                         nullptr, nullptr,
                         nullptr};
    LAUNCH(convert_to_label, graph.row_count, memory.labels);
    searches.memory = memory;
    allocate_team_memory(&searches);
    LAUNCH_SEARCH_TEAMS(finish_wide_search, 1, searches, start);
    release_team_memory(searches.memory);
}

static Totals download_totals(const PairSearches *searches)
{
    Totals totals;
    download_memory(&totals, searches->totals, sizeof totals);
    check_result_rows(totals.row_count, get_pair_row_bytes(searches->rows.are_routes));
    if (totals.needs_cpu)
        request_cpu_fallback("CPU fallback: a search is deep, and its frontiers are small");
    return totals;
}

/* The rows follow the first `written_row_count`. */
static Totals search_from_each(Job *job, PairSearches searches, const uint32_t *starts, uint32_t start_count,
                               uint64_t written_row_count)
{
    Totals totals = {written_row_count, written_row_count, 0, 0, 0, 0};
    uint32_t team_count = searches.memory.team_count;
    uint32_t launch_size = team_count * (uint32_t)select_threshold(MIN_SEARCHES_PER_LAUNCH, 1);
    for (uint32_t first = 0, count; first < start_count; first += count) {
        double start_ms = get_time_ms();
        count = MIN(launch_size, start_count - first);
        totals.next_index = totals.wide_count = 0;
        copy_memory(searches.totals, &totals, sizeof totals);
        LAUNCH_SEARCH_TEAMS(run_team, MIN(team_count, count), searches, starts + first, count);
        totals = download_totals(&searches);
        *job->iteration_count += count - totals.wide_count;
        for (uint32_t i = 0; i < totals.wide_count; i++, ++*job->iteration_count) {
            run_wide_search(searches, searches.wide_starts + i,
                            ((const SearchOptions *)job->options)->max_distance);
            totals = download_totals(&searches);
        }
        if (get_time_ms() - start_ms < SHORT_LAUNCH_MS)
            launch_size = MIN(2 * launch_size, team_count * MAX_SEARCHES_PER_LAUNCH);
    }
    return totals;
}

/* Enough for most calls, but only a small part of the limit unless it is likely to be exact. */
static uint64_t estimate_row_count(const PairSearches *searches, uint32_t start_count, bool has_max_distance)
{
    double node_count = searches->space.graph.row_count;
    double pair_count =
        start_count * (searches->space.targets.bits ? searches->space.targets.count : node_count);
    double max_row_count = (double)get_max_result_rows(get_pair_row_bytes(searches->rows.are_routes));
    double upper_bound = searches->rows.are_routes ? pair_count * node_count : pair_count;
    double guess = searches->rows.are_routes ? fmin(32768 + pair_count * 2 * sqrt(node_count), 1 << 23)
                                             : fmax(node_count, 1 << 20);
    bool is_exact = !searches->rows.are_routes && !has_max_distance && upper_bound <= max_row_count;
    double row_count = is_exact ? upper_bound : fmin(fmin(guess, upper_bound), max_row_count / 4);
    return select_threshold((uint64_t)row_count, 100);
}

void run_pair_searches(Job *job, bool are_routes)
{
    SearchOptions options = *(const SearchOptions *)job->options;
    CsrProperties properties = get_path_properties(options.direction, are_routes && get_edges(job).ids);
    size_t search_count = get_table(job, TABLE_STARTS)->row_count;
    bool has_max_distance = options.max_distance < INFINITY;
    if (search_count >= select_threshold(MIN_REORDERED_SEARCH_COUNT, 4) && !has_max_distance &&
        should_reorder_nodes(get_edges(job)))
        reorder_nodes(job, *get_csr(job, properties));

    PairSearches searches = {};
    Csr graph = searches.space.graph = *get_csr(job, properties);
    /* The reverse view costs more than it saves in one search. */
    if (are_routes && options.direction == DIRECTION_BOTH)
        searches.tree.reverse_graph = graph;
    else if (are_routes && (!job->owns_dataset || search_count > 2))
        searches.tree.reverse_graph =
            *get_csr(job, get_path_properties((Direction)(DIRECTION_BOTH ^ options.direction), false));
    begin_computing(job);

    find_isolated_keys(job, graph);
    DistinctNodes starts = list_distinct_nodes(job, TABLE_STARTS);
    searches.space.targets = list_distinct_nodes(job, TABLE_TARGETS);
    searches.space.max_label = encode_max_distance(options.max_distance) << 1 | IS_QUEUED;
    searches.space.initial_delta = estimate_bucket_width(graph);
    searches.tree.edges = get_edges(job);
    searches.totals = NEW(Totals, 1);
    searches.deferred_starts = NEW(uint32_t, starts.count);
    searches.wide_starts = NEW(uint32_t, starts.count);
    searches.rows.are_routes = are_routes;
    resize_pair_rows(&searches.rows, estimate_row_count(&searches, starts.count, has_max_distance));
    create_teams(&searches, starts.count);

    *job->iteration_count = 0;
    Totals totals = search_from_each(job, searches, starts.nodes, starts.count, 0);
    if (totals.deferred_count > 0) {
        resize_pair_rows(&searches.rows, totals.row_count);
        search_from_each(job, searches, searches.deferred_starts, totals.deferred_count,
                         totals.written_row_count);
    }
    release_team_memory(searches.memory);
    add_pair_columns(&job->result, searches.rows, totals.row_count);
}
