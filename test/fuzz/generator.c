#include "generator.h"

#include "common/descriptor.h"
#include "common/key_format.h"
#include "common/schema.h"
#include "common/size_limits.h"

#include <float.h>
#include <math.h>
#include <string.h>

static constexpr uint32_t MAX_ROW_COUNT = 128;
static constexpr uint32_t MAX_KEY_COUNT = 48;
static constexpr uint32_t MAX_TERM_COUNT = 6;
static constexpr uint32_t MAX_ITERATION_COUNT = 24;

static double generate_option(Bytes *bytes, const OptionDescriptor *option)
{
    static const double values[] = {0, 1e-10, 1e-3, 0.5, 0.85, 1, 20, DBL_MAX};
    if (option->type <= OPTION_INTERVAL)
        return fmin(fmax(READ_ELEMENT(bytes, values), option->min_value), option->max_value);
    if (option->is_nullable && strcmp(option->name, "max_iterations") != 0 && read_below(bytes, 2))
        return option->null_value;
    /* The number of cycles is exponential in max_length. */
    double range = fmin(option->max_value - option->min_value,
                        strstr(option->name, "_length") ? 4 : MAX_ITERATION_COUNT);
    return option->min_value + read_below(bytes, (uint32_t)range + 1);
}

Request generate_request(Generator *generator)
{
    static const int64_t bases[] = {0, -20, INT64_MIN, INT64_MAX - UINT32_MAX};
    static const uint32_t strides[] = {1, 1, 37, UINT32_MAX / MAX_KEY_COUNT};
    Bytes *bytes = &generator->bytes;
    Request request = {.algorithm_id = read_below(bytes, algorithm_count)};
    request.settings.thread_count = 1 + (int32_t)read_below(bytes, 8);
    request.settings.debug_kernels = read_below(bytes, 2);

    const Algorithm *algorithm = algorithms[request.algorithm_id];
    if (algorithm->fixed_options)
        memcpy(request.options, algorithm->fixed_options, algorithm->fixed_options_size);
    for (int i = 0; i < count_options(algorithm); i++)
        if (has_option_field(&algorithm->options[i]))
            store_option(&algorithm->options[i], request.options,
                         generate_option(bytes, &algorithm->options[i]));
    for (TableRole role = 0; role < TABLE_ROLE_COUNT; role++) {
        request.optional_roles[role] = role == TABLE_ISOLATED_NODES ? request.optional_roles[TABLE_EDGES]
                                       : read_below(bytes, 2)       ? ~(RoleSet)0
                                                                    : 0;
        TableSchema schema = resolve_schema(algorithm, role, request.optional_roles[role]);
        for (int c = 0; c < schema.key_count; c++)
            request.key_formats[schema.key_spaces[c]] = KEYS_INTEGER + read_below(bytes, KEYS_RANKED);
    }

    for (int s = 0; s < SPACE_COUNT; s++)
        generator->key_counts[s] = 1 + read_below(bytes, s == SPACE_GROUPS ? 4 : MAX_KEY_COUNT);
    generator->key_base = READ_ELEMENT(bytes, bases);
    generator->key_stride = READ_ELEMENT(bytes, strides);
    generator->term_count = 1 + read_below(bytes, MAX_TERM_COUNT);
    generator->has_extreme_values = read_rare_flag(bytes, 4);
    return request;
}

uint32_t generate_row_count(Generator *generator, TableRole role)
{
    Bytes *bytes = &generator->bytes;
    switch (role) {
    case TABLE_EDGES:
    case TABLE_MATRIX:
    case TABLE_MATCH_VALUES:
    case TABLE_RANKED_MATCH_VALUES:
        return read_below(bytes, MAX_ROW_COUNT);
    case TABLE_OBSERVATIONS:
        return 1 + read_below(bytes, MAX_ROW_COUNT);
    case TABLE_CATEGORIES:
        return 0;
    case TABLE_MODEL:
        return generator->term_count;
    case TABLE_BOUNDS:
    case TABLE_PENALTY_FACTORS:
        return read_below(bytes, 2) * generator->term_count;
    case TABLE_RESPONSES: /* one for each row key, except where a missing or repeated one is tested */
        return read_rare_flag(bytes, 16) ? 1 + read_below(bytes, MAX_KEY_COUNT)
                                         : generator->key_counts[SPACE_ROWS];
    default:
        return read_below(bytes, 4);
    }
}

/* Finite and not negative. */
static double generate_magnitude(Generator *generator)
{
    static const double extremes[] = {-0.0, DBL_TRUE_MIN, DBL_MIN, 1e-160, 1e-17, 1e17, 1e160, DBL_MAX};
    Bytes *bytes = &generator->bytes;
    return generator->has_extreme_values && read_rare_flag(bytes, 8) ? READ_ELEMENT(bytes, extremes)
                                                                     : read_below(bytes, 16) / 4.0;
}

/* Its product with the square root of `weight` is finite. */
static double generate_value(Generator *generator, double weight)
{
    double value = generate_magnitude(generator);
    return !isfinite(value * sqrt(weight)) ? 1 : read_below(&generator->bytes, 2) ? -value : value;
}

static void generate_row_values(Generator *generator, const TableSchema *schema, TableRole role,
                                uint32_t width, double *row)
{
    /* Every combination is feasible with sum_to_one. */
    static const double lower_bounds[] = {-INFINITY, -1, 0, 0.125}, upper_bounds[] = {1, 2, INFINITY};
    Bytes *bytes = &generator->bytes;
    if (role == TABLE_BOUNDS) {
        row[0] = READ_ELEMENT(bytes, lower_bounds);
        row[1] = READ_ELEMENT(bytes, upper_bounds);
    } else if (role == TABLE_OBSERVATIONS) {
        row[0] = generate_magnitude(generator);
        if (row[0] == 0 && !has_column(schema, ROLE_GROUP))
            row[0] = 1;
        for (uint32_t i = 1; i < width; i++)
            row[i] = generate_value(generator, row[0]);
    } else if (has_column(schema, ROLE_LENGTH)) {
        for (uint32_t i = 0; i < width; i++)
            row[i] = i == 0 && read_rare_flag(bytes, 64) ? INFINITY : generate_magnitude(generator);
    } else {
        for (uint32_t i = 0; i < width; i++)
            row[i] = i == 0 && has_column(schema, ROLE_VALUE) ? generate_value(generator, 1)
                                                              : generate_magnitude(generator);
    }
}

/* Returns the number of words written. Long keys share a prefix, so that sorting them has ties. */
static uint32_t encode_key(const Generator *generator, KeyFormat format, uint32_t key_index, uint64_t *words)
{
    uint32_t word_count = get_key_width(format);
    if (format == KEYS_NUMERIC)
        word_count = key_index % 16 == 15 ? 2 : 1;
    else if (word_count == 0)
        word_count = 1 + key_index % 3;
    if (format == KEYS_TEXT && key_index == 0)
        return 0;
    for (uint32_t w = 0; w + 1 < word_count; w++)
        words[w] = 0x6161616161616161;
    uint64_t integer = (uint64_t)generator->key_base + (uint64_t)key_index * generator->key_stride;
    words[word_count - 1] = can_be_integers(format) ? __builtin_bswap64(integer ^ 1ULL << 63) : key_index + 1;
    return word_count;
}

/* Returns the number of bytes written. */
static size_t generate_keys(Generator *generator, const Dataset *dataset, Message *message, int column,
                            uint32_t first_row, char *output)
{
    KeySpaceId space = dataset->tables[message->table].schema.key_spaces[column];
    KeyFormat format = dataset->spaces[space].format;
    uint32_t lengths[MAX_ROW_COUNT];
    message->has_offsets[column] = can_be_integers(format) && !read_rare_flag(&generator->bytes, 8);
    message->bases[column] = generator->key_base;
    for (uint32_t row = 0; row < message->row_count; row++) {
        uint32_t choice = message->table == TABLE_RESPONSES ? first_row + row : read_byte(&generator->bytes);
        uint32_t key_index = choice % generator->key_counts[space];
        if (message->has_offsets[column]) {
            ((uint32_t *)output)[row] = key_index * generator->key_stride;
            continue;
        }
        lengths[row] =
            encode_key(generator, format, key_index, (uint64_t *)output + message->word_counts[column]);
        message->word_counts[column] += lengths[row];
    }
    size_t word_bytes = message->word_counts[column] * sizeof(uint64_t);
    size_t length_bytes = message->row_count * sizeof(uint32_t);
    if (message->has_offsets[column])
        return align_to_word(length_bytes);
    if (get_key_width(format))
        return word_bytes;
    memcpy(output + word_bytes, lengths, length_bytes);
    return word_bytes + align_to_word(length_bytes);
}

Message generate_rows(Generator *generator, const Dataset *dataset, TableRole role, uint32_t first_row,
                      uint32_t row_count, char *ring_slot)
{
    const TableSchema *schema = &dataset->tables[role].schema;
    uint32_t width = schema->min_width + (has_column(schema, ROLE_TERMS) ? generator->term_count - 1 : 0);
    Message message = {.kind = MESSAGE_ROWS, .table = role, .row_count = row_count, .width = width};
    for (uint32_t row = 0; row < row_count; row++, ring_slot += width * sizeof(double))
        generate_row_values(generator, schema, role, width, (double *)ring_slot);
    for (int c = 0; c < schema->key_count; c++)
        ring_slot += generate_keys(generator, dataset, &message, c, first_row, ring_slot);
    return message;
}
