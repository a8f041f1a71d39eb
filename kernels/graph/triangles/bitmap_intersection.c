/* Each node has a bitmap of its successors among the top nodes, so an edge's intersection is a bitwise AND.
 */
#include "graph/triangles/bitmap_intersection.h"

#include "backend/bits.h"
#include "backend/device.h"
#include "backend/sort.h"
#include "backend/team.h"
#include "graph/triangles/oriented_graph.h"
#include "primitives/csr.h"
#include "runtime/memory.h"
#include "runtime/tuning.h"

#define TEAM_SIZE 32
#define MAX_WORDS 128U /* of one bitmap */
#define WORDS_PER_LANE (MAX_WORDS / LANE_COUNT)
#define COUNTER_BITS 8

/* In a sparser graph, the lists are shorter than useful bitmaps. */
static constexpr size_t MIN_MEAN_DEGREE = 32;

typedef struct TopNodes {
    uint32_t count;
    uint32_t word_count;
    const uint64_t *ranks; /* ascending; the low half of a rank is its node */
    uint32_t *indexes;     /* into `ranks`, by node; uninitialized for other nodes */
    uint32_t *bitmaps;
} TopNodes;

/* One counter for each bit of a lane's words: plane p has bit p of each. */
typedef struct BitCounters {
    uint32_t planes[COUNTER_BITS][WORDS_PER_LANE];
} BitCounters;

DEVICE_INLINE bool is_candidate(size_t node, uint64_t *rank, const uint8_t *degree_classes, uint8_t min_class)
{
    *rank = get_degree_rank(degree_classes, (uint32_t)node);
    return degree_classes[node] >= min_class;
}

DEVICE_INLINE uint64_t index_top_node(size_t i, Csr graph, TopNodes top)
{
    top.indexes[(uint32_t)top.ranks[i]] = (uint32_t)i;
    return get_degree(graph, (uint32_t)top.ranks[i]);
}

DEVICE_INLINE void fill_bitmap(size_t node, Team team, OrientedGraph oriented, const uint8_t *degree_classes,
                               TopNodes top)
{
    const uint32_t *successors = oriented.successors + (oriented.lists[node] >> LENGTH_BITS);
    for (uint32_t k = team.lane; k < get_list_length(oriented.lists[node]); k += team.size)
        if (get_degree_rank(degree_classes, successors[k]) >= top.ranks[0]) {
            uint32_t index = top.indexes[successors[k]];
            atomic_or(&top.bitmaps[node * top.word_count + index / 32], 1U << index % 32);
        }
}

/* On the GPU it is constant, so that the loops unroll and the counters stay in registers. */
DEVICE_INLINE uint32_t count_lane_words(uint32_t word_count)
{
    return BACKEND_MEMORY_SPACE == MEMORY_GPU ? WORDS_PER_LANE : word_count;
}

/* Counts the bits that this lane's words of two bitmaps share, in `counters` and in the result. */
DEVICE_INLINE uint32_t count_common_bits(Team team, const uint32_t *bitmap, const uint32_t *other_bitmap,
                                         uint32_t word_count, BitCounters *counters)
{
    uint32_t common_words[WORDS_PER_LANE], count = 0;
    for (uint32_t j = 0; j < count_lane_words(word_count); j++) {
        uint32_t word = team.lane + j * LANE_COUNT;
        bool is_valid = BACKEND_MEMORY_SPACE == MEMORY_HOST || word < word_count;
        uint32_t carry = common_words[j] = is_valid ? bitmap[word] & other_bitmap[word] : 0;
        for (int p = 0; p < COUNTER_BITS; p++) {
            uint32_t plane = counters->planes[p][j];
            counters->planes[p][j] = plane ^ carry;
            carry &= plane;
        }
    }
    /* A separate loop, so that the CPU's compiler vectorizes the first. */
    for (uint32_t j = 0; j < count_lane_words(word_count); j++)
        count += count_bits(common_words[j]);
    return count;
}

/* Adds the counters to the top nodes' counts, and resets them. */
DEVICE_INLINE void flush_counters(Team team, BitCounters *counters, TopNodes top, uint64_t *triangle_counts)
{
    for (uint32_t j = 0; j < count_lane_words(top.word_count); j++) {
        uint32_t bits = 0;
        for (int p = 0; p < COUNTER_BITS; p++)
            bits |= counters->planes[p][j];
        for (; bits != 0; bits &= bits - 1) {
            uint32_t bit = find_lowest_bit(bits), count = 0;
            for (int p = 0; p < COUNTER_BITS; p++)
                count |= (counters->planes[p][j] >> bit & 1) << p;
            add_triangles(triangle_counts, (uint32_t)top.ranks[(team.lane + j * LANE_COUNT) * 32 + bit],
                          count);
        }
        for (int p = 0; p < COUNTER_BITS; p++)
            counters->planes[p][j] = 0;
    }
}

/* Counts the triangles whose first node is `node`, and whose last is a top node. */
DEVICE_INLINE void intersect_bitmaps(size_t node, Team team, OrientedGraph oriented, TopNodes top,
                                     uint64_t *triangle_counts)
{
    const uint32_t *successors = oriented.successors + (oriented.lists[node] >> LENGTH_BITS);
    uint32_t out_degree = get_list_length(oriented.lists[node]);
    if (out_degree < 2)
        return;
    const uint32_t *bitmap = top.bitmaps + node * top.word_count;
    BitCounters counters = {};
    uint64_t total = 0;
    for (uint32_t k = 0; k < out_degree; k++) {
        uint32_t later_successor = successors[MIN(k + 3, out_degree - 1)];
        prefetch(&triangle_counts[later_successor]);
        for (uint32_t word = 0; word < top.word_count; word += 16)
            prefetch(&top.bitmaps[(size_t)later_successor * top.word_count + word]);
        const uint32_t *other_bitmap = top.bitmaps + (size_t)successors[k] * top.word_count;
        uint64_t count =
            sum_over_team(team, count_common_bits(team, bitmap, other_bitmap, top.word_count, &counters));
        if (team.lane == 0)
            add_triangles(triangle_counts, successors[k], count);
        total += count;
        if (k + 1 == out_degree || (k + 1) % ((1U << COUNTER_BITS) - 1) == 0)
            flush_counters(team, &counters, top, triangle_counts);
    }
    if (team.lane == 0)
        add_triangles(triangle_counts, (uint32_t)node, total);
}

uint64_t count_top_node_triangles(Csr graph, const RowSchedule *long_rows, const uint8_t *degree_classes,
                                  uint64_t *triangle_counts)
{
    size_t mean_degree = graph.entry_count / MAX(graph.row_count, 1);
    if (mean_degree < select_threshold(MIN_MEAN_DEGREE, 1))
        return UINT64_MAX;
    /* The bitmaps are at most as large as the graph. A node far below the top's mean degree adds little. */
    size_t max_count = select_threshold(32 * MIN(MAX_WORDS, mean_degree), 40);
    uint8_t min_class =
        compute_degree_class((uint32_t)MIN(graph.entry_count / (32 * max_count), graph.row_count));
    uint64_t *ranks = NEW(uint64_t, graph.row_count), *no_values = nullptr, min_rank = UINT64_MAX;
    size_t candidate_count = FILTER(is_candidate, graph.row_count, ranks, degree_classes, min_class);
    sort_words(&ranks, &no_values, candidate_count, 0, RANK_BITS);
    uint32_t count = (uint32_t)MIN(candidate_count, max_count);
    TopNodes top = {count, (uint32_t)count_bitmap_words(count), ranks + candidate_count - count,
                    NEW(uint32_t, graph.row_count), nullptr};

    uint64_t top_entry_count = REDUCE_SUM(index_top_node, count, graph, top);
    if (top_entry_count > graph.entry_count / 8) {
        download_memory(&min_rank, top.ranks, sizeof min_rank);
        OrientedGraph oriented = orient_by_degree(graph, long_rows, degree_classes, UINT64_MAX);
        top.bitmaps = NEW_ZEROED(uint32_t, ((size_t)graph.row_count * top.word_count));
        LAUNCH_TEAMS(fill_bitmap, graph.row_count, TEAM_SIZE, 0, oriented, degree_classes, top);
        LAUNCH_TEAMS(intersect_bitmaps, graph.row_count, TEAM_SIZE, 0, oriented, top, triangle_counts);
        RELEASE(oriented.lists, oriented.successors);
    }
    RELEASE(ranks, top.indexes, top.bitmaps);
    return min_rank;
}
