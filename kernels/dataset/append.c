#include "dataset/append.h"

#include "backend/bits.h"
#include "backend/device.h"
#include "dataset/dictionary.h"
#include "dataset/key_list.h"
#include "primitives/arrays.h"

static bool is_batch_full(KeyList pending)
{
    return pending.count >= get_key_batch_size() || pending.word_count >= 4 * get_key_batch_size();
}

static void reserve_key_column(Dataset *dataset, const Chunk *chunk, int c)
{
    Table *table = &dataset->tables[chunk->table];
    KeySpace *space = &dataset->spaces[table->schema.key_spaces[c]];
    KeyColumn *column = &table->keys[c];
    KeyList *pending = &column->pending;

    if (chunk->keys[c].offsets)
        space->base = chunk->keys[c].base;
    else
        space->is_interned = true;
    if (pending->count > 0 && (chunk->keys[c].offsets || is_batch_full(*pending)))
        intern_column(space, column, table->row_count);

    RESERVE(column->ids, table->row_count + chunk->row_count);
    if (chunk->keys[c].words)
        RESERVE(pending->words, pending->word_count + chunk->keys[c].word_count);
    if (chunk->keys[c].lengths)
        RESERVE(column->pending_lengths, pending->count + chunk->row_count);
}

static void store_keys(Table *table, const Chunk *chunk, int c)
{
    KeyColumn *column = &table->keys[c];
    KeyList *pending = &column->pending;
    if (chunk->keys[c].offsets) {
        copy_memory(column->ids + table->row_count, chunk->keys[c].offsets,
                    chunk->row_count * sizeof(uint32_t));
        return;
    }
    copy_memory(pending->words + pending->word_count, chunk->keys[c].words,
                chunk->keys[c].word_count * sizeof(uint64_t));
    if (chunk->keys[c].lengths)
        copy_memory(column->pending_lengths + pending->count, chunk->keys[c].lengths,
                    chunk->row_count * sizeof(uint32_t));
    pending->count += chunk->row_count;
    pending->word_count += chunk->keys[c].word_count;
}

DEVICE_INLINE void split_edge_values(size_t i, const int64_t *rows, uint32_t width, Table table)
{
    const int64_t *value = rows + i * width;
    if (table.width > 0)
        table.values[table.row_count + i] = bits_to_double((uint64_t)*value++);
    if (table.edge_ids)
        table.edge_ids[table.row_count + i] = *value++;
    if (table.times)
        table.times[table.row_count + i] = *value;
}

static void store_values(Table *table, const Chunk *chunk)
{
    size_t row_count = table->row_count + chunk->row_count, value_count = chunk->row_count * chunk->width;
    bool has_ids = has_column(&table->schema, ROLE_EDGE_ID),
         has_times = has_column(&table->schema, ROLE_TIME);
    table->width = chunk->width - has_ids - has_times;
    if (table->width > 0)
        RESERVE(table->values, row_count * table->width);
    if (has_ids)
        RESERVE(table->edge_ids, row_count);
    if (has_times)
        RESERVE(table->times, row_count);
    if (!has_ids && !has_times) {
        copy_memory(table->values + table->row_count * table->width, chunk->values,
                    value_count * sizeof(double));
        return;
    }
    int64_t *rows = NEW_COPY(int64_t, chunk->values, value_count);
    LAUNCH(split_edge_values, chunk->row_count, rows, chunk->width, *table);
    RELEASE(rows);
}

void append_chunk(Dataset *dataset, const Chunk *chunk)
{
    Table *table = &dataset->tables[chunk->table];
    for (int c = 0; c < table->schema.key_count; c++)
        reserve_key_column(dataset, chunk, c);
    if (chunk->width > 0)
        store_values(table, chunk);
    for (int c = 0; c < table->schema.key_count; c++)
        store_keys(table, chunk, c);
    table->row_count += chunk->row_count;
}
