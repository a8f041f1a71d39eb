#include "pg/result/result.h"

#include "common/descriptor.h"
#include "common/key_format.h"
#include "common/result_format.h"
#include "common/schema.h"
#include "pg/ipc/engine_errors.h"

#include "utils/array.h"

static_assert(sizeof(Datum) == 8, "gpugraph needs a 64-bit server");

static bool has_valid_ids(const ResultColumn *column, uint64 key_count)
{
    const uint32 *ids = column->data;
    uint32 shift = column->is_nullable, max_id = 0; /* the shift wraps NO_NODE around to 0 */
    for (uint64 row = 0; row < column->row_count; row++)
        max_id = Max(max_id, ids[row] + shift);
    return column->row_count == 0 || max_id < key_count + shift;
}

static void decode_key_column(ResultColumn *column, Encoding encoding, Keys *keys, Oid type)
{
    bool is_row_index = encoding == ENCODING_ROW_INDEX;
    require_valid_reply(is_row_index ? column->row_count <= keys->count
                                     : encoding == ENCODING_UINT32 && has_valid_ids(column, keys->count));
    set_key_output_type(keys, type);
    column->keys = keys;
    column->data = is_row_index ? nullptr : column->data;
    column->decoding = keys->type.format != KEYS_INTEGER || keys->cast ? DECODE_KEY
                       : is_row_index                                  ? DECODE_INTEGER_KEY_BY_ROW
                                                                       : DECODE_INTEGER_KEY;
}

/* `type` is the column's SQL type, which must be the descriptor's. */
static Decoding choose_value_decoding(ResultType result_type, Encoding encoding, Oid type)
{
    static const struct {
        ResultType result_type;
        Encoding encoding;
        Oid type;
        Decoding decoding;
    } decodings[] = {
        {RESULT_INT32, ENCODING_UINT32, INT4OID, DECODE_UINT32},
        {RESULT_INT64, ENCODING_UINT32, INT8OID, DECODE_UINT32},
        {RESULT_INT64, ENCODING_INT64, INT8OID, DECODE_INT64},
        {RESULT_FLOAT64, ENCODING_FLOAT64, FLOAT8OID, DECODE_FLOAT64},
        {RESULT_FLOAT64_ARRAY, ENCODING_FLOAT64, FLOAT8ARRAYOID, DECODE_FLOAT64_ARRAY},
        {RESULT_BOOL, ENCODING_BOOL, BOOLOID, DECODE_BOOL},
    };
    size_t i = 0;
    while (i < lengthof(decodings) && (decodings[i].result_type != result_type ||
                                       decodings[i].encoding != encoding || decodings[i].type != type))
        i++;
    require_valid_reply(i < lengthof(decodings));
    return decodings[i].decoding;
}

void decode_reply(CallResult *result, const Task *task, TupleDesc tuple_descriptor, uint32 omitted_columns,
                  const Reply *reply, void **arrays)
{
    const Algorithm *algorithm = task->call->algorithm;
    require_valid_reply(reply->column_count == (uint32)tuple_descriptor->natts &&
                        tuple_descriptor->natts == count_request_columns(&task->request) &&
                        reply->row_count < (uint64)1 << 48);
    result->row_count = reply->row_count;
    result->unfiltered_row_count = reply->unfiltered_row_count;
    for (int c = 0; c < tuple_descriptor->natts; c++) {
        CHECK_FOR_INTERRUPTS();
        if (omitted_columns >> c & 1)
            continue;
        const ResultDescriptor *descriptor = get_result_descriptor(algorithm, c);
        Encoding encoding = reply->encodings[c];
        Oid type = TupleDescAttr(tuple_descriptor, c)->atttypid;
        uint64 bytes = reply->array_bytes[COLUMN_ARRAY(c)];
        ResultColumn *column = &result->columns[c];
        *column = (ResultColumn){.data = arrays[COLUMN_ARRAY(c)],
                                 .row_count = reply->row_count,
                                 .width = 1,
                                 .is_nullable = descriptor->is_nullable};
        if (descriptor->type == RESULT_FLOAT64_ARRAY)
            column->width = (uint32)Min(bytes / sizeof(double) / Max(column->row_count, 1), MAX_TERMS);
        require_valid_reply(encoding < ENCODING_OMITTED &&
                            bytes == column->row_count * column->width * get_encoded_size(encoding));

        if (descriptor->type != RESULT_TERM && descriptor->key_space == SPACE_NONE) {
            column->decoding = choose_value_decoding(descriptor->type, encoding, type);
            continue;
        }
        require_valid_reply(descriptor->type == RESULT_KEY || type == TEXTOID);
        decode_key_column(column, encoding,
                          descriptor->type == RESULT_TERM ? task->terms : task->keys[descriptor->key_space],
                          type);
    }
    result->columns[tuple_descriptor->natts].decoding = DECODE_ROW_NUMBER;
}

Datum decode_allocating_value(const ResultColumn *column, uint64 row, bool *is_null)
{
    if (column->decoding == DECODE_FLOAT64_ARRAY) {
        Datum *elements = (Datum *)column->data + row * column->width;
        return PointerGetDatum(
            construct_array(elements, (int)column->width, FLOAT8OID, sizeof(double), true, TYPALIGN_DOUBLE));
    }
    if (column->data && row + 2 * KEY_PREFETCH_DISTANCE < column->row_count) {
        const uint32 *ids = column->data;
        prefetch_keys(column->keys, ids[row + KEY_PREFETCH_DISTANCE], ids[row + 2 * KEY_PREFETCH_DISTANCE]);
    }
    uint32 node = column->data ? ((const uint32 *)column->data)[row] : (uint32)row;
    *is_null = node == NO_NODE;
    return *is_null ? 0 : get_key_datum(column->keys, node);
}
