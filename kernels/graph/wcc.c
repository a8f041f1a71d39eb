/*
 * Weakly connected components by union-find on the edge list, which may have duplicate edges and self-loops.
 * The cost is the random access to the parents, and two methods reduce it.
 *
 * With a high mean degree, a sample of the edges is united first, as in Afforest (Sutton, Ben-Nun and Barak,
 * 2018). That forms the giant component, if there is one, and a bitmap of it then excludes most other edges.
 * With a low mean degree, and more parents than fit in its cache, a GPU sorts the edges by their larger
 * endpoint, so that only the smaller one is accessed at random.
 */
#include "backend/bits.h"
#include "backend/device.h"
#include "backend/sort.h"
#include "common/schema.h"
#include "dataset/dataset.h"
#include "dataset/edges.h"
#include "dataset/graph.h"
#include "dataset/job.h"
#include "dataset/numbering.h"
#include "dataset/operations.h"
#include "graph/components.h"
#include "primitives/arrays.h"
#include "primitives/id_set.h"
#include "primitives/union_find.h"
#include "runtime/memory.h"
#include "runtime/tuning.h"

static constexpr size_t SAMPLING_THRESHOLD = 4; /* edges per node */
static constexpr size_t SAMPLE_PERIOD = 4096;   /* the first `sample_length` edges of each are sampled */
static constexpr size_t ROOT_SAMPLE_COUNT = 32;
static constexpr size_t MAX_ROWS_PER_NODE = 5; /* the threshold of the streaming reduction */

/* Throughout this file, the forest's index for an id is the id minus `first_id`. */
DEVICE_INLINE void unite_edge(size_t e, Edges edges, uint32_t first_id, Forest forest)
{
    if (BACKEND_MEMORY_SPACE == MEMORY_HOST && e + 16 < edges.count) {
        prefetch(&forest.parents[edges.sources[e + 16] - first_id]);
        prefetch(&forest.parents[edges.targets[e + 16] - first_id]);
    }
    unite_sets(forest, load_streaming(&edges.sources[e]) - first_id,
               load_streaming(&edges.targets[e]) - first_id);
}

DEVICE_INLINE void unite_sample(size_t i, Edges edges, uint32_t first_id, Forest forest, size_t sample_length)
{
    unite_edge(i / sample_length * SAMPLE_PERIOD + i % sample_length, edges, first_id, forest);
}

/* The largest result has the most frequent of the sampled roots in its low 32 bits. */
DEVICE_INLINE uint64_t score_sampled_root(size_t i, Edges edges, uint32_t first_id, Forest forest)
{
    size_t stride = edges.count / ROOT_SAMPLE_COUNT;
    uint32_t root = forest.parents[edges.sources[i * stride] - first_id];
    uint64_t match_count = 0;
    for (size_t other = 0; other < ROOT_SAMPLE_COUNT; other++)
        match_count += forest.parents[edges.sources[other * stride] - first_id] == root;
    return match_count << 32 | root;
}

DEVICE_INLINE void mark_giant_members(size_t word, Forest forest, uint32_t giant_root, uint32_t *giant_bitmap)
{
    uint32_t bits = 0;
    for (size_t node = word * 32; node < MIN(word * 32 + 32, forest.node_count); node++)
        bits |= (uint32_t)(forest.parents[node] == giant_root) << (node % 32);
    giant_bitmap[word] = bits;
}

DEVICE_INLINE void unite_outside_giant(size_t e, Edges edges, uint32_t first_id, Forest forest,
                                       size_t sample_length, const uint32_t *giant_bitmap)
{
    if (e % SAMPLE_PERIOD < sample_length)
        return;
    uint32_t a = load_streaming(&edges.sources[e]) - first_id,
             b = load_streaming(&edges.targets[e]) - first_id;
    if (!(is_bit_set(giant_bitmap, a) & is_bit_set(giant_bitmap, b)))
        unite_sets(forest, a, b);
}

static void unite_with_sampling(Edges edges, uint32_t first_id, Forest forest)
{
    /* Two edges per node plus 1/32 of all edges, in whole cache lines. */
    size_t sample_length =
        (2 * forest.node_count * SAMPLE_PERIOD / edges.count + SAMPLE_PERIOD / 32) / 32 * 32;
    size_t sample_count =
        edges.count / SAMPLE_PERIOD * sample_length + MIN(edges.count % SAMPLE_PERIOD, sample_length);
    LAUNCH_IN_ORDER(unite_sample, sample_count, edges, first_id, forest, sample_length);
    compress_forest(forest);
    uint32_t giant_root =
        (uint32_t)REDUCE_MAX(score_sampled_root, ROOT_SAMPLE_COUNT, edges, first_id, forest);
    uint32_t *giant_bitmap = NEW(uint32_t, count_bitmap_words(forest.node_count));
    LAUNCH(mark_giant_members, count_bitmap_words(forest.node_count), forest, giant_root, giant_bitmap);
    LAUNCH_IN_ORDER(unite_outside_giant, edges.count, edges, first_id, forest, sample_length, giant_bitmap);
    RELEASE(giant_bitmap);
}

static void find_roots(Edges edges, uint32_t first_id, Forest forest)
{
    fill_identity(forest.parents, forest.node_count);
    do {
        if (edges.count >= SAMPLING_THRESHOLD * MAX(forest.node_count, select_threshold(SAMPLE_PERIOD, 1)))
            unite_with_sampling(edges, first_id, forest);
        else
            LAUNCH_IN_ORDER(unite_edge, edges.count, edges, first_id, forest);
    } while (!compress_and_check_forest(&forest));
}

DEVICE_INLINE void orient_edge(size_t e, uint32_t *sources, uint32_t *targets)
{
    uint32_t source = sources[e], target = targets[e];
    sources[e] = MAX(source, target);
    targets[e] = MIN(source, target);
}

static bool should_sort_edges(size_t row_count, size_t node_count)
{
    return node_count * sizeof(uint32_t) > select_threshold(get_sort_threshold_bytes(), 64) &&
           row_count < SAMPLING_THRESHOLD * node_count;
}

static void run_wcc(Job *job)
{
    uint32_t node_count = get_id_count(job, SPACE_NODES);
    if (job->owns_dataset && should_sort_edges(get_edges(job).count, node_count)) {
        Table *table = get_writable_table(job, TABLE_EDGES);
        LAUNCH(orient_edge, table->row_count, table->keys[0].ids, table->keys[1].ids);
        sort_ids(&table->keys[0].ids, &table->keys[1].ids, table->row_count, count_id_bits(node_count));
    }
    /* Allocated while the GPU is still sorting: a large block can take a fifth of the algorithm's time. */
    Forest forest = allocate_forest(node_count);
    uint32_t *sizes = NEW(uint32_t, node_count);
    begin_computing(job);
    find_roots(get_edges(job), 0, forest);
    add_component_columns(job, forest.parents, sizes);
}

/* The reduction would otherwise lose a node whose only edges are self-loops. */
DEVICE_INLINE void mark_self_loop(size_t e, Edges edges, uint32_t first_id, uint32_t *self_loop_bitmap)
{
    if (edges.sources[e] == edges.targets[e])
        claim_bit(self_loop_bitmap, edges.sources[e] - first_id);
}

DEVICE_INLINE bool should_keep_node(size_t node, uint32_t *id, uint32_t first_id, const uint32_t *roots,
                                    const uint32_t *self_loop_bitmap)
{
    *id = (uint32_t)node + first_id;
    return roots[node] != node || is_bit_set(self_loop_bitmap, (uint32_t)node);
}

DEVICE_INLINE void set_target_to_root(size_t e, const uint32_t *sources, uint32_t first_id,
                                      const uint32_t *roots, uint32_t *targets)
{
    targets[e] = roots[sources[e] - first_id] + first_id;
}

/* Replaces the rows by one edge from each node to its root. */
static void replace_edges_by_forest(Job *job, IdRange range)
{
    Table *table = get_writable_table(job, TABLE_EDGES);
    Edges edges = get_edges(job);
    uint32_t *self_loop_bitmap = NEW_ZEROED(uint32_t, count_bitmap_words(range.span));
    Forest forest = allocate_forest(range.span);
    find_roots(edges, range.first, forest);
    LAUNCH(mark_self_loop, edges.count, edges, range.first, self_loop_bitmap);
    table->row_count = FILTER(should_keep_node, range.span, table->keys[0].ids, range.first, forest.parents,
                              self_loop_bitmap);
    LAUNCH(set_target_to_root, table->row_count, table->keys[0].ids, range.first, forest.parents,
           table->keys[1].ids);
    table->keys[0].coded_count = table->keys[1].coded_count =
        job->dataset->spaces[SPACE_NODES].is_interned ? table->row_count : 0;
    RELEASE(self_loop_bitmap, forest.parents);
}

/* The streaming reduction: limits the rows per node, so that memory is proportional to the node count. */
static void reduce_edges(Job *job)
{
    if (has_column(&get_table(job, TABLE_EDGES)->schema, ROLE_GROUP))
        return; /* a key is not yet a node */
    size_t row_count = get_table(job, TABLE_EDGES)->row_count,
           *reduce_threshold_rows = GET_WORKSPACE_STATE(job, size_t);
    if (row_count < MAX(*reduce_threshold_rows,
                        select_threshold(BACKEND_MEMORY_SPACE == MEMORY_GPU ? 1 << 29 : 1 << 20, 64)))
        return;
    IdRange range = compact_ids(job->dataset, SPACE_NODES);
    size_t node_count = range.span;
    if (!job->dataset->spaces[SPACE_NODES].is_interned && MAX_ROWS_PER_NODE * node_count > row_count) {
        IdSet present = find_present_ids(list_space_columns(job->dataset, SPACE_NODES), range);
        node_count = present.count;
        release_id_set(present);
    }
    bool should_reduce = row_count >= MAX_ROWS_PER_NODE * node_count;
    if (should_reduce)
        replace_edges_by_forest(job,
                                range.span > row_count ? intern_space(job->dataset, SPACE_NODES) : range);
    *reduce_threshold_rows =
        MAX(MAX_ROWS_PER_NODE * node_count, should_reduce ? 0 : row_count + row_count / 2);
}

DEFINE_KERNEL(wcc, run_wcc, reduce_edges);
