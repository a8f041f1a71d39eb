/* The rows of a finished team search: one for each reached target, or for each node of the route to it. */
#ifndef GPUGRAPH_PAIR_ROWS_H
#define GPUGRAPH_PAIR_ROWS_H

#include "backend/csr_matrix.h"
#include "backend/device.h"
#include "common/result_format.h"
#include "dataset/edges.h"
#include "dataset/result.h"
#include "graph/paths/search_team.h"
#include "graph/paths/team_routes.h"
#include "graph/paths/team_search.h"
#include "runtime/memory.h"

typedef struct PairRows {
    bool are_routes;
    uint64_t capacity;
    uint32_t *starts, *nodes;
    double *distances;
    /* Only for routes. */
    uint32_t *targets, *steps;
    int64_t *edge_ids;
    double *costs;
} PairRows;

static inline size_t get_pair_row_bytes(bool are_routes)
{
    return are_routes ? 40 : 16;
}

#define RESIZE_COLUMN(column, count)                                                                         \
    ((column) = (__typeof__(column))resize_block(BACKEND_MEMORY_SPACE, column, count, sizeof *(column)))

static inline void resize_pair_rows(PairRows *rows, uint64_t capacity)
{
    rows->capacity = capacity;
    RESIZE_COLUMN(rows->starts, capacity);
    RESIZE_COLUMN(rows->nodes, capacity);
    RESIZE_COLUMN(rows->distances, capacity);
    if (!rows->are_routes)
        return;
    RESIZE_COLUMN(rows->targets, capacity);
    RESIZE_COLUMN(rows->steps, capacity);
    RESIZE_COLUMN(rows->edge_ids, capacity);
    RESIZE_COLUMN(rows->costs, capacity);
}

static inline void add_pair_columns(Result *result, PairRows rows, uint64_t row_count)
{
    result->row_count = row_count;
    add_result_column(result, ENCODING_UINT32, rows.starts);
    if (rows.are_routes) {
        add_result_column(result, ENCODING_UINT32, rows.targets);
        add_result_column(result, ENCODING_UINT32, rows.steps);
    }
    add_result_column(result, ENCODING_UINT32, rows.nodes);
    if (rows.are_routes) {
        add_result_column(result, ENCODING_INT64, rows.edge_ids);
        add_result_column(result, ENCODING_FLOAT64, rows.costs);
    }
    add_result_column(result, ENCODING_FLOAT64, rows.distances);
}

DEVICE_INLINE uint32_t count_target_rows(const TeamSearch *search, const RouteTree *tree, uint32_t node)
{
    return !is_reached_target(search, node) ? 0 : tree->depths ? team_load(&tree->depths[node]) + 1 : 1;
}

/* The rows that write_member_rows() writes in this member. */
DEVICE_INLINE uint64_t count_member_rows(const TeamSearch *search, const RouteTree *tree)
{
    NodeList candidates = list_candidates(search);
    uint64_t row_count = 0;
    FOR_EACH_IN_TEAM (i, candidates.count)
        row_count += count_target_rows(search, tree, get_list_node(candidates, i));
    return row_count;
}

/* Writes the columns that only a route has, and returns the previous node on it. */
DEVICE_INLINE uint32_t write_route_step(const PairRows *rows, uint64_t row, Csr graph, const RouteTree *tree,
                                        uint32_t target, uint32_t node, uint32_t step)
{
    uint64_t parent = team_load(&tree->parents[node]);
    uint32_t entry = get_parent_entry(parent);
    rows->targets[row] = get_key_rank(tree->edges, target);
    rows->steps[row] = step;
    rows->edge_ids[row] =
        step > 0 && graph.edge_ids ? get_edge_id(tree->edges, graph.edge_ids[entry]) : NO_EDGE_ID;
    rows->costs[row] = step > 0 ? fabs(graph.values[entry]) : NAN; /* 0 and -0 tie */
    return get_parent_node(parent);
}

DEVICE_INLINE void write_member_rows(const PairRows *rows, uint64_t first_row, const TeamSearch *search,
                                     const RouteTree *tree, uint32_t start)
{
    NodeList candidates = list_candidates(search);
    FOR_EACH_IN_TEAM (i, candidates.count) {
        uint32_t target = get_list_node(candidates, i), node = target;
        uint32_t row_count = count_target_rows(search, tree, target);
        for (uint32_t step = row_count; step-- > 0;) {
            uint64_t row = first_row + step;
            rows->starts[row] = get_key_rank(tree->edges, start);
            rows->nodes[row] = get_key_rank(tree->edges, node);
            rows->distances[row] = get_team_distance(search, node);
            if (rows->are_routes)
                node = write_route_step(rows, row, search->space.graph, tree, target, node, step);
        }
        first_row += row_count;
    }
}

#endif
