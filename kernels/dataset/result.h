/* A call's result columns, in the order of its descriptor. */
#ifndef GPUGRAPH_RESULT_H
#define GPUGRAPH_RESULT_H

#include "common/error_code.h"
#include "common/result_format.h"
#include "common/schema.h"
#include "common/size_limits.h"
#include "dataset/key_list.h"
#include "runtime/error.h"

typedef struct Column {
    Encoding encoding;
    void *data;
    size_t element_count; /* for each row */
    KeySpaceId key_space; /* this and is_nullable are the descriptor's, copied by the engine */
    bool is_nullable;
} Column;

typedef struct Result {
    size_t row_count;
    int column_count;
    Column columns[MAX_RESULT_COLUMNS];
    KeyList node_keys;    /* if not empty, what node ids refer to instead of the dataset's keys */
    ErrorCode data_error; /* for the extension to report; there are then no columns */
    uint32_t error_key_id;
    Finding findings[FINDING_KIND_COUNT];
} Result;

static inline size_t count_column_bytes(const Result *result, int column_index)
{
    const Column *column = &result->columns[column_index];
    return result->row_count * column->element_count * get_encoded_size(column->encoding);
}

/* result->row_count must be set. `data` has `element_count` values for each row. */
static inline void add_result_array_column(Result *result, Encoding encoding, void *data,
                                           size_t element_count)
{
    if (result->column_count == MAX_RESULT_COLUMNS)
        raise_error(ERROR_INTERNAL, "a result has more than %d columns", MAX_RESULT_COLUMNS);
    Column column = {encoding, data, element_count, SPACE_NONE, false};
    result->columns[result->column_count++] = column;
}

static inline void add_result_column(Result *result, Encoding encoding, void *data)
{
    add_result_array_column(result, encoding, data, 1);
}

#endif
