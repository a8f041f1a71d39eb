#include "backend/bits.h"
#include "backend/device.h"
#include "backend/sort.h"
#include "common/key_format.h"
#include "common/schema.h"
#include "common/size_limits.h"
#include "dataset/dataset.h"
#include "dataset/key_list.h"
#include "dataset/neighborhood.h"
#include "dataset/numbering.h"
#include "dataset/subgraph.h"
#include "primitives/arrays.h"
#include "primitives/id_set.h"
#include "primitives/node_set.h"
#include "runtime/memory.h"

static int compare_key_bytes(Key a, Key b)
{
    int order = memcmp(a.words, b.words, MIN(a.length, b.length) * sizeof(uint64_t));
    return order != 0 ? order : (a.length > b.length) - (a.length < b.length);
}

static uint32_t find_key_id(KeyList keys, Key key)
{
    size_t low = 0, high = keys.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        int order = compare_key_bytes(get_key(keys, middle), key);
        if (order == 0)
            return (uint32_t)middle;
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return NO_NODE;
}

static KeyList get_node_keys(const Dataset *dataset)
{
    return dataset->spaces[SPACE_NODES].keys;
}

Starts locate_starts(const Dataset *start_dataset, const Dataset *graph)
{
    KeyList keys = get_node_keys(start_dataset);
    Starts starts = {start_dataset, NEW(uint32_t, keys.count), 0};
    for (size_t i = 0; i < keys.count; i++) {
        starts.nodes[i] = find_key_id(get_node_keys(graph), get_key(keys, i));
        starts.unknown_count += starts.nodes[i] == NO_NODE;
    }
    return starts;
}

static uint32_t *map_ids(const uint32_t *ids, size_t count, const uint32_t *new_ids)
{
    uint32_t *mapped_ids = NEW_COPY(uint32_t, ids, count);
    relabel_ids(mapped_ids, count, new_ids);
    return mapped_ids;
}

static Table map_key_table(const Table *table, const uint32_t *new_ids)
{
    Table mapped = {.schema = table->schema, .row_count = table->row_count};
    if (table->row_count > 0)
        mapped.keys[0].ids = map_ids(table->keys[0].ids, table->row_count, new_ids);
    return mapped;
}

Table list_argument_nodes(Starts starts, TableRole role)
{
    return map_key_table(&starts.dataset->tables[role], starts.nodes);
}

static uint32_t append_one_key(KeyList *list, Key key)
{
    memcpy(list->words + list->word_count, key.words, key.length * sizeof(uint64_t));
    list->word_count += key.length;
    if (list->starts)
        list->starts[list->count + 1] = list->word_count;
    return (uint32_t)list->count++;
}

static KeyList allocate_merged_keys(KeyList keys, const uint32_t *nodes, size_t node_count,
                                    KeyList start_keys)
{
    size_t word_count = start_keys.word_count;
    for (size_t i = 0; i < node_count; i++)
        word_count += get_key(keys, nodes[i]).length;
    KeyList merged = {.width = keys.width, .words = NEW(uint64_t, word_count)};
    if (!keys.width)
        merged.starts = NEW_ZEROED(uint64_t, node_count + start_keys.count + 1);
    return merged;
}

/*
 * Initializes `derived` with the keys of the sorted `nodes` and of the starts, and with their tables.
 * Returns the new id of each of `nodes`, which must include every known start.
 */
static uint32_t *init_derived_dataset(Dataset *derived, const Dataset *graph, const uint32_t *nodes,
                                      size_t node_count, Starts starts)
{
    TableSchema schemas[TABLE_ROLE_COUNT];
    for (TableRole role = 0; role < TABLE_ROLE_COUNT; role++)
        schemas[role] = starts.dataset->tables[role].schema;
    init_dataset(derived, schemas,
                 (KeyFormat[SPACE_COUNT]){[SPACE_NODES] = graph->spaces[SPACE_NODES].format});
    check_node_count(node_count + starts.unknown_count);

    KeyList keys = get_node_keys(graph), start_keys = get_node_keys(starts.dataset);
    KeyList merged = allocate_merged_keys(keys, nodes, node_count, start_keys);
    uint32_t *new_ids = NEW(uint32_t, node_count), *start_ids = NEW(uint32_t, start_keys.count);
    for (size_t i = 0, start = 0; i < node_count || start < start_keys.count;) {
        int order = start == start_keys.count ? -1
                    : i == node_count
                        ? 1
                        : compare_key_bytes(get_key(keys, nodes[i]), get_key(start_keys, start));
        uint32_t id =
            append_one_key(&merged, order <= 0 ? get_key(keys, nodes[i]) : get_key(start_keys, start));
        if (order <= 0)
            new_ids[i++] = id;
        if (order >= 0)
            start_ids[start++] = id;
    }
    KeySpace *space = &derived->spaces[SPACE_NODES];
    space->keys = merged;
    space->id_count = (uint32_t)merged.count;
    space->is_numbered = true;
    space->is_interned = false;

    for (TableRole role = TABLE_STARTS; role <= TABLE_TARGETS; role++)
        derived->tables[role] = map_key_table(&starts.dataset->tables[role], start_ids);
    RELEASE(start_ids);
    return new_ids;
}

/* For as many edges as the table's row count. */
static void allocate_edge_values(Table *table)
{
    table->width = has_edge_weights(&table->schema);
    table->values = table->width ? NEW(double, table->row_count) : nullptr;
    table->edge_ids = has_column(&table->schema, ROLE_EDGE_ID) ? NEW(int64_t, table->row_count) : nullptr;
}

/* `new_ids` is indexed like the neighborhood's nodes. */
static void write_subgraph_edges(Table *edges, const Table *original, Csr csr, const Neighborhood *found,
                                 const uint32_t *new_ids)
{
    edges->row_count = found->edge_count;
    edges->keys[0].ids = NEW(uint32_t, found->edge_count);
    edges->keys[1].ids = NEW(uint32_t, found->edge_count);
    allocate_edge_values(edges);
    for (size_t e = 0; e < found->edge_count; e++) {
        FollowedEdge edge = found->edges[e];
        edges->keys[0].ids[e] = new_ids[edge.from_index];
        edges->keys[1].ids[e] = new_ids[edge.to_index];
        if (edges->values)
            edges->values[e] = csr.values[edge.entry];
        if (edges->edge_ids)
            edges->edge_ids[e] = original->edge_ids[csr.edge_ids[edge.entry]];
    }
}

static void write_subgraph(Dataset *subgraph, const Dataset *graph, Csr csr, Starts starts,
                           Neighborhood *found)
{
    /* A known start or target is in some row of the input, though perhaps in none of these edges. */
    Table isolated = {.keys[0].ids = NEW(uint32_t, get_node_keys(starts.dataset).count)};
    for (size_t i = 0; i < get_node_keys(starts.dataset).count; i++)
        if (starts.nodes[i] != NO_NODE)
            isolated.keys[0].ids[isolated.row_count++] = insert_node(&found->nodes, starts.nodes[i]);
    if (csr.row_count > 0)
        insert_node(&found->nodes, 0); /* the extension examines the smallest key for a notice */

    size_t node_count = found->nodes.count;
    uint32_t *sorted_nodes = NEW_COPY(uint32_t, found->nodes.nodes, node_count);
    uint32_t *order = create_identity(node_count);
    sort_ids(&sorted_nodes, &order, node_count, count_id_bits(csr.row_count));
    uint32_t *sorted_ids = init_derived_dataset(subgraph, graph, sorted_nodes, node_count, starts);
    uint32_t *new_ids = create_inverse(order, node_count);
    relabel_ids(new_ids, node_count, sorted_ids);

    write_subgraph_edges(&subgraph->tables[TABLE_EDGES], &graph->tables[TABLE_EDGES], csr, found, new_ids);
    subgraph->received_row_count = found->edge_count;
    relabel_ids(isolated.keys[0].ids, isolated.row_count, new_ids);
    subgraph->tables[TABLE_ISOLATED_NODES].row_count = isolated.row_count;
    subgraph->tables[TABLE_ISOLATED_NODES].keys[0].ids = isolated.keys[0].ids;
    RELEASE(sorted_nodes, order, sorted_ids, new_ids);
}

static NodeSet collect_known_nodes(Starts starts, TableRole role)
{
    const Table *table = &starts.dataset->tables[role];
    NodeSet known = create_node_set();
    for (size_t row = 0; row < table->row_count; row++)
        if (starts.nodes[table->keys[0].ids[row]] != NO_NODE)
            insert_node(&known, starts.nodes[table->keys[0].ids[row]]);
    return known;
}

bool extract_reachable_subgraph(Dataset *subgraph, const Dataset *graph, Csr csr, Starts starts,
                                SearchOptions options, size_t max_edge_count)
{
    NodeSet start_nodes = collect_known_nodes(starts, TABLE_STARTS),
            target_nodes = collect_known_nodes(starts, TABLE_TARGETS);
    bool has_targets = starts.dataset->tables[TABLE_TARGETS].schema.roles;
    Neighborhood found;
    bool is_small = explore_neighborhood(&found, csr, &start_nodes, has_targets ? &target_nodes : nullptr,
                                         options, max_edge_count);
    if (is_small)
        write_subgraph(subgraph, graph, csr, starts, &found);
    release_neighborhood(found);
    release_node_set(start_nodes);
    release_node_set(target_nodes);
    return is_small;
}

void copy_graph_with_starts(Dataset *copy, const Dataset *graph, Starts starts)
{
    size_t node_count = get_node_keys(graph).count;
    uint32_t *nodes = create_identity(node_count);
    uint32_t *new_ids = init_derived_dataset(copy, graph, nodes, node_count, starts);
    const TableRole roles[] = {TABLE_EDGES, TABLE_ISOLATED_NODES};
    for (size_t i = 0; i < sizeof roles / sizeof roles[0]; i++) {
        const Table *original = &graph->tables[roles[i]];
        Table *table = &copy->tables[roles[i]];
        table->row_count = original->row_count;
        for (int c = 0; c < table->schema.key_count; c++)
            table->keys[c].ids = map_ids(original->keys[c].ids, table->row_count, new_ids);
        allocate_edge_values(table);
        if (table->values && table->row_count > 0)
            copy_memory(table->values, original->values, table->row_count * sizeof(double));
        if (table->edge_ids && table->row_count > 0)
            copy_memory(table->edge_ids, original->edge_ids, table->row_count * sizeof(int64_t));
        copy->received_row_count += table->row_count;
    }
    RELEASE(nodes, new_ids);
}

void remove_unused_nodes(Dataset *graph)
{
    KeySpace *space = &graph->spaces[SPACE_NODES];
    SpaceColumns columns = list_space_columns(graph, SPACE_NODES);
    IdSet used = find_present_ids(columns, (IdRange){0, space->id_count});
    uint32_t *members = list_id_set_members(used), *new_ids = NEW(uint32_t, space->id_count);
    for (size_t i = 0; i < used.count; i++)
        new_ids[members[i]] = (uint32_t)i;
    KeyList keys = {.width = space->keys.width};
    append_keys(&keys, space->keys, members, used.count);
    for (Table *table = graph->tables; table < graph->tables + TABLE_ROLE_COUNT; table++)
        for (int c = 0; c < table->schema.key_count; c++)
            relabel_ids(table->keys[c].ids, table->row_count, new_ids);
    RELEASE(members, new_ids, space->keys.words, space->keys.starts);
    space->keys = keys;
    space->id_count = (uint32_t)used.count;
    release_id_set(used);
}
