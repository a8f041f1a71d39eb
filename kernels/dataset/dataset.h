/*
 * A call's input. Rows are appended, then the keys are numbered, and from then on the dataset is immutable
 * unless the job owns it (job.h).
 */
#ifndef GPUGRAPH_DATASET_H
#define GPUGRAPH_DATASET_H

#include "common/key_format.h"
#include "common/schema.h"
#include "common/size_limits.h"
#include "dataset/key_list.h"
#include "runtime/owner.h"

/*
 * Integer keys near `base` are stored as 32-bit offsets from it. Once any key does not fit, the space is
 * interned: its keys get codes in insertion order. Numbering then converts either to ranks in key order.
 */
typedef struct KeySpace {
    KeyFormat format;
    bool is_interned;
    bool is_numbered;
    int64_t base;
    KeyList keys;
    uint64_t *slots; /* hash table (dictionary.h); rebuilt when missing */
    size_t slot_count;
    uint32_t id_count; /* once numbered; below keys.count if equal keys have several representations */
} KeySpace;

/* `ids` contains `coded_count` codes, then offsets. The last `pending.count` rows have neither yet. */
typedef struct KeyColumn {
    uint32_t *ids;
    size_t coded_count;
    KeyList pending;
    uint32_t *pending_lengths;
} KeyColumn;

typedef struct Table {
    TableSchema schema;
    size_t row_count;
    uint32_t width; /* of `values` */
    KeyColumn keys[MAX_KEY_COLUMNS];
    double *values;            /* row-major */
    int64_t *edge_ids, *times; /* the values with these roles, which are not in `values` */
} Table;

typedef struct Dataset {
    Owner owner;
    KeySpace spaces[SPACE_COUNT];
    Table tables[TABLE_ROLE_COUNT];
    /* With group_by, a node is a pair of a group and a key (groups.h). NULL node_keys means that they are the
     * ids. */
    uint32_t *node_groups, *node_keys;
    size_t received_row_count; /* in all tables, before any streaming reduction */
} Dataset;

/* Input rows in host memory. */
typedef struct Chunk {
    TableRole table;
    size_t row_count;
    uint32_t width;
    const double *values;
    struct {
        const uint32_t *offsets; /* from `base`; NULL if the keys are in `words` */
        int64_t base;
        const uint64_t *words;
        size_t word_count;
        const uint32_t *lengths;
    } keys[MAX_KEY_COLUMNS];
} Chunk;

#ifdef __cplusplus
extern "C" {
#endif

/* `schemas` has an element for each table role, and `formats` one for each key space. */
void init_dataset(Dataset *dataset, const TableSchema *schemas, const KeyFormat *formats);

/* Registers the table's blocks with `owner`. */
void own_table(Owner *owner, Table *table);

/* Releases the rows of a table that the job may overwrite. */
void clear_table(Table *table);

/* The index in `keys` of the column; an error if the table has none. */
int find_key_column(const Table *table, ColumnRole role);

#ifdef __cplusplus
}
#endif

/* Whether only the extension can compare the keys. */
static inline bool needs_ranks(const KeySpace *space)
{
    return space->format == KEYS_RANKED ||
           (space->format == KEYS_NUMERIC && space->keys.word_count != space->keys.count);
}

static inline uint32_t *get_key_ids(const Table *table, ColumnRole role)
{
    return table->keys[find_key_column(table, role)].ids;
}

#endif
