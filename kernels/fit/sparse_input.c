/*
 * Builds a sparse fit's matrix and its transpose, subtracts the origin, and weights the rows. Duplicate
 * entries are summed. Each row must have exactly one y, unless it is skipped for a NULL.
 */
#include "fit/sparse_input.h"

#include "backend/bits.h"
#include "backend/counting.h"
#include "backend/csr_matrix.h"
#include "backend/device.h"
#include "common/error_code.h"
#include "common/schema.h"
#include "dataset/dataset.h"
#include "fit/fit_state.h"
#include "fit/solvers/log_loss.h"
#include "fit/solvers/scaled_matrix.h"
#include "fit/solvers/vectors.h"
#include "primitives/csr.h"
#include "primitives/csr_host.h"
#include "runtime/error.h"
#include "runtime/memory.h"
#include "runtime/tuning.h"

#include <float.h>

/* Rows are complemented, so that the maximum identifies the first invalid one. */
DEVICE_INLINE uint64_t encode_invalid_row(size_t row, const uint32_t *counts, const uint32_t *null_counts,
                                          bool find_duplicates)
{
    return (find_duplicates ? counts[row] > 1 : counts[row] == 0 && null_counts[row] == 0) ? ~(uint64_t)row
                                                                                           : 0;
}

/* Returns whether each used row has exactly one y. If not, stores the first invalid row in the result. */
static bool check_responses(Job *job, const uint32_t *null_counts)
{
    const Table *responses = get_table(job, TABLE_RESPONSES);
    uint32_t row_count = get_id_count(job, SPACE_ROWS), *counts = NEW_ZEROED(uint32_t, row_count);
    count_occurrences(get_key_ids(responses, ROLE_ROW_ID), responses->row_count, counts);
    uint64_t missing_row_key = REDUCE_MAX(encode_invalid_row, row_count, counts, null_counts, false),
             duplicate_row_key = REDUCE_MAX(encode_invalid_row, row_count, counts, null_counts, true);
    RELEASE(counts);
    job->result.data_error = missing_row_key     ? ERROR_MISSING_Y
                             : duplicate_row_key ? ERROR_REPEATED_Y
                                                 : ERROR_NONE;
    job->result.error_key_id = (uint32_t)~(missing_row_key ? missing_row_key : duplicate_row_key);
    return !missing_row_key && !duplicate_row_key;
}

static Csr transpose_matrix(Csr matrix, const uint32_t *entry_rows, uint32_t **transposed_rows)
{
    Entries entries = {matrix.entry_count, matrix.targets, entry_rows, matrix.values, true};
    return merge_into_csr(entries, matrix.column_count, matrix.row_count, DUPLICATES_SUM, transposed_rows);
}

/* On the GPU, sorting by row and then by column makes duplicates adjacent. Only duplicates require a third
 * sort. */
void build_sparse_matrices(Job *job, Entries entries, uint32_t row_count, uint32_t column_count)
{
    if (BACKEND_MEMORY_SPACE == MEMORY_HOST && !debug_kernels) {
        build_matrix_pair(entries, row_count, column_count, &get_fit_state(job)->forward,
                          &get_fit_state(job)->backward);
        return;
    }
    uint32_t *entry_rows, *entry_columns;
    Csr forward = merge_into_csr(entries, row_count, column_count, DUPLICATES_SUM, &entry_rows);
    Csr backward = transpose_matrix(forward, entry_rows, &entry_columns);
    if (backward.entry_count < forward.entry_count) {
        release_csr(&forward);
        forward = transpose_matrix(backward, entry_columns, nullptr);
    }
    get_fit_state(job)->forward = forward;
    get_fit_state(job)->backward = backward;
    RELEASE(entry_rows, entry_columns);
}

/* A row with a NULL keeps the weight 0. */
DEVICE_INLINE void store_response(size_t i, Table responses, const uint32_t *null_counts, SparseFit fit)
{
    uint32_t row = responses.keys[0].ids[i];
    const double *values = responses.values + i * responses.width;
    fit.y[row] = values[0];
    if (fit.root_weights && null_counts[row] == 0)
        fit.root_weights[row] = responses.width == 2 ? sqrt(values[1]) : 1;
}

DEVICE_INLINE void convert_class_to_sign(size_t row, double *y)
{
    y[row] = 2 * y[row] - 1;
}

DEVICE_INLINE uint64_t is_skipped(size_t row, const uint32_t *null_counts)
{
    return null_counts[row] > 0;
}

DEVICE_INLINE uint64_t is_used(size_t row, const double *root_weights)
{
    return get_root_weight(root_weights, row) > 0;
}

DEVICE_INLINE uint64_t encode_used_row(size_t row, const double *root_weights)
{
    return is_used(row, root_weights) ? ~(uint64_t)row : 0;
}

DEVICE_INLINE void count_unused_entries(size_t row, Csr matrix, const double *root_weights, uint32_t *counts)
{
    for (uint64_t e = matrix.offsets[row]; !is_used(row, root_weights) && e < matrix.offsets[row + 1]; e++)
        atomic_add(&counts[matrix.targets[e]], 1U);
}

/* Copies the first used row's values in the columns that every used row has. Counts those columns. */
DEVICE_INLINE uint64_t init_origin(size_t i, size_t first_row, Csr forward, Csr backward,
                                   const uint32_t *unused_counts, uint64_t used_row_count, SparseFit fit)
{
    size_t row = first_row + i, full_column_count = 0;
    for (uint64_t e = forward.offsets[row]; e < forward.offsets[row + 1]; e++) {
        uint32_t column = forward.targets[e];
        if (get_degree(backward, column) - unused_counts[column] == used_row_count) {
            fit.origin[1 + column] = forward.values[e];
            full_column_count++;
        }
    }
    fit.origin[1 + forward.column_count] = fit.y[row];
    return full_column_count;
}

/* Subtraction is exact within a factor of 2 (Sterbenz). Outside it, the offset is not large. */
DEVICE_INLINE void reject_inexact_origin(double *origin, double value)
{
    uint64_t *bits = (uint64_t *)origin;
    double offset = bits_to_double(load_relaxed(bits));
    if (offset != 0 && !(value / offset >= 0.5 && value / offset <= 2))
        store_relaxed(bits, (uint64_t)0);
}

DEVICE_INLINE void check_origin(size_t row, Csr matrix, bool should_check_entries, SparseFit fit)
{
    if (!is_used(row, fit.root_weights))
        return;
    reject_inexact_origin(&fit.origin[1 + matrix.column_count], fit.y[row]);
    for (uint64_t e = matrix.offsets[row]; should_check_entries && e < matrix.offsets[row + 1]; e++)
        reject_inexact_origin(&fit.origin[1 + matrix.targets[e]], matrix.values[e]);
}

DEVICE_INLINE uint64_t has_offset(size_t column, const double *origin)
{
    return origin[1 + column] != 0;
}

static void find_origin(const Job *job, uint64_t used_row_count, SparseFit fit)
{
    Csr forward = get_fit_state(job)->forward;
    uint32_t *unused_counts = NEW_ZEROED(uint32_t, forward.column_count);
    if (used_row_count < forward.row_count)
        LAUNCH(count_unused_entries, forward.row_count, forward, fit.root_weights, unused_counts);
    size_t first_row = ~REDUCE_MAX(encode_used_row, forward.row_count, fit.root_weights);
    uint64_t full_column_count = REDUCE_SUM(init_origin, 1, first_row, forward, get_fit_state(job)->backward,
                                            unused_counts, used_row_count, fit);
    LAUNCH(check_origin, forward.row_count, forward, full_column_count > 0, fit);
    RELEASE(unused_counts);
}

DEVICE_INLINE double weight_value(double value, size_t row, size_t column, SparseFit fit)
{
    double root_weight = get_root_weight(fit.root_weights, row);
    return root_weight > 0 ? (value - fit.origin[1 + column]) * root_weight : 0;
}

/* This and weight_entries() return the count of values that overflowed. */
DEVICE_INLINE uint64_t weight_response(size_t row, uint32_t column_count, SparseFit fit)
{
    fit.y[row] = weight_value(fit.y[row], row, column_count, fit);
    return !isfinite(fit.y[row]);
}

DEVICE_INLINE uint64_t weight_entries(size_t run, Csr matrix, bool is_transposed, SparseFit fit,
                                      double *values)
{
    uint64_t overflow_count = 0;
    FOR_EACH_ENTRY_OF_RUN(matrix, run, major, e)
    {
        uint32_t minor = matrix.targets[e];
        values[e] =
            weight_value(matrix.values[e], is_transposed ? minor : major, is_transposed ? major : minor, fit);
        overflow_count += !isfinite(values[e]);
    }
    return overflow_count;
}

static void weight_rows(Job *job, SparseFit fit)
{
    Csr forward = get_fit_state(job)->forward, backward = get_fit_state(job)->backward;
    uint64_t overflow_count = REDUCE_SUM(weight_response, forward.row_count, forward.column_count, fit);
    uint64_t offset_count = REDUCE_SUM(has_offset, forward.column_count, fit.origin);
    if (fit.root_weights || offset_count > 0) {
        double *forward_values = NEW(double, forward.entry_count),
               *backward_values = NEW(double, forward.entry_count);
        overflow_count +=
            REDUCE_SUM(weight_entries, count_entry_runs(forward), forward, false, fit, forward_values);
        overflow_count +=
            REDUCE_SUM(weight_entries, count_entry_runs(backward), backward, true, fit, backward_values);
        RELEASE(forward.values, backward.values);
        get_fit_state(job)->forward.values = forward_values;
        get_fit_state(job)->backward.values = backward_values;
    }
    if (overflow_count > 0)
        raise_error(ERROR_OVERFLOW,
                    "a weighted value of matrix or y overflows double precision: the maximum magnitude is %g",
                    DBL_MAX);
    if (!isfinite(fit.total_weight))
        raise_error(ERROR_OVERFLOW, "the sum of the weights overflows double precision: the maximum is %g",
                    DBL_MAX);
}

void finish_sparse_input(Job *job, SparseFit fit)
{
    size_t row_count = get_fit_state(job)->forward.row_count;
    fit.origin = NEW_ZEROED(double, (size_t)get_fit_state(job)->forward.column_count + 2);
    fit.total_weight = fit.root_weights ? compute_dot_product(fit.root_weights, fit.root_weights, row_count)
                                        : (double)row_count;
    if (get_fit_options(job)->intercept)
        find_origin(job, REDUCE_SUM(is_used, row_count, fit.root_weights), fit);
    if (get_fit_options(job)->is_logistic) {
        require_binary_response(fit.y, 1, row_count);
        LAUNCH(convert_class_to_sign, row_count, fit.y);
        fill_memory(fit.origin + 1 + get_fit_state(job)->forward.column_count, 0, sizeof(double));
    }
    weight_rows(job, fit);
    get_fit_state(job)->sparse = fit;
}

bool prepare_sparse_input(Job *job)
{
    const Table *responses = get_table(job, TABLE_RESPONSES), *null_rows = get_table(job, TABLE_NULL_ROWS);
    size_t row_count = get_id_count(job, SPACE_ROWS);
    uint32_t *null_counts = NEW_ZEROED(uint32_t, row_count);
    if (null_rows->row_count > 0)
        count_occurrences(get_key_ids(null_rows, ROLE_ROW_ID), null_rows->row_count, null_counts);
    if (!check_responses(job, null_counts))
        return false;
    if (!get_fit_state(job)->forward.offsets) {
        const Table *table = get_table(job, TABLE_MATRIX);
        Entries entries = {table->row_count, get_key_ids(table, ROLE_ROW_ID),
                           get_key_ids(table, ROLE_COLUMN_ID), table->values, true};
        build_sparse_matrices(job, entries, (uint32_t)row_count, get_id_count(job, SPACE_COLUMNS));
        discard_table(job, TABLE_MATRIX);
    }

    SparseFit fit = {};
    fit.y = NEW_ZEROED(double, row_count);
    fit.root_weights =
        responses->width == 2 || null_rows->row_count > 0 ? NEW_ZEROED(double, row_count) : nullptr;
    LAUNCH(store_response, responses->row_count, *responses, null_counts, fit);
    fit.skipped_row_count = REDUCE_SUM(is_skipped, row_count, null_counts);
    RELEASE(null_counts);
    uint64_t used_row_count = REDUCE_SUM(is_used, row_count, fit.root_weights);
    if (used_row_count == 0) {
        job->result.data_error = ERROR_NO_USABLE_ROW;
        job->result.error_key_id = 0;
        return false;
    }
    finish_sparse_input(job, fit);
    return true;
}
