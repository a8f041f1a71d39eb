#include "pg/reader/page_batch.h"

#include "common/descriptor.h"
#include "common/key_format.h"
#include "pg/base/numbers.h"
#include "pg/reader/batch.h"
#include "pg/reader/fit_rows.h"
#include "pg/reader/layout.h"

#include <float.h>
#include <math.h>

#include "access/htup_details.h"
#include "common/int.h"
#include "datatype/timestamp.h"
#include "port/pg_bswap.h"

constexpr double MAX_WEIGHTED_VALUE = 1e150; /* the product of two such values is finite */

bool can_use_page_batches(const Writer *writer)
{
    const Layout *layout = writer->layout;
    if (writer->model)
        return false;
    for (int f = writer->batch.key_count; f < layout->field_count; f++)
        if (layout->fields[f].is_array)
            return false;
    Oid id_type = layout->id_field == NO_FIELD ? INT8OID : layout->fields[layout->id_field].type;
    return id_type == INT8OID || id_type == INT4OID || id_type == INT2OID;
}

#define GATHER(StoredType, TargetType)                                                                       \
    for (size_t i = 0; i < count; i++)                                                                       \
    destination[i * stride] = (TargetType) * (const StoredType *)(view.starts[i] + view.offset)

/* The last word is loaded so that it ends with the text. The tuple header keeps that load inside the page. */
static void gather_texts(KeyBuffer *buffer, uint32 *restrict lengths, FieldView view, size_t row_count)
{
    uint64 *restrict destination = buffer->words + buffer->word_count;
    for (size_t i = 0; i < row_count; i++) {
        const char *text = VARDATA_ANY(view.starts[i] + view.offset);
        size_t bytes = VARSIZE_ANY_EXHDR(view.starts[i] + view.offset), word_count = (bytes + 7) / 8;
        uint64 last_word;
        for (size_t w = 0; w + 1 < word_count; w++)
            memcpy(&destination[w], text + 8 * w, sizeof last_word);
        memcpy(&last_word, text + bytes - sizeof last_word, sizeof last_word);
        if (word_count > 0)
            destination[word_count - 1] = pg_hton64(pg_ntoh64(last_word) << (word_count * 8 - bytes) * 8);
        lengths[i] = (uint32)word_count;
        destination += word_count;
    }
    buffer->word_count = (uint32)(destination - buffer->words);
}

static void gather_ranked_keys(KeyBuffer *buffer, uint32 row, FieldView view, int row_count,
                               const Field *field)
{
    for (int i = 0; i < row_count; i++)
        append_wide_key(buffer, row + i,
                        fetch_att(view.starts[i] + view.offset, field->is_by_value, field->length), field);
}

static void gather_keys(KeyBuffer *buffer, FieldView view, size_t count, Oid type)
{
    uint64 *restrict destination = buffer->words + buffer->word_count;
    const size_t stride = 1;
    if (type == INT8OID)
        GATHER(int64, uint64);
    else if (type == INT4OID)
        GATHER(int32, uint64);
    else if (type == INT2OID)
        GATHER(int16, uint64);
    else if (type == OIDOID)
        GATHER(Oid, uint64);
    else
        for (size_t i = 0; i < count; i++)
            memcpy(destination + 2 * i, view.starts[i] + view.offset, 2 * sizeof(uint64));
    buffer->word_count += (uint32)count * get_key_width(buffer->format);
}

static void gather_doubles(double *restrict destination, size_t stride, FieldView view, size_t count,
                           Oid type)
{
    if (type == FLOAT8OID)
        GATHER(float8, double);
    else if (type == FLOAT4OID)
        GATHER(float4, double);
    else if (type == INT8OID)
        GATHER(int64, double);
    else if (type == INT4OID)
        GATHER(int32, double);
    else if (type == INT2OID)
        GATHER(int16, double);
    else if (type == NUMERICOID)
        for (size_t i = 0; i < count; i++)
            destination[i * stride] =
                convert_short_numeric((const struct varlena *)(view.starts[i] + view.offset));
    else
        GATHER(bool, double);
}

static bool is_array_in_range(const double *values, size_t count, double min_value, double max_value)
{
    bool is_in_range = true;
    for (size_t i = 0; i < count; i++)
        is_in_range &= (values[i] >= min_value) & (values[i] <= max_value);
    return is_in_range;
}

/* False for a NULL id's marker, or for a time that is infinite or out of range. */
static bool gather_integers(int64 *restrict destination, size_t stride, FieldView view, size_t count,
                            Oid type)
{
    if (type == INT4OID || type == DATEOID)
        GATHER(int32, int64);
    else if (type == INT2OID)
        GATHER(int16, int64);
    else
        GATHER(int64, int64);
    bool is_valid = true;
    for (int64 *value = destination; value < destination + count * stride; value += stride) {
        if (type == DATEOID)
            is_valid &= !pg_mul_s64_overflow(*value, USECS_PER_DAY, value) && IS_VALID_TIMESTAMP(*value);
        is_valid &= !TIMESTAMP_NOT_FINITE(*value);
    }
    return is_valid;
}

/* Writes the values of `row_count` edges, from the batch's next row plus `first_row`. */
static bool gather_edge_values(Writer *writer, const FieldView *views, size_t first_row, size_t row_count,
                               int weight_field)
{
    const Layout *layout = writer->layout;
    size_t width = writer->batch.width, column = 0;
    if (width == 0)
        return true;
    double *rows = get_next_row_values(&writer->batch) + first_row * width;
    bool is_valid = true;
    if (writer->has_edge_weights) {
        gather_doubles(rows + column++, width, views[weight_field], row_count,
                       layout->fields[weight_field].type);
        for (size_t i = 0; i < row_count; i++)
            is_valid &= (rows[i * width] >= 0) & (rows[i * width] <= DBL_MAX);
    }
    const int integer_fields[] = {layout->id_field, layout->time_field};
    for (const int *f = integer_fields; f < integer_fields + lengthof(integer_fields); f++)
        if (*f != NO_FIELD)
            is_valid &= gather_integers((int64 *)rows + column++, width, views[*f], row_count,
                                        layout->fields[*f].type);
    return is_valid;
}

static void gather_categories(Writer *writer, double *destination, FieldView view, size_t count, int f)
{
    const Field *field = &writer->layout->fields[f];
    for (size_t i = 0; i < count; i++)
        destination[i * writer->batch.width] = encode_category(
            writer, f, fetch_att(view.starts[i] + view.offset, field->is_by_value, field->length));
}

static bool gather_fit_values(Writer *writer, const FieldView *views, size_t row_count)
{
    const Layout *layout = writer->layout;
    const Batch *batch = &writer->batch;
    double *rows = get_next_row_values(batch), weights[MaxHeapTuplesPerPage];
    size_t width = batch->width, first_column = writer->algorithm->family == FAMILY_DENSE;
    if (layout->weight_field != NO_FIELD) { /* first, since a row of weight 0 must add no category */
        gather_doubles(weights, 1, views[layout->weight_field], row_count,
                       layout->fields[layout->weight_field].type);
        if (!is_array_in_range(weights, row_count, DBL_MIN, DBL_MAX))
            return false;
    }
    for (size_t column = first_column; column < width; column++) {
        size_t f = batch->key_count + column - first_column;
        if (layout->fields[f].is_categorical)
            gather_categories(writer, rows + column, views[f], row_count, (int)f);
        else
            gather_doubles(rows + column, width, views[f], row_count, layout->fields[f].type);
    }
    for (size_t i = 0; i < row_count && first_column; i++)
        rows[i * width] = 1;
    if (layout->weight_field != NO_FIELD) {
        for (size_t i = 0; i < row_count && first_column; i++)
            rows[i * width] = weights[i];
        return is_array_in_range(rows, row_count * width, -MAX_WEIGHTED_VALUE, MAX_WEIGHTED_VALUE);
    }
    return is_array_in_range(rows, row_count * width, -DBL_MAX, DBL_MAX);
}

/* Appends the keys of rows whose values have been written, without committing them. */
static void gather_key_columns(Writer *writer, const FieldView *views, const int *fields, uint32 first_row,
                               int row_count)
{
    Batch *batch = &writer->batch;
    for (int c = 0; c < batch->key_count; c++) {
        KeyBuffer *keys = &batch->keys[c];
        const Field *field = &writer->layout->fields[fields[c]];
        if (can_need_ranks(keys->format))
            gather_ranked_keys(keys, batch->row_count + first_row, views[fields[c]], row_count, field);
        else if (keys->lengths)
            gather_texts(keys, keys->lengths + batch->row_count + first_row, views[fields[c]], row_count);
        else
            gather_keys(keys, views[fields[c]], row_count, field->type);
    }
}

static const int field_orders[2][MAX_KEY_COLUMNS] = {{0, 1, 2, 3}, {1, 0, 2, 3}}; /* forward and reversed */

/* Each direction's edges are the rows in which its cost is not negative. */
static bool try_append_bidirectional_rows(Writer *writer, const FieldView *views, int row_count)
{
    const Layout *layout = writer->layout;
    const int cost_fields[] = {layout->cost_field, layout->reverse_cost_field};
    double costs[2][MaxHeapTuplesPerPage];
    for (int d = 0; d < 2; d++)
        gather_doubles(costs[d], 1, views[cost_fields[d]], row_count, layout->fields[cost_fields[d]].type);
    for (int i = 0; i < row_count; i++)
        if (isnan(costs[0][i]) || isnan(costs[1][i]) || (costs[0][i] < 0 && costs[1][i] < 0))
            return false;

    const char *starts[2][MAX_EDGE_FIELDS][MaxHeapTuplesPerPage + 1];
    FieldView kept_views[2][MAX_EDGE_FIELDS];
    int kept_counts[2] = {};
    for (int d = 0; d < 2; d++) {
        for (int f = 0; f < layout->field_count; f++) {
            int kept_count = 0;
            for (int i = 0; i < row_count; kept_count += costs[d][i++] >= 0)
                starts[d][f][kept_count] = views[f].starts[i];
            kept_views[d][f] = (FieldView){starts[d][f], views[f].offset};
            kept_counts[d] = kept_count;
        }
        if (!gather_edge_values(writer, kept_views[d], d ? kept_counts[0] : 0, kept_counts[d],
                                layout->weight_field == NO_FIELD ? cost_fields[d] : layout->weight_field))
            return false;
    }
    for (int d = 0; d < 2; d++)
        gather_key_columns(writer, kept_views[d], field_orders[d], d ? kept_counts[0] : 0, kept_counts[d]);
    commit_rows(&writer->batch, kept_counts[0] + kept_counts[1]);
    return true;
}

static bool has_valid_edge_values(Writer *writer, const FieldView *views, int row_count)
{
    const Layout *layout = writer->layout;
    double costs[MaxHeapTuplesPerPage];
    if (layout->cost_field != NO_FIELD && layout->cost_field != layout->weight_field) {
        gather_doubles(costs, 1, views[layout->cost_field], row_count,
                       layout->fields[layout->cost_field].type);
        if (!is_array_in_range(costs, row_count, 0, DBL_MAX))
            return false;
    }
    return gather_edge_values(writer, views, 0, row_count, layout->weight_field);
}

static bool try_append_rows(Writer *writer, const FieldView *views, int row_count)
{
    bool is_graph = writer->algorithm->family == FAMILY_GRAPH;
    if (!(is_graph ? has_valid_edge_values(writer, views, row_count)
                   : gather_fit_values(writer, views, row_count)))
        return false;
    gather_key_columns(writer, views, field_orders[0], 0, row_count);
    commit_rows(&writer->batch, row_count);
    return true;
}

bool try_append_page_rows(Writer *writer, const FieldView *views, int row_count)
{
    bool is_bidirectional = writer->layout->reverse_cost_field != NO_FIELD;
    /* A key takes at most its stored bytes and three words, and one column can be two keys. */
    size_t max_bytes =
        row_count * (writer->batch.width + 3 * (size_t)writer->batch.key_count) * sizeof(double) +
        2 * (size_t)BLCKSZ;
    if ((1 + is_bidirectional) * max_bytes > BATCH_MARGIN ||
        !(is_bidirectional ? try_append_bidirectional_rows : try_append_rows)(writer, views, row_count))
        return false;
    writer->read_row_count += row_count;
    return true;
}
