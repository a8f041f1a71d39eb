/*
 * Finds exactly and nearly dependent columns of a scaled matrix. The entries of each column must be sorted by
 * row, without duplicates.
 *
 * Nearly parallel unit vectors have nearly equal projections on any vector, so sorting the columns by two
 * pseudo-random projections makes collinear pairs adjacent. Larger dependent sets need the conjugate gradient
 * method for least squares (Hestenes and Stiefel, 1952).
 */
#include "fit/solvers/collinearity.h"

#include "backend/bit_mixing.h"
#include "backend/bits.h"
#include "backend/csr_matrix.h"
#include "backend/device.h"
#include "backend/sort.h"
#include "fit/solvers/scaled_matrix.h"
#include "fit/solvers/vectors.h"
#include "runtime/memory.h"

/* Between unit-norm columns. The gradient reveals the error of a pair that is farther apart. */
constexpr double MAX_PAIR_DISTANCE = 1e-3;

/* A sort key is the cell of the first projection, followed by the second projection in fixed point. */
constexpr int CELL_BITS = 12;
constexpr int PROJECTION_BITS = 20;
constexpr double MAX_PROJECTION = 4;
constexpr double PROJECTION_UNIT = MAX_PROJECTION / ((1 << PROJECTION_BITS) - 1);
static_assert(MAX_PROJECTION / MAX_PAIR_DISTANCE + 2 < 1 << CELL_BITS);

constexpr size_t MAX_NEIGHBOR_COUNT = 8;     /* bounds the work on a large set of equal columns */
constexpr double MAX_RIDGE_IMBALANCE = 1e-6; /* relative error of the split between two equal columns */
constexpr double MIN_PROBE_NORM = 1e-3;      /* also about the probability of missing a direction */

typedef struct PairSearch {
    Csr columns;
    const double *scales, *means, *root_weights;
    double total_weight;
    ColumnSelection selection;
    const double *projections[2];
    uint32_t *is_aliased;
} PairSearch;

/* Uniform in [-1, 1), by the SplitMix64 hash function. */
DEVICE_INLINE double generate_uniform(uint64_t index)
{
    return (double)(int64_t)mix_word_bits((index + 1) * 0x9E3779B97F4A7C15ULL) * 0x1p-63;
}

DEVICE_INLINE void store_uniform(size_t i, uint64_t first_index, double *values)
{
    values[i] = generate_uniform(first_index + i);
}

/* Returns the product of each column with the pseudo-random vector that `seed` selects. */
static double *project_columns(ScaledMatrix *matrix, uint64_t seed)
{
    size_t row_count = matrix->forward->row_count;
    double *vector = NEW(double, row_count), *projections = NEW(double, matrix->forward->column_count);
    LAUNCH(store_uniform, row_count, seed * row_count, vector);
    if (matrix->is_centered)
        center_values(matrix->fit, vector, row_count);
    multiply_scaled_transpose(matrix, vector, projections);
    RELEASE(vector);
    return projections;
}

DEVICE_INLINE uint32_t quantize_projection(double projection, double unit)
{
    return (uint32_t)(fmin(fabs(projection), MAX_PROJECTION) / unit);
}

DEVICE_INLINE bool accept_selected_column(size_t column, uint32_t *column_id, const ColumnStatus *statuses)
{
    *column_id = (uint32_t)column;
    return statuses[column] != COLUMN_EXCLUDED;
}

/* Each column enters two consecutive cells, so that a cell boundary cannot separate a pair. */
DEVICE_INLINE void store_sort_key(size_t i, PairSearch search, const uint32_t *selected_ids, uint32_t *keys,
                                  uint32_t *column_ids)
{
    uint32_t column = selected_ids[i / 2];
    uint32_t cell = quantize_projection(search.projections[0][column], MAX_PAIR_DISTANCE) + (uint32_t)(i % 2);
    keys[i] = cell << PROJECTION_BITS | quantize_projection(search.projections[1][column], PROJECTION_UNIT);
    column_ids[i] = column;
}

/*
 * The squared norm of scaled column j minus `sign` times scaled column k, or HUGE_VAL beyond
 * MAX_PAIR_DISTANCE. The parts along column j and the intercept are removed, because they contain the
 * rounding errors of the scales and means.
 */
DEVICE_FUNCTION double compute_squared_distance(const PairSearch *search, uint32_t j, uint32_t k, double sign)
{
    Csr columns = search->columns;
    double j_scale = search->scales[j], k_scale = sign * search->scales[k];
    double j_mean = search->means[j] * j_scale, mean_difference = j_mean - search->means[k] * k_scale;
    double square_sum = 0, column_product = 0, intercept_product = 0, absent_weight = search->total_weight;
    uint64_t j_entry = columns.offsets[j], j_end = columns.offsets[j + 1];
    uint64_t k_entry = columns.offsets[k], k_end = columns.offsets[k + 1];
    while (j_entry < j_end || k_entry < k_end) {
        uint32_t j_row = j_entry < j_end ? columns.targets[j_entry] : UINT32_MAX;
        uint32_t k_row = k_entry < k_end ? columns.targets[k_entry] : UINT32_MAX;
        double root_weight = get_root_weight(search->root_weights, MIN(j_row, k_row));
        double j_value = j_row <= k_row ? columns.values[j_entry++] * j_scale : 0;
        double k_value = k_row <= j_row ? columns.values[k_entry++] * k_scale : 0;
        double difference = j_value - k_value - mean_difference * root_weight;
        square_sum += difference * difference;
        if (square_sum > MAX_PAIR_DISTANCE * MAX_PAIR_DISTANCE)
            return HUGE_VAL;
        column_product += difference * (j_value - j_mean * root_weight);
        intercept_product += difference * root_weight;
        absent_weight -= root_weight * root_weight;
    }
    if (absent_weight > 1e-10 * search->total_weight) { /* less may be rounding error */
        square_sum += absent_weight * mean_difference * mean_difference;
        column_product += absent_weight * mean_difference * j_mean;
        intercept_product -= absent_weight * mean_difference;
    }
    if (square_sum > MAX_PAIR_DISTANCE * MAX_PAIR_DISTANCE)
        return HUGE_VAL;
    if (mean_difference != 0)
        square_sum -= intercept_product * intercept_product / search->total_weight;
    return fmax(square_sum - column_product * column_product, 0.0);
}

DEVICE_INLINE double get_ridge_curvature(double ridge, double scale)
{
    return ridge * scale * (ridge * scale);
}

/* The curvature along the difference of two columns; HUGE_VAL if it cannot hide an error. Marks aliases. */
DEVICE_FUNCTION double examine_pair(const PairSearch *search, uint32_t j, uint32_t k)
{
    const double *first = search->projections[0], *second = search->projections[1], *x = search->selection.x;
    double sign = copysign(1.0, first[j] * first[k] + second[j] * second[k]);
    const ColumnStatus *statuses = search->selection.statuses;
    if (sign > 0 && statuses[j] == statuses[k] && statuses[j] != COLUMN_FREE)
        return HUGE_VAL; /* one of the two would have to cross its breakpoint */
    const double *constraint = search->selection.constraint;
    if (constraint && fabs(constraint[j] - sign * constraint[k]) > MAX_PAIR_DISTANCE * constraint[j])
        return HUGE_VAL;
    double squared_distance = compute_squared_distance(search, j, k, sign);
    double j_ridge = get_ridge_curvature(search->selection.ridge, search->scales[j]);
    double k_ridge = get_ridge_curvature(search->selection.ridge, search->scales[k]);
    if (squared_distance <= DEPENDENCE_TOLERANCE * DEPENDENCE_TOLERANCE) {
        if (search->selection.ridge == 0)
            store_relaxed(&search->is_aliased[MAX(j, k)], 1U);
        /* Only the ridge penalty determines the split, so its gradient gives the error exactly. */
        double j_gradient = j_ridge * x[j], k_gradient = sign * k_ridge * x[k];
        if (fabs(j_gradient - k_gradient) <= MAX_RIDGE_IMBALANCE * fabs(j_gradient))
            return HUGE_VAL;
    }
    return (squared_distance + j_ridge + k_ridge) / 2;
}

/* Returns the bits of the inverse of the smallest curvature between item i and its successors. */
DEVICE_INLINE uint64_t examine_neighbors(size_t i, PairSearch search, const uint32_t *keys,
                                         const uint32_t *column_ids, size_t key_count)
{
    double curvature = 1;
    for (size_t next = i + 1; next < MIN(key_count, i + 1 + MAX_NEIGHBOR_COUNT) &&
                              keys[next] - keys[i] <= (uint32_t)(MAX_PAIR_DISTANCE / PROJECTION_UNIT);
         next++)
        if (column_ids[next] != column_ids[i])
            curvature = fmin(curvature, examine_pair(&search, column_ids[i], column_ids[next]));
    return double_to_bits(1 / curvature);
}

DEVICE_INLINE uint64_t count_aliased_column(size_t column, const uint32_t *is_aliased)
{
    return is_aliased[column];
}

/* The maximum identifies the first aliased column. */
DEVICE_INLINE uint64_t encode_aliased_column(size_t column, const uint32_t *is_aliased)
{
    return is_aliased[column] ? ~(uint32_t)column : 0;
}

Collinearity find_collinear_pairs(ScaledMatrix *matrix, ColumnSelection selection)
{
    Collinearity result = {1, 0, 0};
    size_t column_count = matrix->forward->column_count;
    uint32_t *selected_ids = NEW(uint32_t, column_count);
    size_t key_count = 2 * FILTER(accept_selected_column, column_count, selected_ids, selection.statuses);
    if (key_count == 0) {
        RELEASE(selected_ids);
        return result;
    }
    double *first = project_columns(matrix, 0), *second = project_columns(matrix, 1);
    PairSearch search = {
        *matrix->backward,         matrix->scales, matrix->means,   matrix->fit->root_weights,
        matrix->fit->total_weight, selection,      {first, second}, NEW_ZEROED(uint32_t, column_count)};
    uint32_t *keys = NEW(uint32_t, key_count), *column_ids = NEW(uint32_t, key_count);
    LAUNCH(store_sort_key, key_count, search, selected_ids, keys, column_ids);
    sort_ids(&keys, &column_ids, key_count, CELL_BITS + PROJECTION_BITS);
    result.curvature =
        1 / bits_to_double(REDUCE_MAX(examine_neighbors, key_count, search, keys, column_ids, key_count));
    result.aliased_count = (uint32_t)REDUCE_SUM(count_aliased_column, column_count, search.is_aliased);
    if (result.aliased_count > 0)
        result.aliased_column = ~(uint32_t)REDUCE_MAX(encode_aliased_column, column_count, search.is_aliased);
    RELEASE(selected_ids, first, second, search.is_aliased, keys, column_ids);
    return result;
}

/* Zeroes the value of a column that is not selected, and returns the square. */
DEVICE_INLINE double mask_and_square(size_t column, const ColumnStatus *statuses, double *values)
{
    values[column] = statuses[column] != COLUMN_EXCLUDED ? values[column] : 0;
    return values[column] * values[column];
}

/* Returns the square of the new value. */
DEVICE_INLINE double update_and_square(size_t i, double *values, double factor, const double *step)
{
    values[i] += factor * step[i];
    return values[i] * values[i];
}

DEVICE_INLINE void update_conjugate_direction(size_t column, double *direction, double factor,
                                              const double *gradient)
{
    direction[column] = factor * direction[column] - gradient[column];
}

/* The maximum identifies the column of largest magnitude. */
DEVICE_INLINE uint64_t encode_largest_column(size_t column, const double *values)
{
    return double_to_bits(fabs(values[column])) >> 32 << 32 | column;
}

DEVICE_INLINE uint64_t encode_inverse_scale(size_t column, const ColumnStatus *statuses, const double *scales)
{
    return statuses[column] != COLUMN_EXCLUDED ? double_to_bits(1 / scales[column]) : 0;
}

double bound_ridge_curvature(const ScaledMatrix *matrix, ColumnSelection selection)
{
    if (selection.ridge == 0)
        return 0;
    double max_norm = bits_to_double(
        REDUCE_MAX(encode_inverse_scale, matrix->forward->column_count, selection.statuses, matrix->scales));
    return selection.ridge / max_norm * (selection.ridge / max_norm);
}

/* The unit normal of the constraint among the selected columns, or nullptr. */
static double *create_constraint_normal(ColumnSelection selection, size_t column_count)
{
    if (!selection.constraint)
        return nullptr;
    double *normal = NEW_COPY(double, selection.constraint, column_count);
    REDUCE_SUM(mask_and_square, column_count, selection.statuses, normal);
    normalize_vector(normal, column_count);
    return normal;
}

/* Projects `values` onto the selected columns and the constraint, and returns their squared norm. */
static double project_onto_selection(double *values, size_t count, ColumnSelection selection,
                                     const double *normal)
{
    if (normal)
        add_scaled_vector(values, -compute_dot_product(values, normal, count), normal, count);
    return REDUCE_SUM(mask_and_square, count, selection.statuses, values);
}

/*
 * Minimizes |Av| from a pseudo-random v, which leaves the part of v in the null space. Av is in the range of
 * A, so |A'Av|^2 / |Av|^2 bounds the smallest nonzero curvature from above, even if there is a null space.
 */
Collinearity probe_null_space(ScaledMatrix *matrix, ColumnSelection selection, double null_tolerance,
                              uint64_t max_iterations)
{
    Collinearity result = {1, 0, 0};
    size_t row_count = matrix->forward->row_count, column_count = matrix->forward->column_count;
    double *probe = NEW(double, column_count), *gradient = NEW(double, column_count);
    double *direction = NEW_ZEROED(double, column_count);
    double *residual = NEW(double, row_count), *image = NEW(double, row_count);
    LAUNCH(store_uniform, column_count, 2 * (uint64_t)row_count, probe);
    double *normal = create_constraint_normal(selection, column_count);
    double probe_square = project_onto_selection(probe, column_count, selection, normal);
    /* The rounding error of the residual is relative to the initial vector. */
    double null_square = null_tolerance * null_tolerance * probe_square, gradient_square = HUGE_VAL;
    multiply_scaled_matrix(matrix, probe, residual);
    double residual_square = compute_dot_product(residual, residual, row_count);
    for (uint64_t iteration = 0; iteration < max_iterations && residual_square > null_square &&
                                 probe_square > MIN_PROBE_NORM * MIN_PROBE_NORM;
         iteration++) {
        double previous_square = gradient_square;
        multiply_scaled_transpose(matrix, residual, gradient);
        gradient_square = project_onto_selection(gradient, column_count, selection, normal);
        result.curvature = fmin(result.curvature, gradient_square / residual_square);
        LAUNCH(update_conjugate_direction, column_count, direction, gradient_square / previous_square,
               gradient);
        multiply_scaled_matrix(matrix, direction, image);
        double step_length = gradient_square / compute_dot_product(image, image, row_count);
        if (!isfinite(step_length))
            break;
        probe_square = REDUCE_SUM(update_and_square, column_count, probe, step_length, direction);
        residual_square = REDUCE_SUM(update_and_square, row_count, residual, step_length, image);
    }
    if (selection.ridge > 0) {
        result.curvature = fmin(1.0, result.curvature + bound_ridge_curvature(matrix, selection));
    } else if (residual_square <= null_square && probe_square > MIN_PROBE_NORM * MIN_PROBE_NORM) {
        result.aliased_count = 1;
        result.aliased_column = (uint32_t)REDUCE_MAX(encode_largest_column, column_count, probe);
    }
    RELEASE(normal, probe, gradient, direction, residual, image);
    return result;
}
