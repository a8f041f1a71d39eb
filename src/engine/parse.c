#include "engine/parse.h"

#include "common/cache_protocol.h"
#include "common/error_code.h"
#include "common/key_format.h"
#include "common/schema.h"
#include "common/size_limits.h"
#include "runtime/error.h"

static void check_range(const char *field, double value, double min_value, double max_value)
{
    if (!(value >= min_value && value <= max_value))
        raise_error(ERROR_INTERNAL, "the engine received %s %.17g, outside the valid range %.17g to %.17g",
                    field, value, min_value, max_value);
}

static void check_options(const Algorithm *algorithm, const void *options)
{
    for (int i = 0; i < count_options(algorithm); i++) {
        const OptionDescriptor *option = &algorithm->options[i];
        if (!has_option_field(option))
            continue;
        double value = load_option(option, options);
        if (!option->is_nullable || value != option->null_value)
            check_range(option->name, value, option->min_value, option->max_value);
    }
}

static void check_settings(const Settings *settings)
{
    check_range("gpugraph.device", settings->device, DEVICE_AUTO, DEVICE_GPU);
    check_range("gpugraph.threads", settings->thread_count, 1, MAX_THREADS);
    check_range("gpugraph.max_gpu_connections", settings->gpu_slot_count, 0, MAX_GPU_SLOTS);
    check_range("gpugraph.idle_timeout", settings->idle_timeout_ms, 0, INT32_MAX);
}

void check_selection(const Selection *selection, int column_count)
{
    int max_column = column_count - 1;
    check_range("predicate count", selection->predicate_count, 0, MAX_PREDICATES);
    check_range("sort key count", selection->sort_key_count, 0, MAX_SORT_KEYS);
    check_range("operand count", selection->operand_count, 0, MAX_OPERANDS);
    const uint16_t *starts = selection->operand_starts;
    for (uint32_t i = 0; i < selection->operand_count; i++)
        check_range("operand end", starts[i + 1], starts[i], MAX_OPERAND_WORDS);
    for (uint32_t k = 0; k < selection->sort_key_count; k++)
        check_range("sort column", selection->sort_keys[k].column, 0, max_column);
    for (uint32_t p = 0; p < selection->predicate_count; p++) {
        Predicate predicate = selection->predicates[p];
        check_range("predicate column", predicate.column, 0, max_column);
        if (predicate.other_column != NO_COLUMN)
            check_range("predicate column", predicate.other_column, 0, max_column);
        check_range("operand range", predicate.first_operand + predicate.operand_count, 0,
                    selection->operand_count);
    }
}

void parse_request(const Request *request, Dataset *dataset)
{
    check_settings(&request->settings);
    check_range("algorithm id", request->algorithm_id, 0, algorithm_count - 1);
    const Algorithm *algorithm = algorithms[request->algorithm_id];
    check_options(algorithm, request->options);
    check_range("cache action", request->cache.action, CACHE_BYPASS,
                algorithm->family == FAMILY_GRAPH && request->cache.graph_id != 0 ? CACHE_LOAD
                                                                                  : CACHE_BYPASS);

    TableSchema schemas[TABLE_ROLE_COUNT];
    bool is_used[SPACE_COUNT] = {};
    for (TableRole role = 0; role < TABLE_ROLE_COUNT; role++) {
        schemas[role] = resolve_request_schema(request, role);
        for (int c = 0; c < schemas[role].key_count; c++)
            is_used[schemas[role].key_spaces[c]] = true;
    }
    for (int s = 0; s < SPACE_COUNT; s++)
        check_range("key format", request->key_formats[s], is_used[s] ? KEYS_INTEGER : KEYS_ABSENT,
                    is_used[s] ? KEYS_RANKED : KEYS_ABSENT);
    init_dataset(dataset, schemas, request->key_formats);
}

typedef struct Cursor {
    const char *ring_slot;
    size_t offset;
} Cursor;

static const void *read_array(Cursor *cursor, const char *name, size_t count, size_t element_size)
{
    size_t max_count = (RING_SLOT_BYTES - cursor->offset) / element_size;
    check_range(name, (double)count, 0, (double)max_count);
    const void *start = cursor->ring_slot + cursor->offset;
    cursor->offset += align_to_word(count * element_size);
    return start;
}

static void parse_keys(const KeySpace *space, const Message *message, int c, Cursor *cursor, Chunk *chunk)
{
    check_range("has_offsets", message->has_offsets[c], 0, can_be_integers(space->format));
    if (message->has_offsets[c]) {
        chunk->keys[c].offsets = read_array(cursor, "key offset count", chunk->row_count, sizeof(uint32_t));
        chunk->keys[c].base = message->bases[c];
        return;
    }
    double fixed_word_count = (double)chunk->row_count * space->keys.width;
    if (space->keys.width)
        check_range("key word count", message->word_counts[c], fixed_word_count, fixed_word_count);
    chunk->keys[c].word_count = message->word_counts[c];
    chunk->keys[c].words = read_array(cursor, "key word count", message->word_counts[c], sizeof(uint64_t));
    if (!space->keys.width) /* intern_column() checks the sum of the lengths */
        chunk->keys[c].lengths = read_array(cursor, "key length count", chunk->row_count, sizeof(uint32_t));
}

Chunk parse_rows(const Dataset *dataset, const Message *message, const char *ring_slot)
{
    check_range("table role", message->table, 0, TABLE_ROLE_COUNT - 1);
    const Table *table = &dataset->tables[message->table];
    check_range("row count", message->row_count, 1, table->schema.roles ? UINT32_MAX : 0);
    /* The first chunk determines the width. */
    bool is_width_known = table->width > 0 && table->schema.min_width < table->schema.max_width;
    check_range("row width", message->width, is_width_known ? table->width : table->schema.min_width,
                is_width_known ? table->width : table->schema.max_width);
    Cursor cursor = {ring_slot, 0};
    Chunk chunk = {.table = message->table, .row_count = message->row_count, .width = message->width};
    chunk.values = read_array(&cursor, "value count", chunk.row_count * chunk.width, sizeof(double));
    for (int c = 0; c < table->schema.key_count; c++)
        parse_keys(&dataset->spaces[table->schema.key_spaces[c]], message, c, &cursor, &chunk);
    return chunk;
}
