/*
 * Column scaling and centering of a sparse matrix, applied in each product so that the stored values do not
 * change. The matrix and its transpose are weighted, and have no duplicate entries.
 */
#include "fit/solvers/scaled_matrix.h"

#include "backend/algebra.h"
#include "backend/bits.h"
#include "primitives/arrays.h"
#include "primitives/csr_host.h"
#include "runtime/tuning.h"

/* A row with a larger squared norm is dominant: it determines the norms of more than one column. */
static constexpr double MAX_REGULAR_ROW_SQUARE = 1.25;

/* The maximum squared norm of a dominated column, over the regular rows. */
static constexpr double MAX_DOMINATED_SQUARE = 1e-4;

DEVICE_INLINE double weight_value(size_t i, const double *values, const double *root_weights)
{
    return values[i] * get_root_weight(root_weights, i);
}

DEVICE_INLINE void subtract_mean(size_t i, double *values, const double *root_weights, double mean)
{
    values[i] -= mean * get_root_weight(root_weights, i);
}

double center_values(const SparseFit *fit, double *values, size_t count)
{
    double mean = REDUCE_SUM(weight_value, count, values, fit->root_weights) / fit->total_weight;
    LAUNCH(subtract_mean, count, values, fit->root_weights, mean);
    return mean;
}

DEVICE_INLINE void store_magnitude(size_t e, const double *values, double *magnitudes)
{
    magnitudes[e] = fabs(values[e]);
}

/*
 * Relative to the column's size, so that the square neither overflows nor underflows. The weight of the rows
 * that have no entry is added by compute_scale().
 */
DEVICE_INLINE void square_deviations(size_t run, Csr columns, ScaledMatrix matrix, const double *root_weights,
                                     double *squares)
{
    FOR_EACH_ENTRY_OF_RUN(columns, run, column, e)
    {
        double mean = matrix.means[column] * get_root_weight(root_weights, columns.targets[e]),
               size = matrix.scratch[column];
        double deviation = size > 0 ? (columns.values[e] - mean) / size : 0;
        squares[e] = deviation * deviation;
    }
}

DEVICE_INLINE void gather_weight(size_t e, const uint32_t *rows, const double *root_weights, double *weights)
{
    weights[e] = root_weights[rows[e]] * root_weights[rows[e]];
}

DEVICE_INLINE void compute_scale(size_t column, Csr columns, ScaledMatrix matrix,
                                 const double *column_weights, double total_weight, double ridge)
{
    double size = matrix.scratch[column], mean = size > 0 ? matrix.means[column] / size : 0;
    double absent_weight =
        total_weight - (column_weights ? column_weights[column] : (double)get_degree(columns, column));
    double norm = sqrt(matrix.scales[column] + MAX(absent_weight, 0) * mean * mean);
    matrix.scales[column] = norm > 0 ? 1 / hypot(norm * size, ridge) : 0;
    matrix.response_sizes[column] *= matrix.scales[column];
}

DEVICE_INLINE void store_mean_weight(size_t row, const double *root_weights, double total_weight,
                                     double *mean_weights)
{
    mean_weights[row] = get_root_weight(root_weights, row) / total_weight;
}

DEVICE_INLINE uint64_t is_nonzero(size_t i, const double *values)
{
    return values[i] != 0;
}

DEVICE_INLINE uint64_t get_biased_exponent(size_t i, const double *values)
{
    return double_to_bits(fabs(values[i])) >> 52;
}

/* A y of zero has no scale, so it takes the geometric mean of the others, which is robust to outliers. */
DEVICE_INLINE void store_response_size(size_t row, const double *y, double typical_size, double *sizes)
{
    sizes[row] = y[row] != 0 ? fabs(y[row]) : typical_size;
}

/* The same structure with other values, which the caller fills in. */
static Csr replace_values(const Csr *matrix, double *values)
{
    Csr derived = *matrix;
    derived.values = values;
    derived.offsets_int32 = nullptr;
    return derived;
}

/* y = matrix * x */
static void multiply_matrix(Csr *matrix, const Csr *transpose, const double *x, double *y)
{
    if (BACKEND_MEMORY_SPACE == MEMORY_HOST && !debug_kernels && should_scatter(transpose))
        scatter_sparse_vector(transpose, x, y);
    else
        multiply_sparse_vector(matrix, x, y);
}

DEVICE_INLINE void sum_column(size_t column, Csr columns, double *sums)
{
    double sum = 0;
    for (uint64_t e = columns.offsets[column]; e < columns.offsets[column + 1]; e++)
        sum += columns.values[e];
    sums[column] = sum;
}

/* On the GPU, a product with ones balances the load for any column lengths. */
static void sum_columns(Csr *columns, double *sums)
{
    if (BACKEND_MEMORY_SPACE == MEMORY_HOST && !debug_kernels) {
        LAUNCH_HEAVY(sum_column, columns->row_count, *columns, sums);
        return;
    }
    double *ones = create_doubles(columns->column_count, 1);
    multiply_sparse_vector(columns, ones, sums);
    RELEASE(ones);
}

ScaledMatrix scale_matrix(Job *job, double ridge)
{
    Csr *backward = &get_fit_state(job)->backward;
    const SparseFit *fit = &get_fit_state(job)->sparse;
    size_t column_count = backward->row_count, row_count = backward->column_count;
    ScaledMatrix matrix = {&get_fit_state(job)->forward,
                           backward,
                           fit,
                           get_fit_options(job)->intercept != 0,
                           NEW_ZEROED(double, column_count),
                           NEW_ZEROED(double, column_count + 1),
                           NEW_ZEROED(double, column_count + 1),
                           NEW(double, column_count)};
    double *row_values = NEW(double, row_count), *column_weights = nullptr;
    if (matrix.is_centered) {
        LAUNCH(store_mean_weight, row_count, fit->root_weights, fit->total_weight, row_values);
        multiply_matrix(backward, matrix.forward, row_values, matrix.means);
    }
    Csr derived = replace_values(backward, NEW(double, backward->entry_count));
    LAUNCH(store_magnitude, backward->entry_count, backward->values, derived.values);
    sum_columns(&derived, matrix.scratch);
    uint64_t nonzero_count = REDUCE_SUM(is_nonzero, row_count, fit->y);
    uint64_t mean_exponent = REDUCE_SUM(get_biased_exponent, row_count, fit->y) / MAX(nonzero_count, 1);
    LAUNCH(store_response_size, row_count, fit->y, bits_to_double(mean_exponent << 52), row_values);
    multiply_sparse_vector(&derived, row_values, matrix.response_sizes);
    LAUNCH(square_deviations, count_entry_runs(*backward), *backward, matrix, fit->root_weights,
           derived.values);
    sum_columns(&derived, matrix.scales);
    if (matrix.is_centered && fit->root_weights) {
        column_weights = NEW(double, column_count);
        LAUNCH(gather_weight, backward->entry_count, backward->targets, fit->root_weights, derived.values);
        sum_columns(&derived, column_weights);
    }
    LAUNCH(compute_scale, column_count, *backward, matrix, column_weights, fit->total_weight, ridge);
    RELEASE(row_values, column_weights, derived.values, derived.offsets_int32);
    return matrix;
}

/* Sets `is_regular` to 1 or 0, and returns 1 for a dominant row. */
DEVICE_INLINE uint64_t classify_row(size_t row, Csr matrix, const double *scales, double *is_regular)
{
    double squared_norm = 0;
    for (uint64_t e = matrix.offsets[row];
         e < matrix.offsets[row + 1] && squared_norm <= MAX_REGULAR_ROW_SQUARE; e++) {
        double entry = matrix.values[e] * scales[matrix.targets[e]];
        squared_norm += entry * entry;
    }
    is_regular[row] = squared_norm <= MAX_REGULAR_ROW_SQUARE;
    return squared_norm > MAX_REGULAR_ROW_SQUARE;
}

DEVICE_INLINE void select_free_scale(size_t column, const double *scales, const uint8_t *is_free,
                                     double *free_scales)
{
    free_scales[column] = is_free[column] ? scales[column] : 0;
}

DEVICE_INLINE void square_scaled_entries(size_t run, Csr columns, const double *scales, double *squares)
{
    FOR_EACH_ENTRY_OF_RUN(columns, run, column, e)
    squares[e] = columns.values[e] * scales[column] * (columns.values[e] * scales[column]);
}

DEVICE_INLINE uint64_t encode_inverse_curvature(size_t column, const double *squares, const double *scales,
                                                double ridge)
{
    return squares[column] > 0
               ? double_to_bits(1 / (squares[column] + ridge * scales[column] * (ridge * scales[column])))
               : 0;
}

/* Keeps the columns whose norm is nearly all in dominant rows. */
DEVICE_INLINE void select_dominated_column(size_t column, Csr columns, const double *squares, double *scales)
{
    if (squares[column] > MAX_DOMINATED_SQUARE || (squares[column] == 0 && get_degree(columns, column) > 1))
        scales[column] = 0;
}

/* Sums each column's scaled squares over the regular rows. Returns false if no row is dominant. */
static bool sum_regular_squares(ScaledMatrix *matrix, const double *scales, double *squares)
{
    Csr columns = *matrix->backward;
    double *is_regular = NEW(double, columns.column_count);
    uint64_t dominant_count =
        REDUCE_SUM(classify_row, columns.column_count, *matrix->forward, scales, is_regular);
    if (dominant_count > 0) {
        Csr derived = replace_values(&columns, NEW(double, columns.entry_count));
        LAUNCH(square_scaled_entries, count_entry_runs(columns), columns, scales, derived.values);
        multiply_sparse_vector(&derived, is_regular, squares);
        RELEASE(derived.values, derived.offsets_int32);
    }
    RELEASE(is_regular);
    return dominant_count > 0;
}

/*
 * A row that dominates several columns determines only one combination of them. The other combinations have
 * the curvature of the remaining rows, which the iteration can miss entirely. The second pass ignores rows
 * that are dominant only because there are more columns than rows.
 */
double estimate_hidden_curvature(ScaledMatrix *matrix, const uint8_t *is_free, double ridge)
{
    size_t column_count = matrix->backward->row_count;
    double *scales = NEW(double, column_count), *squares = matrix->scratch, curvature = 1;
    LAUNCH(select_free_scale, column_count, matrix->scales, is_free, scales);
    if (sum_regular_squares(matrix, scales, squares)) {
        LAUNCH(select_dominated_column, column_count, *matrix->backward, squares, scales);
        if (sum_regular_squares(matrix, scales, squares))
            curvature = 1 / bits_to_double(
                                REDUCE_MAX(encode_inverse_curvature, column_count, squares, scales, ridge));
    }
    RELEASE(scales);
    return curvature;
}

DEVICE_INLINE void apply_scale(size_t column, const double *scales, const double *input, double *output)
{
    output[column] = scales[column] * input[column];
}

void multiply_scaled_matrix(ScaledMatrix *matrix, const double *column_vector, double *row_vector)
{
    LAUNCH(apply_scale, matrix->forward->column_count, matrix->scales, column_vector, matrix->scratch);
    multiply_matrix(matrix->forward, matrix->backward, matrix->scratch, row_vector);
    if (matrix->is_centered)
        center_values(matrix->fit, row_vector, matrix->forward->row_count);
}

void multiply_scaled_transpose(ScaledMatrix *matrix, const double *row_vector, double *column_vector)
{
    multiply_matrix(matrix->backward, matrix->forward, row_vector, column_vector);
    LAUNCH(apply_scale, matrix->forward->column_count, matrix->scales, column_vector, column_vector);
}
