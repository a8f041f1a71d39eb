#include "pg/reader/batch.h"

#include "pg/base/numbers.h"
#include "pg/ipc/progress.h"
#include "pg/keys/keys.h"

#include "utils/lsyscache.h"

/* Rows have equal widths, so a row that exceeds half a slot is alone in its batch. */
static_assert((MAX_TERMS + 2 + MAX_KEY_COLUMNS * (MAX_KEY_WORDS + 1)) * sizeof(uint64) <= RING_SLOT_BYTES,
              "a row must fit a slot");

Field describe_field(const InputColumn *column)
{
    Field field = {.type = column->type, .collation = column->collation};
    get_typlenbyvalalign(field.type, &field.length, &field.is_by_value, &field.alignment);
    strlcpy(NameStr(field.name), column->name, NAMEDATALEN);
    return field;
}

Batch create_batch(Channel *channel, TableRole table)
{
    const Request *request = &channel->control->request;
    TableSchema schema = resolve_request_schema(request, table);
    Batch batch = {
        .channel = channel, .table = table, .width = schema.min_width, .key_count = schema.key_count};
    batch.values = batch.width > 0 ? palloc(RING_SLOT_BYTES) : nullptr;
    for (int c = 0; c < batch.key_count; c++) {
        KeyBuffer *buffer = &batch.keys[c];
        buffer->space = schema.key_spaces[c];
        buffer->format = request->key_formats[buffer->space];
        buffer->words = palloc(RING_SLOT_BYTES);
        buffer->lengths = get_key_width(buffer->format) ? nullptr : palloc(RING_SLOT_BYTES / 2);
    }
    return batch;
}

void check_key_length(size_t length, const Field *field)
{
    if (length > MAX_KEY_BYTES)
        ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                errmsg("a key in column \"%s\" has %zu bytes, which exceeds the limit of %d",
                       NameStr(field->name), length, MAX_KEY_BYTES));
}

void append_wide_key(KeyBuffer *buffer, uint32 row, Datum key, const Field *field)
{
    const void *bytes = field->is_by_value ? (void *)&key : DatumGetPointer(key);
    size_t length = field->is_by_value ? sizeof key : (size_t)field->length;
    if (field->length < 0) {
        struct varlena *value = PG_DETOAST_DATUM_PACKED(key);
        bytes = VARDATA_ANY(value);
        length = VARSIZE_ANY_EXHDR(value);
        if (buffer->format == KEYS_NUMERIC &&
            try_convert_numeric_to_int64(value, (int64 *)&buffer->words[buffer->word_count])) {
            buffer->word_count++;
            buffer->lengths[row] = 1;
            return;
        }
    }
    check_key_length(length, field);

    uint32 first_word = buffer->word_count;
    if (can_need_ranks(buffer->format))
        buffer->words[buffer->word_count++] = compute_key_header(bytes, length);
    uint64 *words = buffer->words + buffer->word_count;
    words[length / 8] = 0;
    memcpy(words, bytes, length);
    buffer->word_count += (uint32)(length + 7) / 8;
    if (buffer->lengths)
        buffer->lengths[row] = buffer->word_count - first_word;
}

/* The first writer sets the shared base 2^31 below its `key`, within the range of bigint. */
static int64 get_or_set_base(uint64 *shared_base, int64 key)
{
    int64 min_key = PG_INT64_MIN + ((int64)1 << 31), max_key = PG_INT64_MAX - ((int64)1 << 32);
    uint64 proposed = (uint64)(Max(min_key, Min(max_key, key)) - ((int64)1 << 31)) | 1;
    uint64 previous = __sync_val_compare_and_swap(shared_base, 0, proposed);
    return (int64)(previous ? previous : proposed);
}

static bool write_offsets(uint32 *restrict offsets, const uint64 *restrict keys, uint32 count, uint64 base)
{
    uint64 high_bits = 0;
    for (size_t i = 0; i < count; i++) {
        offsets[i] = (uint32)(keys[i] - base);
        high_bits |= keys[i] - base;
    }
    return high_bits >> 32 == 0;
}

static void write_words(uint64 *restrict destination, const KeyBuffer *buffer, uint32 row_count)
{
    if (buffer->format == KEYS_INTEGER) {
        for (size_t i = 0; i < row_count; i++)
            destination[i] = encode_integer_key((int64)buffer->words[i]);
        return;
    }
    memcpy(destination, buffer->words, buffer->word_count * sizeof(uint64));
    if (buffer->format == KEYS_NUMERIC)
        for (size_t i = 0, word = 0; i < row_count; word += buffer->lengths[i++])
            if (buffer->lengths[i] == 1)
                destination[word] = encode_integer_key((int64)buffer->words[word]);
}

/* Returns the bytes written. */
static size_t write_keys(const Batch *batch, const KeyBuffer *buffer, char *destination, Message *message,
                         int column)
{
    SharedInputState *input_state = &batch->channel->control->input_state;
    if (can_be_integers(buffer->format) && !input_state->has_wide_keys[buffer->space]) {
        if (buffer->word_count == batch->row_count) {
            message->bases[column] =
                get_or_set_base(&input_state->bases[buffer->space], (int64)buffer->words[0]);
            message->has_offsets[column] = write_offsets((uint32 *)destination, buffer->words,
                                                         batch->row_count, (uint64)message->bases[column]);
        }
        if (message->has_offsets[column])
            return align_to_word(batch->row_count * sizeof(uint32));
        input_state->has_wide_keys[buffer->space] = true;
    }
    message->word_counts[column] = buffer->word_count;
    size_t bytes = buffer->word_count * sizeof(uint64);
    write_words((uint64 *)destination, buffer, batch->row_count);
    if (!buffer->lengths)
        return bytes;
    memcpy(destination + bytes, buffer->lengths, batch->row_count * sizeof(uint32));
    return bytes + align_to_word(batch->row_count * sizeof(uint32));
}

static void send_rows(const Batch *batch)
{
    Message message = {
        .kind = MESSAGE_ROWS, .table = batch->table, .row_count = batch->row_count, .width = batch->width};
    char *destination = acquire_ring_slot(batch->channel, &message);
    size_t value_bytes = (size_t)batch->row_count * batch->width * sizeof(double);
    if (value_bytes > 0)
        memcpy(destination, batch->values, value_bytes);
    destination += value_bytes;
    for (int c = 0; c < batch->key_count; c++)
        destination += write_keys(batch, &batch->keys[c], destination, &message, c);
    send_message(batch->channel, message);
}

void send_batch(Batch *batch)
{
    if (batch->row_count == 0)
        return;
    send_rows(batch);
    __atomic_fetch_add(&batch->channel->control->input_state.sent_row_count, batch->row_count,
                       __ATOMIC_RELAXED);
    batch->row_count = 0;
    for (int c = 0; c < batch->key_count; c++)
        batch->keys[c].word_count = 0;
}
