#include "pg/reader/vector_rows.h"

#include "common/schema.h"
#include "common/size_limits.h"
#include "pg/reader/batch.h"
#include "pg/reader/fit_rows.h"
#include "pg/reader/layout.h"

#include "utils/array.h"

/* Skipping a vector of the basis would shift the positions in `coefficients`. */
static void skip_null_vector(Writer *writer, int null_field)
{
    if (writer->layout->table == TABLE_MATRIX)
        ereport(
            ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
            errmsg("column \"%s\" of basis contains NULL", NameStr(writer->layout->fields[null_field].name)),
            errhint("Filter such rows out, or replace the NULL."));
    writer->null_row_count++;
}

static void check_basis_size(const Writer *writer, int length)
{
    if (length > MAX_TERMS)
        ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                errmsg("basis has an array of %d elements, but the maximum is %d", length, MAX_TERMS));
    if (count_appended_rows(writer) >= MAX_TALL_TERMS)
        ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                errmsg("basis has more than the maximum of %d rows", MAX_TALL_TERMS),
                errhint("The first argument is the basis, and the second is the targets."));
}

/* The basis was read first. */
static void check_target_length(const Writer *writer, const ArrayType *array)
{
    uint64 basis_shape = writer->channel->control->input_state.array_shapes[VECTOR_FIELD];
    if (basis_shape == 0)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("basis has no rows"));
    if (ARR_NDIM(array) == 1 && ARR_DIMS(array)[0] != SHAPE_LENGTH(basis_shape))
        ereport(
            ERROR, errcode(ERRCODE_ARRAY_SUBSCRIPT_ERROR),
            errmsg("column \"%s\" of targets has an array of length %d, but those of basis have length %d",
                   NameStr(writer->layout->fields[VECTOR_FIELD].name), ARR_DIMS(array)[0],
                   SHAPE_LENGTH(basis_shape)));
}

void append_vector_row(Writer *writer, const Datum *values, const bool *nulls)
{
    const Field *fields = writer->layout->fields;
    Batch *batch = &writer->batch;
    ArrayType *array = nulls[0] || nulls[VECTOR_FIELD] ? nullptr : DatumGetArrayTypeP(values[VECTOR_FIELD]);
    if (!array || array_contains_nulls(array)) {
        skip_null_vector(writer, nulls[0] ? 0 : VECTOR_FIELD);
        return;
    }
    if (writer->layout->table == TABLE_RESPONSES)
        check_target_length(writer, array);
    int length = check_array_shape(writer, VECTOR_FIELD, array);
    if (writer->layout->table == TABLE_MATRIX)
        check_basis_size(writer, length);
    batch->width = (uint32)length;
    copy_elements(get_next_row_values(batch), array, &fields[VECTOR_FIELD], 1);
    append_key(batch, 0, values[0], &fields[0]);
    commit_rows(batch, 1);
}
