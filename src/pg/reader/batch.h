/* Rows of one engine table, buffered in local memory until they fill a ring slot. */
#ifndef GPUGRAPH_PG_BATCH_H
#define GPUGRAPH_PG_BATCH_H

#include "pg/base/compat.h"

#include "common/key_format.h"
#include "common/protocol.h"
#include "common/schema.h"
#include "common/size_limits.h"
#include "pg/ipc/channel.h"
#include "pg/query/input.h"

#include "catalog/pg_type.h"

/* The storage properties of a column. It has no pointers, so that it can be copied to parallel workers. */
typedef struct Field {
    Oid type; /* of the elements, for an array */
    Oid collation;
    bool is_array;
    bool is_categorical;
    bool is_by_value;
    int16 length;
    char alignment;
    NameData name;
} Field;

Field describe_field(const InputColumn *column);

typedef struct KeyBuffer {
    KeyFormat format;
    int space;
    uint32 word_count;
    uint64 *words; /* integers are encoded only when they are sent */
    uint32 *lengths;
} KeyBuffer;

typedef struct Batch {
    Channel *channel;
    TableRole table;
    uint32 row_count;
    uint32 width;
    double *values;
    int key_count;
    KeyBuffer keys[MAX_KEY_COLUMNS];
} Batch;

/* The maximum number of bytes that the rows of one page may add to a batch. */
constexpr size_t BATCH_MARGIN = 96 << 10;

/* With the columns that the channel's request gives the table, at their smallest width. */
Batch create_batch(Channel *channel, TableRole table);

/* Raises an error if `length` exceeds MAX_KEY_BYTES. */
void check_key_length(size_t length, const Field *field);

/* Appends the key of row `row`, for any format except KEYS_INTEGER. */
void append_wide_key(KeyBuffer *buffer, uint32 row, Datum key, const Field *field);
void send_batch(Batch *batch);

static inline void append_key(Batch *batch, int column, Datum key, const Field *field)
{
    KeyBuffer *buffer = &batch->keys[column];
    if (buffer->format != KEYS_INTEGER)
        append_wide_key(buffer, batch->row_count, key, field);
    else
        buffer->words[buffer->word_count++] =
            (uint64)(field->type == INT8OID   ? DatumGetInt64(key)
                     : field->type == INT4OID ? DatumGetInt32(key)
                     : field->type == INT2OID ? DatumGetInt16(key)
                                              : (int64)DatumGetObjectId(key));
}

static inline double *get_next_row_values(const Batch *batch)
{
    return batch->values + (size_t)batch->row_count * batch->width;
}

/* Counts the rows whose keys and values have been appended, and sends the batch if it is full. */
static inline void commit_rows(Batch *batch, uint32 row_count)
{
    batch->row_count += row_count;
    size_t bytes = (size_t)batch->row_count * batch->width * sizeof(double);
    for (const KeyBuffer *keys = batch->keys; keys < batch->keys + batch->key_count; keys++)
        bytes += keys->word_count * sizeof(uint64) + (keys->lengths ? batch->row_count * sizeof(uint32) : 0);
    if (bytes > RING_SLOT_BYTES / 2 - BATCH_MARGIN - 64)
        send_batch(batch);
}

#endif
