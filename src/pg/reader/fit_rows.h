/* Validates one row of a fit's input, and appends it. */
#ifndef GPUGRAPH_PG_FIT_ROWS_H
#define GPUGRAPH_PG_FIT_ROWS_H

#include "pg/base/compat.h"

#include "common/protocol.h"
#include "pg/reader/layout.h"
#include "pg/reader/writer.h"

void append_dense_row(Writer *writer, const Datum *values, const bool *nulls);
void append_sparse_row(Writer *writer, const Datum *values, const bool *nulls);

/* Returns the code of `value`, from the categorical field `field_index` of a row that the fit uses. */
uint32 encode_category(Writer *writer, int field_index, Datum value);

/* Raises an error if a dense fit is past the limits of size_limits.h. Either count may be a lower bound. */
void check_dense_size(const Layout *layout, int64 term_count, uint64 row_count);

/* An array column's lower bound and length, as stored in SharedInputState.array_shapes. */
#define ENCODE_ARRAY_SHAPE(lower, length) ((uint64)(uint32)(lower) << 32 | ((uint64)(length) + 1))
#define SHAPE_LOWER_BOUND(shape) ((int32)((shape) >> 32))
#define SHAPE_LENGTH(shape) ((int)(uint32)(shape) - 1)

static inline int get_y_field(const Layout *layout)
{
    return layout->field_count - 1 - (layout->weight_field != NO_FIELD);
}

static inline bool has_categories(const Layout *layout)
{
    return layout->category_file.bytes > 0;
}

/* The number of values that a field adds to an observation. For an array, a row must have been read. */
static inline int count_field_columns(const Layout *layout, const SharedInputState *input_state,
                                      int field_index)
{
    return layout->fields[field_index].is_array ? SHAPE_LENGTH(input_state->array_shapes[field_index]) : 1;
}

#endif
