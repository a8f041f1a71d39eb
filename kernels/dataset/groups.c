#include "dataset/groups.h"

#include "backend/bits.h"
#include "backend/counting.h"
#include "backend/device.h"
#include "backend/sort.h"
#include "dataset/key_list.h"
#include "primitives/arrays.h"
#include "primitives/id_set.h"
#include "primitives/segments.h"
#include "runtime/tuning.h"

/* The groups' ranges of keys index a bitmap while it has at most this many bits for each row. */
static constexpr size_t MAX_BITS_PER_ROW = 64;

/* The edges, then the isolated nodes, whose targets are their sources. */
typedef struct GroupedRows {
    size_t edge_count, count;
    uint32_t *sources, *targets, *isolated_nodes;
    const uint32_t *edge_groups, *isolated_groups;
} GroupedRows;

typedef struct GroupedRow {
    uint32_t source, target, group;
} GroupedRow;

static GroupedRows list_grouped_rows(const Dataset *dataset)
{
    const Table *edges = &dataset->tables[TABLE_EDGES], *nodes = &dataset->tables[TABLE_ISOLATED_NODES];
    GroupedRows rows = {edges->row_count,
                        edges->row_count + nodes->row_count,
                        get_key_ids(edges, ROLE_SOURCE),
                        get_key_ids(edges, ROLE_TARGET),
                        nodes->row_count > 0 ? get_key_ids(nodes, ROLE_NODE) : nullptr,
                        get_key_ids(edges, ROLE_GROUP),
                        nodes->row_count > 0 ? get_key_ids(nodes, ROLE_GROUP) : nullptr};
    return rows;
}

DEVICE_INLINE GroupedRow load_row(GroupedRows rows, size_t i)
{
    if (i < rows.edge_count) {
        GroupedRow edge = {rows.sources[i], rows.targets[i], rows.edge_groups[i]};
        return edge;
    }
    i -= rows.edge_count;
    GroupedRow node = {rows.isolated_nodes[i], rows.isolated_nodes[i], rows.isolated_groups[i]};
    return node;
}

DEVICE_INLINE void store_row(GroupedRows rows, size_t i, uint32_t source, uint32_t target)
{
    if (i < rows.edge_count) {
        rows.sources[i] = source;
        rows.targets[i] = target;
    } else {
        rows.isolated_nodes[i - rows.edge_count] = source;
    }
}

DEVICE_INLINE void lower_id(uint32_t *address, uint32_t id)
{
    if (id < load_relaxed(address))
        atomic_min(address, id);
}

/* `ranges` has the smallest key of each group, and the complement of the largest. */
DEVICE_INLINE void extend_key_range(size_t i, GroupedRows rows, Pair *ranges)
{
    GroupedRow row = load_row(rows, i);
    lower_id(&ranges[row.group].first, MIN(row.source, row.target));
    lower_id(&ranges[row.group].second, ~MAX(row.source, row.target));
}

DEVICE_INLINE void measure_key_range(size_t group, const Pair *ranges, uint32_t *spans)
{
    spans[group] = ranges[group].first == NO_NODE ? 0 : ~ranges[group].second - ranges[group].first + 1;
}

/* Afterward, a key's bit is the key plus its group's shift, modulo 2^32. */
DEVICE_INLINE void compute_shift(size_t group, const Pair *ranges, const uint64_t *offsets, uint32_t *shifts)
{
    shifts[group] = (uint32_t)offsets[group] - ranges[group].first;
}

DEVICE_INLINE void mark_row(size_t i, GroupedRows rows, const uint32_t *shifts, uint32_t *bits)
{
    GroupedRow row = load_row(rows, i);
    claim_bit(bits, row.source + shifts[row.group]);
    claim_bit(bits, row.target + shifts[row.group]);
}

/* On entry, `keys` has each node's bit. */
DEVICE_INLINE void describe_marked_node(size_t node, const uint64_t *offsets, uint32_t group_count,
                                        const uint32_t *shifts, uint32_t *groups, uint32_t *keys)
{
    groups[node] = find_segment(offsets, group_count, keys[node]);
    keys[node] -= shifts[groups[node]];
}

DEVICE_INLINE void renumber_marked_row(size_t i, GroupedRows rows, const uint32_t *shifts, IdSet present)
{
    GroupedRow row = load_row(rows, i);
    store_row(rows, i, get_id_rank(present, row.source + shifts[row.group]),
              get_id_rank(present, row.target + shifts[row.group]));
}

/* For groups that number their own nodes, or have consecutive ones. Returns 0 if the ranges are too sparse.
 */
static size_t number_by_ranges(Dataset *dataset, GroupedRows rows)
{
    uint32_t group_count = dataset->spaces[SPACE_GROUPS].id_count;
    Pair *ranges = NEW_FILLED(Pair, group_count, 0xFF);
    uint32_t *spans = NEW(uint32_t, group_count), *shifts = NEW(uint32_t, group_count);
    uint64_t *offsets = NEW(uint64_t, (size_t)group_count + 1);
    LAUNCH(extend_key_range, rows.count, rows, ranges);
    LAUNCH(measure_key_range, group_count, ranges, spans);
    size_t bit_count = scan_counts(spans, offsets, group_count), node_count = 0;
    if (bit_count <= MIN(select_threshold(MAX_BITS_PER_ROW, 1) * rows.count, (size_t)UINT32_MAX)) {
        IdSet present = create_id_set(bit_count);
        LAUNCH(compute_shift, group_count, ranges, offsets, shifts);
        LAUNCH(mark_row, rows.count, rows, shifts, present.bits);
        rank_id_set(&present);
        node_count = present.count;
        check_node_count(node_count);
        uint32_t *keys = list_id_set_members(present), *groups = NEW(uint32_t, node_count);
        LAUNCH(describe_marked_node, node_count, offsets, group_count, shifts, groups, keys);
        LAUNCH(renumber_marked_row, rows.count, rows, shifts, present);
        release_id_set(present);
        dataset->node_groups = groups;
        dataset->node_keys = keys;
    }
    RELEASE(ranges, spans, shifts, offsets);
    return node_count;
}

DEVICE_INLINE void assign_first_group(size_t i, GroupedRows rows, uint32_t *first_groups)
{
    GroupedRow row = load_row(rows, i);
    lower_id(&first_groups[row.source], row.group);
    lower_id(&first_groups[row.target], row.group);
}

DEVICE_INLINE uint64_t count_further_pairs(size_t i, GroupedRows rows, const uint32_t *first_groups)
{
    GroupedRow row = load_row(rows, i);
    return (first_groups[row.source] != row.group) + (first_groups[row.target] != row.group);
}

/* Every pair of a key and a group, except each key's first. */
typedef struct FurtherPairs {
    const uint32_t *first_groups;
    int group_bit_count;
    uint64_t *pairs;   /* sorted and distinct: the key, followed by the bits of the group */
    uint64_t *offsets; /* of each key's pairs */
} FurtherPairs;

DEVICE_INLINE bool is_further_pair(size_t endpoint, uint64_t *pair, GroupedRows rows, FurtherPairs further)
{
    GroupedRow row = load_row(rows, endpoint / 2);
    uint32_t key = endpoint % 2 ? row.target : row.source;
    *pair = (uint64_t)key << further.group_bit_count | row.group;
    return further.first_groups[key] != row.group;
}

DEVICE_INLINE void count_pair(size_t i, FurtherPairs further, uint32_t *counts)
{
    atomic_add(&counts[further.pairs[i] >> further.group_bit_count], 1U);
}

DEVICE_INLINE uint32_t find_pair_node(FurtherPairs further, uint32_t key, uint32_t group)
{
    uint64_t first = further.offsets[key], pair = (uint64_t)key << further.group_bit_count | group;
    if (further.first_groups[key] == group)
        return (uint32_t)(key + first);
    uint32_t pair_count = (uint32_t)(further.offsets[key + 1] - first);
    return (uint32_t)(key + first + 1 + find_segment(further.pairs + first, pair_count, pair));
}

/* The indexes are the keys, for their first pairs, and then the further pairs. */
DEVICE_INLINE void describe_pair_node(size_t i, uint32_t key_count, FurtherPairs further, uint32_t *groups,
                                      uint32_t *keys)
{
    uint64_t pair = i < key_count ? (uint64_t)i << further.group_bit_count | further.first_groups[i]
                                  : further.pairs[i - key_count];
    uint32_t key = (uint32_t)(pair >> further.group_bit_count);
    size_t node = key + (i < key_count ? further.offsets[key] : i - key_count + 1);
    keys[node] = key;
    groups[node] = (uint32_t)(pair - ((uint64_t)key << further.group_bit_count));
}

DEVICE_INLINE void renumber_pair_row(size_t i, GroupedRows rows, FurtherPairs further)
{
    GroupedRow row = load_row(rows, i);
    store_row(rows, i, find_pair_node(further, row.source, row.group),
              find_pair_node(further, row.target, row.group));
}

/* Only the keys that several groups share are sorted. Without any, the ids stay. */
static size_t number_by_pairs(Dataset *dataset, GroupedRows rows)
{
    uint32_t key_count = dataset->spaces[SPACE_NODES].id_count;
    uint32_t *first_groups = NEW_FILLED(uint32_t, key_count, 0xFF);
    LAUNCH(assign_first_group, rows.count, rows, first_groups);
    size_t pair_count = REDUCE_SUM(count_further_pairs, rows.count, rows, first_groups);
    if (pair_count == 0) {
        dataset->node_groups = first_groups;
        return key_count;
    }

    FurtherPairs further = {first_groups, count_id_bits(dataset->spaces[SPACE_GROUPS].id_count), nullptr,
                            nullptr};
    uint64_t *pairs = NEW(uint64_t, pair_count), *no_values = nullptr;
    pair_count = FILTER(is_further_pair, 2 * rows.count, pairs, rows, further);
    sort_words(&pairs, &no_values, pair_count, 0, further.group_bit_count + count_id_bits(key_count));
    KeySums distinct = sum_by_key(pairs, nullptr, pair_count);
    RELEASE(pairs, distinct.sums);
    size_t node_count = key_count + distinct.count;
    check_node_count(node_count);

    uint32_t *counts = NEW_ZEROED(uint32_t, key_count);
    further.pairs = distinct.keys;
    further.offsets = NEW(uint64_t, (size_t)key_count + 1);
    LAUNCH(count_pair, distinct.count, further, counts);
    scan_counts(counts, further.offsets, key_count);
    uint32_t *groups = NEW(uint32_t, node_count), *keys = NEW(uint32_t, node_count);
    LAUNCH(describe_pair_node, node_count, key_count, further, groups, keys);
    LAUNCH(renumber_pair_row, rows.count, rows, further);
    RELEASE(first_groups, counts, further.pairs, further.offsets);
    dataset->node_groups = groups;
    dataset->node_keys = keys;
    return node_count;
}

/* With each group's nodes adjacent, an algorithm's random accesses stay in the cache. */
static void sort_nodes_by_group(Dataset *dataset, GroupedRows rows, size_t node_count)
{
    uint32_t *groups = NEW_COPY(uint32_t, dataset->node_groups, node_count),
             *order = create_identity(node_count);
    sort_ids(&groups, &order, node_count, count_id_bits(dataset->spaces[SPACE_GROUPS].id_count));
    uint32_t *new_ids = create_inverse(order, node_count);
    relabel_ids(rows.sources, rows.edge_count, new_ids);
    relabel_ids(rows.targets, rows.edge_count, new_ids);
    relabel_ids(rows.isolated_nodes, rows.count - rows.edge_count, new_ids);
    if (dataset->node_keys)
        relabel_ids(order, node_count, dataset->node_keys);
    RELEASE(new_ids, dataset->node_groups, dataset->node_keys);
    dataset->node_groups = groups;
    dataset->node_keys = order;
}

static void drop_group_column(Table *table)
{
    if (!has_column(&table->schema, ROLE_GROUP))
        return;
    KeyColumn *groups = &table->keys[--table->schema.key_count];
    table->schema.roles &= ~ROLE_BIT(ROLE_GROUP);
    RELEASE(groups->ids);
    groups->ids = nullptr;
}

void separate_groups(Dataset *dataset)
{
    if (!has_column(&dataset->tables[TABLE_EDGES].schema, ROLE_GROUP))
        return;
    GroupedRows rows = list_grouped_rows(dataset);
    size_t node_count = number_by_ranges(dataset, rows);
    bool is_sorted_by_group = node_count > 0;
    if (!is_sorted_by_group)
        node_count = number_by_pairs(dataset, rows);
    dataset->spaces[SPACE_NODES].id_count = (uint32_t)node_count;
    drop_group_column(&dataset->tables[TABLE_EDGES]);
    drop_group_column(&dataset->tables[TABLE_ISOLATED_NODES]);
    if (!is_sorted_by_group) /* last, since a repetition after a CPU fallback may omit it */
        sort_nodes_by_group(dataset, rows, node_count);
}

DEVICE_INLINE void look_up_node(size_t row, const uint32_t *nodes, const uint32_t *labels, uint32_t *output)
{
    output[row] = labels[nodes ? nodes[row] : row];
}

/* A new array, since the column may be memoized in the job. */
static uint32_t *look_up_column(const Result *result, Column column, const uint32_t *labels)
{
    const uint32_t *nodes = column.encoding == ENCODING_ROW_INDEX ? nullptr : (const uint32_t *)column.data;
    uint32_t *output = NEW(uint32_t, result->row_count);
    LAUNCH(look_up_node, result->row_count, nodes, labels, output);
    return output;
}

void restore_groups(Job *job)
{
    const Dataset *dataset = job->dataset;
    Result *result = &job->result;
    if (!dataset->node_groups)
        return;
    /* The first column of every groupable result is a node. */
    add_result_column(result, ENCODING_UINT32,
                      look_up_column(result, result->columns[0], dataset->node_groups));
    result->columns[result->column_count - 1].key_space = SPACE_GROUPS;
    for (Column *column = result->columns; column < result->columns + result->column_count; column++)
        if (column->key_space == SPACE_NODES && dataset->node_keys) {
            column->data = look_up_column(result, *column, dataset->node_keys);
            column->encoding = ENCODING_UINT32;
        }
}
