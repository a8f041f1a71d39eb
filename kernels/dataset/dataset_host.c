/* The parts of dataset.h that are the same on both back ends. */
#include "common/error_code.h"
#include "common/key_format.h"
#include "common/schema.h"
#include "dataset/dataset.h"
#include "runtime/error.h"
#include "runtime/owner.h"

void own_table(Owner *owner, Table *table)
{
    OWN(owner, table->values);
    if (has_column(&table->schema, ROLE_EDGE_ID))
        OWN(owner, table->edge_ids);
    if (has_column(&table->schema, ROLE_TIME))
        OWN(owner, table->times);
    for (KeyColumn *column = table->keys; column < table->keys + table->schema.key_count; column++) {
        OWN(owner, column->ids);
        OWN(owner, column->pending.words);
        OWN(owner, column->pending_lengths);
    }
}

void init_dataset(Dataset *dataset, const TableSchema *schemas, const KeyFormat *formats)
{
    *dataset = (Dataset){};
    OWN(&dataset->owner, dataset->node_groups);
    OWN(&dataset->owner, dataset->node_keys);
    for (int s = 0; s < SPACE_COUNT; s++) {
        KeySpace *space = &dataset->spaces[s];
        space->format = formats[s];
        space->is_interned = !can_be_integers(formats[s]);
        space->keys.width = get_key_width(formats[s]);
        OWN(&dataset->owner, space->keys.words);
        OWN(&dataset->owner, space->keys.starts);
        OWN(&dataset->owner, space->slots);
    }
    for (TableRole t = 0; t < TABLE_ROLE_COUNT; t++) {
        Table *table = &dataset->tables[t];
        table->schema = schemas[t];
        for (int c = 0; c < table->schema.key_count; c++)
            table->keys[c].pending.width = get_key_width(formats[table->schema.key_spaces[c]]);
        own_table(&dataset->owner, table);
    }
}

void clear_table(Table *table)
{
    Owner owner = {};
    own_table(&owner, table);
    release_owned_blocks(&owner);
    table->row_count = 0;
}

int find_key_column(const Table *table, ColumnRole role)
{
    for (int c = 0; c < table->schema.key_count; c++)
        if (table->schema.key_roles[c] == role)
            return c;
    raise_error(ERROR_INTERNAL, "the table has no key column with role %d", role);
}
