/* CSR views, union-find and traversal, against serial loops. The size is the edge count. */
#include "harness.h"

#include "backend/device.h"
#include "common/schema.h"
#include "csr_oracle.h"
#include "dataset/csr_builder.h"
#include "dataset/csr_properties.h"
#include "dataset/edges.h"
#include "dataset/graph.h"
#include "dataset/job.h"
#include "primitives/arrays.h"
#include "primitives/frontier.h"
#include "primitives/union_find.h"

typedef enum GraphShape {
    SHAPE_DENSE,  /* many duplicates and self-loops */
    SHAPE_RANDOM, /* mean out-degree 2 */
    SHAPE_SPARSE, /* long runs of empty rows */
    SHAPE_STAR,
    SHAPE_PATH,
    SHAPE_COUNT
} GraphShape;

/* In host memory. Weights are 0 or powers of 2, so that their ratios and sums are exact. */
static Edges generate_edges(size_t edge_count, int shape, bool has_weights)
{
    size_t node_count = shape == SHAPE_DENSE    ? 1 + (size_t)sqrt((double)edge_count) / 2
                        : shape == SHAPE_RANDOM ? 1 + edge_count / 2
                        : shape == SHAPE_SPARSE ? 5000 + edge_count
                                                : 1 + edge_count;
    uint32_t *sources = generate_ids(edge_count, (uint32_t)node_count);
    uint32_t *targets = generate_ids(edge_count, (uint32_t)node_count);
    double *weights = has_weights ? NEW_ON_HOST(double, edge_count) : nullptr;
    for (uint32_t e = 0; e < edge_count; e++) {
        if (shape == SHAPE_STAR || shape == SHAPE_PATH) {
            sources[e] = shape == SHAPE_STAR ? 0 : e;
            targets[e] = e + 1;
        }
        if (weights)
            weights[e] = (1 << generate_word() % 5) >> 1;
    }
    Edges edges = {(uint32_t)node_count, edge_count, sources, targets, weights, nullptr, nullptr, nullptr};
    return edges;
}

static Edges upload_edges(Edges edges)
{
    edges.sources = NEW_COPY(uint32_t, edges.sources, edges.count);
    edges.targets = NEW_COPY(uint32_t, edges.targets, edges.count);
    edges.weights = edges.weights ? NEW_COPY(double, edges.weights, edges.count) : nullptr;
    return edges;
}

/* A job on a numbered dataset that contains a copy of `host_edges`. */
static Job *create_graph_job(Edges host_edges, bool owns_dataset)
{
    Edges edges = upload_edges(host_edges);
    Job *job = NEW_ON_HOST(Job, 1);
    job->owns_dataset = owns_dataset;
    job->dataset = NEW_ON_HOST(Dataset, 1);
    job->dataset->spaces[SPACE_NODES].id_count = edges.node_count;
    Table *table = &job->dataset->tables[TABLE_EDGES];
    table->schema.roles =
        ROLE_BIT(ROLE_SOURCE) | ROLE_BIT(ROLE_TARGET) | (edges.weights ? ROLE_BIT(ROLE_WEIGHT) : 0);
    table->schema.key_count = 2;
    table->schema.key_roles[0] = ROLE_SOURCE;
    table->schema.key_roles[1] = ROLE_TARGET;
    table->row_count = edges.count;
    table->width = edges.weights != nullptr;
    table->keys[0].ids = (uint32_t *)edges.sources;
    table->keys[1].ids = (uint32_t *)edges.targets;
    table->values = (double *)edges.weights;
    return job;
}

static Edges download_edges(const Job *job)
{
    Edges edges = get_edges(job);
    edges.sources = DOWNLOAD(uint32_t, edges.sources, edges.count);
    edges.targets = DOWNLOAD(uint32_t, edges.targets, edges.count);
    edges.weights = DOWNLOAD(double, edges.weights, edges.count);
    return edges;
}

static constexpr int PROPERTY_COMBINATION_COUNT = 3 * 4 * 2 * 3 * 2;

/* False if csr_properties.h excludes the combination. */
static bool decode_properties(int combination, CsrProperties *properties)
{
    properties->direction = (Direction)(DIRECTION_OUT + combination % 3);
    properties->duplicates = (DuplicatePolicy)(combination / 3 % 4);
    properties->self_loops = (SelfLoopPolicy)(combination / 12 % 2);
    properties->weights = (WeightPolicy)(combination / 24 % 3);
    properties->has_edge_ids = combination / 72;
    return properties->duplicates == DUPLICATES_KEEP ||
           (properties->duplicates == DUPLICATES_DROP) == (properties->weights == WEIGHTS_NONE);
}

/* The largest size takes a sample of the combinations, because the oracle sorts for each. */
static void test_get_csr_has_the_requested_properties(size_t size)
{
    int stride = size > 2000 ? 29 : 1;
    for (int shape = SHAPE_DENSE; shape <= SHAPE_SPARSE; shape++)
        for (int has_weights = 0; has_weights <= 1; has_weights++) {
            Edges edges = generate_edges(size, shape, has_weights);
            Job *job = create_graph_job(edges, true);
            /* Descending, because combination 0 sorts the table, which changes the edge ids. */
            for (int i = PROPERTY_COMBINATION_COUNT - 1 - (2 * shape + has_weights) % stride; i >= 0;
                 i -= stride) {
                CsrProperties properties;
                if (!decode_properties(i, &properties))
                    continue;
                assert_csr_matches(*get_csr(job, properties), edges, properties);
                drop_csr(job, properties);
            }
        }
}

/* OUTGOING_EDGES can sort the edge table, which must not invalidate another view's edge ids. */
static void test_csr_views_are_memoized_and_independent(size_t size)
{
    CsrProperties with_edge_ids = INCOMING_EDGES;
    with_edge_ids.has_edge_ids = true;
    const CsrProperties views[] = {with_edge_ids, OUTGOING_EDGES, SIMPLE_GRAPH};
    for (int owns_dataset = 0; owns_dataset <= 1; owns_dataset++)
        for (int first_view = 0; first_view < 2; first_view++) {
            Edges edges = generate_edges(size, SHAPE_RANDOM, false);
            Job *job = create_graph_job(edges, owns_dataset);
            const uint64_t *offsets[3];
            for (int i = 0; i < 3; i++)
                offsets[(first_view + i) % 3] = get_csr(job, views[(first_view + i) % 3])->offsets;
            Edges current_edges = download_edges(job);
            for (int i = 0; i < 3; i++) {
                Csr csr = *get_csr(job, views[i]);
                ASSERT_TRUE(csr.offsets == offsets[i]);
                assert_csr_matches(csr, views[i].has_edge_ids ? current_edges : edges, views[i]);
            }
            drop_all_csrs(job);
            assert_csr_matches(*get_csr(job, INCOMING_EDGES), edges, INCOMING_EDGES);
        }
}

DEVICE_INLINE void unite_endpoints(size_t e, Edges edges, Forest forest)
{
    unite_sets(forest, edges.sources[e], edges.targets[e]);
}

static uint32_t find_root(uint32_t *parents, uint32_t node)
{
    while (parents[node] != node)
        node = parents[node] = parents[parents[node]];
    return node;
}

static void test_union_find(size_t size)
{
    for (int shape = 0; shape < SHAPE_COUNT; shape++) {
        Edges edges = generate_edges(size, shape, false), device_edges = upload_edges(edges);
        Forest forest = allocate_forest(edges.node_count);
        fill_identity(forest.parents, edges.node_count);
        do
            LAUNCH_IN_ORDER(unite_endpoints, size, device_edges, forest);
        while (!compress_and_check_forest(&forest));

        uint32_t *parents = NEW_ON_HOST(uint32_t, edges.node_count);
        for (uint32_t node = 0; node < edges.node_count; node++)
            parents[node] = node;
        for (size_t e = 0; e < size; e++) {
            uint32_t a = find_root(parents, edges.sources[e]), b = find_root(parents, edges.targets[e]);
            parents[MAX(a, b)] = MIN(a, b);
        }
        const uint32_t *actual = DOWNLOAD(uint32_t, forest.parents, edges.node_count);
        for (uint32_t node = 0; node < edges.node_count; node++)
            ASSERT_EQUAL(actual[node], find_root(parents, node));
    }
}

DEVICE_INLINE uint32_t record_visit(EdgeVisit visit, Csr csr, uint32_t *depths, uint32_t *visit_counts)
{
    bool is_consistent = csr.targets[visit.edge] == visit.to && csr.offsets[visit.from] <= visit.edge &&
                         visit.edge < csr.offsets[visit.from + 1];
    atomic_add(&visit_counts[visit.from], (uint32_t)is_consistent);
    return claim_depth(depths, visit.to, visit.level + 1) ? visit.to : NO_NODE;
}

/* Bellman-Ford with unit weights. It needs few passes here, because a path's edges are in order. */
static const uint32_t *compute_depths(Edges edges, uint32_t start, uint32_t max_depth)
{
    uint32_t *depths = NEW_ON_HOST(uint32_t, edges.node_count);
    for (uint32_t node = 0; node < edges.node_count; node++)
        depths[node] = node == start ? 0 : NO_NODE;
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (size_t e = 0; e < edges.count; e++)
            if (depths[edges.sources[e]] < max_depth &&
                depths[edges.sources[e]] + 1 < depths[edges.targets[e]]) {
                depths[edges.targets[e]] = depths[edges.sources[e]] + 1;
                has_changed = true;
            }
    }
    return depths;
}

static void check_traversal(Edges edges, uint32_t max_depth)
{
    uint32_t start = edges.count > 0 ? edges.sources[0] : 0;
    Csr csr = build_csr(upload_edges(edges), OUTGOING_EDGES);
    uint32_t *depths = NEW_FILLED(uint32_t, edges.node_count, 0xFF);
    uint32_t *visit_counts = NEW_ZEROED(uint32_t, edges.node_count);
    Frontier frontier = create_frontier(edges.node_count);
    fill_memory(depths + start, 0, sizeof *depths);
    copy_memory(frontier.nodes, &start, sizeof start);
    frontier.count = 1;
    TRAVERSE(record_visit, &frontier, csr, max_depth, SIZE_MAX, csr, depths, visit_counts);

    const uint32_t *expected_depths = compute_depths(edges, start, max_depth);
    uint32_t *expected_counts = NEW_ON_HOST(uint32_t, edges.node_count);
    for (size_t e = 0; e < edges.count; e++)
        expected_counts[edges.sources[e]] += expected_depths[edges.sources[e]] < max_depth;
    const uint32_t *actual_depths = DOWNLOAD(uint32_t, depths, edges.node_count);
    const uint32_t *actual_counts = DOWNLOAD(uint32_t, visit_counts, edges.node_count);
    size_t last_level_size = 0;
    for (uint32_t node = 0; node < edges.node_count; node++) {
        ASSERT_EQUAL(actual_depths[node], expected_depths[node]);
        ASSERT_EQUAL(actual_counts[node], expected_counts[node]);
        last_level_size += expected_depths[node] == max_depth;
    }
    ASSERT_EQUAL(frontier.count, last_level_size);
}

static void test_traverse(size_t size)
{
    for (int shape = 0; shape < SHAPE_COUNT; shape++) {
        Edges edges = generate_edges(size, shape, false);
        check_traversal(edges, 2);
        check_traversal(edges, 2000);
    }
}

DEFINE_SUITE(graphs, TEST_CASE(test_get_csr_has_the_requested_properties),
             TEST_CASE(test_csr_views_are_memoized_and_independent), TEST_CASE(test_union_find),
             TEST_CASE(test_traverse));
