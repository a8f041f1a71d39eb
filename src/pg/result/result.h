/* A call's result: the reply's columns, validated against the result type and decoded into datums. */
#ifndef GPUGRAPH_PG_RESULT_H
#define GPUGRAPH_PG_RESULT_H

#include "pg/base/compat.h"

#include "common/protocol.h"
#include "common/size_limits.h"
#include "pg/call/task.h"
#include "pg/ipc/shared_file.h"
#include "pg/keys/keys.h"
#include "pg/result/run_statistics.h"

typedef enum Decoding {
    DECODE_ROW_NUMBER, /* WITH ORDINALITY */
    DECODE_INTEGER_KEY_BY_ROW,
    DECODE_INTEGER_KEY,
    DECODE_KEY,
    DECODE_UINT32,
    DECODE_INT64,
    DECODE_FLOAT64,
    DECODE_FLOAT64_ARRAY,
    DECODE_BOOL
} Decoding;

typedef struct ResultColumn {
    Decoding decoding;
    const void *data; /* NULL if row i contains node i */
    const Keys *keys;
    uint64 row_count;
    uint32 width; /* of an array */
    bool is_nullable;
} ResultColumn;

typedef struct CallResult {
    uint64 row_count;
    uint64 unfiltered_row_count;
    SharedFile *file;         /* of the arrays, in a shared result */
    uint64 skipped_row_count; /* input rows with a NULL */
    ResultColumn columns[MAX_RESULT_COLUMNS + 1];
    RunStatistics run;
} CallResult;

/* Validates `reply`, and points the columns of `result` to its `arrays`. */
void decode_reply(CallResult *result, const Task *task, TupleDesc tuple_descriptor, uint32 omitted_columns,
                  const Reply *reply, void **arrays);
Datum decode_allocating_value(const ResultColumn *column, uint64 row, bool *is_null);

constexpr uint64 KEY_PREFETCH_DISTANCE = 16; /* in rows */

static inline bool is_allocating_column(const ResultColumn *column)
{
    return column->decoding == DECODE_KEY || column->decoding == DECODE_FLOAT64_ARRAY;
}

static inline Datum decode_value(const ResultColumn *column, uint64 row, bool *is_null)
{
    const uint32 *ids = column->data;
    *is_null = false;
    switch (column->decoding) {
    case DECODE_ROW_NUMBER:
        return Int64GetDatum((int64)row + 1);
    case DECODE_INTEGER_KEY_BY_ROW:
        return Int64GetDatum(decode_integer_key(column->keys->words[row]));
    case DECODE_INTEGER_KEY:
        if (row + KEY_PREFETCH_DISTANCE < column->row_count)
            __builtin_prefetch(column->keys->words + ids[row + KEY_PREFETCH_DISTANCE]);
        *is_null = ids[row] == NO_NODE;
        return *is_null ? 0 : Int64GetDatum(decode_integer_key(column->keys->words[ids[row]]));
    case DECODE_UINT32:
        *is_null = column->is_nullable && ids[row] == UINT32_MAX;
        return Int64GetDatum(ids[row]);
    case DECODE_INT64:
        *is_null = column->is_nullable && ((const int64 *)column->data)[row] == INT64_MIN;
        return Int64GetDatum(((const int64 *)column->data)[row]);
    case DECODE_FLOAT64:
        *is_null = column->is_nullable && __builtin_isnan(((const double *)column->data)[row]);
        return Float8GetDatum(((const double *)column->data)[row]);
    case DECODE_BOOL:
        *is_null = column->is_nullable && ((const uint8 *)column->data)[row] == UINT8_MAX;
        return BoolGetDatum(((const uint8 *)column->data)[row] != 0);
    default:
        return decode_allocating_value(column, row, is_null);
    }
}

#endif
