#include "pg/reader/fit_rows.h"

#include "common/descriptor.h"
#include "common/schema.h"
#include "common/size_limits.h"
#include "pg/base/numbers.h"
#include "pg/reader/batch.h"
#include "pg/reader/category_dictionary.h"
#include "pg/reader/fit_values.h"
#include "pg/reader/layout.h"

#include <math.h>

#include "utils/array.h"
#include "utils/builtins.h"

static int add_size_detail(void)
{
    return errdetail("A dense fit supports %d terms, or %d with at most %d rows.", MAX_TALL_TERMS, MAX_TERMS,
                     MAX_WIDE_ROWS);
}

[[noreturn]] static void report_too_many_categories(const Layout *layout, int field_index,
                                                    uint32 category_count)
{
    const char *name = NameStr(layout->fields[field_index].name);
    ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
            errmsg("column \"%s\" has at least %u categories, so the fit has too many terms", name,
                   category_count),
            add_size_detail(),
            errhint("Merge rare categories, or use a sparse fit.\n"
                    "For numbers stored as text, pass a query that casts them: %s::numeric",
                    quote_identifier(name)));
}

void check_dense_size(const Layout *layout, int64 term_count, uint64 row_count)
{
    if (term_count <= MAX_TALL_TERMS)
        return;
    const Algorithm *algorithm = algorithms[layout->algorithm_id];
    if (!find_result_of_type(algorithm, RESULT_TERM)) /* it returns an R factor */
        ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                errmsg("%s supports at most %d terms, but the input has at least %lld", algorithm->name,
                       MAX_TALL_TERMS, (long long)term_count));
    if (term_count <= MAX_TERMS && row_count <= MAX_WIDE_ROWS)
        return;
    if (has_categories(layout)) {
        const CategoryDictionary *dictionary = open_category_dictionary(&layout->category_file);
        int largest_field = 0;
        for (int f = 1; f < layout->field_count; f++)
            if (count_categories(dictionary, f) > count_categories(dictionary, largest_field))
                largest_field = f;
        if (count_categories(dictionary, largest_field) > term_count / layout->field_count)
            report_too_many_categories(layout, largest_field, count_categories(dictionary, largest_field));
    }
    ereport(
        ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
        errmsg("the fit has too many terms: the term count is at least %lld, and the row count at least %llu",
               (long long)term_count, (unsigned long long)row_count),
        add_size_detail(), errhint("Use gpu_nnls_sparse or gpu_lasso_sparse."));
}

/* A lower bound, since other writers' unsent rows are not counted. */
static uint64 count_appended_rows(const Writer *writer)
{
    return __atomic_load_n(&writer->channel->control->input_state.sent_row_count, __ATOMIC_RELAXED) +
           writer->batch.row_count;
}

/* A column's first value may be its reference, which has no term. */
static void check_category_counts(const Writer *writer)
{
    const Layout *layout = writer->layout;
    int64 term_count = 0;
    uint32 max_category_count = 0;
    for (int f = 0; f < layout->field_count; f++) {
        uint32 category_count = count_categories(writer->categories, f);
        term_count += Max(category_count, 1) - 1;
        max_category_count = Max(max_category_count, category_count);
    }
    check_dense_size(layout, term_count, Max(count_appended_rows(writer), max_category_count));
}

uint32 encode_category(Writer *writer, int field_index, Datum value)
{
    if (!writer->categories) {
        MemoryContext caller_memory = MemoryContextSwitchTo(writer->memory);
        writer->categories = open_category_dictionary(&writer->layout->category_file);
        MemoryContextSwitchTo(caller_memory);
    }
    uint32 code =
        intern_category(writer->categories, &writer->layout->fields[field_index], field_index, value);
    if (code > MAX_TALL_TERMS)
        check_category_counts(writer);
    return code;
}

/* `row` is the observation of `values`. */
static void encode_row_categories(Writer *writer, const Datum *values, double *row)
{
    const Layout *layout = writer->layout;
    for (int f = writer->batch.key_count, column = 1; f < get_y_field(layout); f++) {
        if (layout->fields[f].is_categorical)
            row[column] = encode_category(writer, f, values[f]);
        column += count_field_columns(layout, &writer->channel->control->input_state, f);
    }
}

/* Compares `array` with the first array that any writer read for field `f`. Returns its length. */
static int check_array_shape(Writer *writer, int f, ArrayType *array)
{
    const char *name = NameStr(writer->layout->fields[f].name);
    if (ARR_NDIM(array) != 1)
        ereport(ERROR, errcode(ERRCODE_ARRAY_SUBSCRIPT_ERROR),
                errmsg("column \"%s\" contains %s", name,
                       ARR_NDIM(array) ? "a multidimensional array" : "an empty array"));
    int lower_bound = ARR_LBOUND(array)[0], length = ARR_DIMS(array)[0];
    uint64 *shared_shape = &writer->channel->control->input_state.array_shapes[f],
           shape = ENCODE_ARRAY_SHAPE(lower_bound, length);
    uint64 first_shape = *shared_shape ? *shared_shape : __sync_val_compare_and_swap(shared_shape, 0, shape);
    if (first_shape != 0 && first_shape != shape)
        ereport(ERROR, errcode(ERRCODE_ARRAY_SUBSCRIPT_ERROR),
                errmsg("column \"%s\" contains arrays with different bounds", name),
                errdetail("One has %d elements from index %d, and another %d from index %d.",
                          SHAPE_LENGTH(first_shape), SHAPE_LOWER_BOUND(first_shape), length, lower_bound));
    return length;
}

static void copy_elements(double *destination, ArrayType *array, const Field *field, double factor)
{
    const char *element = ARR_DATA_PTR(array);
    int element_count = ARR_DIMS(array)[0];
    if (field->type == FLOAT8OID) {
        for (int i = 0; i < element_count; i++)
            destination[i] = require_finite(((const double *)element)[i], factor, field);
        return;
    }
    for (int i = 0; i < element_count; i++) {
        destination[i] = require_finite(
            convert_datum_to_double(fetch_att(element, field->is_by_value, field->length), field->type),
            factor, field);
        element = att_addlength_pointer(element, field->length, element);
        element = (const char *)att_align_nominal(element,
                                                  field->alignment); /* NOLINT(performance-no-int-to-ptr) */
    }
}

void append_dense_row(Writer *writer, const Datum *values, const bool *nulls)
{
    const Layout *layout = writer->layout;
    Batch *batch = &writer->batch;
    if (skip_row_if_null(writer, nulls))
        return;
    double *row = get_next_row_values(batch), weight = read_row_weight(layout, values), factor = sqrt(weight);
    row[0] = weight;
    int width = 1, end_field = layout->field_count - (layout->weight_field != NO_FIELD);
    for (int f = batch->key_count; f < end_field; f++) {
        const Field *field = &layout->fields[f];
        if (!field->is_array) {
            row[width++] =
                field->is_categorical
                    ? NO_CATEGORY
                    : require_finite(convert_datum_to_double(values[f], field->type), factor, field);
            continue;
        }
        ArrayType *array = DatumGetArrayTypeP(values[f]);
        int length = check_array_shape(writer, f, array);
        int64 column_count = (int64)width + length + (end_field - f - 1) - 2;
        if (column_count > MAX_TALL_TERMS)
            check_dense_size(layout, column_count, count_appended_rows(writer));
        if (array_contains_nulls(array)) {
            skip_null_row(writer, f);
            return;
        }
        copy_elements(row + width, array, field, factor);
        width += length;
    }
    /* A grouped fit needs the key, to report a group that has no weight. */
    if (factor == 0 && batch->key_count == 0)
        return;
    if (has_categories(layout) && factor > 0)
        encode_row_categories(writer, values, row);
    batch->width = (uint32)width;
    if (batch->key_count > 0)
        append_key(batch, 0, values[0], &layout->fields[0]);
    commit_rows(batch, 1);
}

/* A NULL removes the entire matrix row, so its row_id is sent to the engine, which counts such rows. */
void append_sparse_row(Writer *writer, const Datum *values, const bool *nulls)
{
    const Layout *layout = writer->layout;
    Batch *batch = &writer->batch;
    const Field *fields = layout->fields, *value = &fields[batch->key_count];
    if (nulls[0]) {
        skip_null_row(writer, 0);
        return;
    }
    double *row = get_next_row_values(batch);
    if (memchr(nulls, true, layout->field_count)) {
        write_key_row(writer, TABLE_NULL_ROWS, values, 0);
        if (nulls[batch->key_count - 1])
            return;
        memset(row, 0, batch->width * sizeof(double));
    } else {
        row[0] = require_finite(convert_datum_to_double(values[batch->key_count], value->type), 1, value);
        if (layout->weight_field != NO_FIELD)
            row[1] = read_row_weight(layout, values);
    }
    for (int c = 0; c < batch->key_count; c++)
        append_key(batch, c, values[c], &fields[c]);
    commit_rows(batch, 1);
}
