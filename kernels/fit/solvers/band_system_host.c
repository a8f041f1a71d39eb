/* A sparse fit in elimination order. It is scaled by powers of two, which leaves the solution exact. */
#include "backend/csr_matrix.h"
#include "backend/device.h"
#include "dataset/job.h"
#include "fit/fit_state.h"
#include "fit/solvers/band.h"
#include "fit/solvers/band_system.h"
#include "primitives/arrays.h"

#include <limits.h>

/* Relative to the largest variable: the resolution of a residual in twice the working precision. */
static constexpr double MIN_MAGNITUDE = 1e-20;
static constexpr double DEFAULT_MAGNITUDE = 1e-6; /* for a variable whose rows all have y = 0 */

/* `default_exponent` is for values that are all zero. */
static int find_max_exponent(const double *values, size_t count, int default_exponent)
{
    double max_magnitude = 0;
    for (size_t i = 0; i < count; i++)
        max_magnitude = fmax(max_magnitude, fabs(values[i]));
    return max_magnitude > 0 && isfinite(max_magnitude) ? ilogb(max_magnitude) : default_exponent;
}

/* The intercept becomes an explicit column. The entries of the sum constraint are left to the caller. */
static Csr permute_matrix(const Job *job, BandOrder order, const int *exponents)
{
    Csr original = get_fit_state(job)->forward;
    bool has_constraint = get_fit_options(job)->sum_to_one;
    size_t entry_count = original.entry_count + (get_fit_options(job)->intercept ? original.row_count : 0) +
                         (has_constraint ? original.column_count : 0),
           end = 0;
    Csr matrix = {.row_count = original.row_count + has_constraint,
                  .column_count = order.variable_count,
                  .entry_count = entry_count,
                  .offsets = NEW_ZEROED(uint64_t, (size_t)original.row_count + 2),
                  .targets = NEW(uint32_t, entry_count),
                  .values = NEW(double, entry_count)};
    for (size_t i = 0; i < original.row_count; i++) {
        uint32_t row = order.rows[i];
        for (uint64_t e = original.offsets[row]; e < original.offsets[row + 1]; e++) {
            matrix.targets[end] = order.positions[original.targets[e]];
            matrix.values[end++] = original.values[e];
        }
        if (get_fit_options(job)->intercept) {
            matrix.targets[end] = original.column_count;
            matrix.values[end++] =
                get_fit_state(job)->sparse.root_weights ? get_fit_state(job)->sparse.root_weights[row] : 1;
        }
        matrix.offsets[i + 1] = end;
    }
    for (size_t e = 0; e < end; e++)
        matrix.values[e] = ldexp(matrix.values[e], -exponents[matrix.targets[e]]);
    matrix.offsets[matrix.row_count] = entry_count;
    return matrix;
}

/* `exponents` is as for build_band_system(), and `min_exponent` is the smallest of a term. */
static void append_constraint(BandSystem *system, const int *exponents, int min_exponent)
{
    size_t row = system->matrix.row_count - 1, first_entry = system->matrix.offsets[row];
    for (size_t j = 0; j < system->term_count; j++) {
        system->matrix.targets[first_entry + j] = (uint32_t)j;
        system->matrix.values[first_entry + j] = ldexp(1, min_exponent - exponents[j]);
    }
    system->y[row] = ldexp(1, min_exponent);
    system->constraint = system->matrix.values + first_entry;
    system->constraint_image = NEW(double, system->order.variable_count);
    system->order.dense_row_count++;
}

/* Constraints that exclude zero can force fitted values far above y. */
static int choose_y_exponent(const Job *job, int min_exponent, int max_exponent)
{
    const FitOptions *options = get_fit_options(job);
    double min_magnitude = fmax(get_lower_bound(options), -options->upper);
    Csr matrix = get_fit_state(job)->forward;
    const double *y = get_fit_state(job)->sparse.y;
    if (matrix.column_count == 0 || (!options->sum_to_one && min_magnitude <= 0))
        return find_max_exponent(y, matrix.row_count, 0);
    int forced_exponent =
        min_magnitude > 0 ? max_exponent + ilogb(min_magnitude) : min_exponent - ilogb(matrix.column_count);
    int exponent = find_max_exponent(y, matrix.row_count, forced_exponent);
    return MAX(exponent, forced_exponent);
}

BandSystem build_band_system(const Job *job, BandOrder order, int *exponents, int *y_exponent)
{
    Csr columns = get_fit_state(job)->backward;
    size_t variable_count = order.variable_count, row_count = get_fit_state(job)->forward.row_count;
    double ridge = sqrt(get_fit_options(job)->l2) * sqrt(get_fit_state(job)->sparse.total_weight);
    int min_exponent = INT_MAX, max_exponent = INT_MIN;
    for (size_t column = 0; column < columns.row_count; column++) {
        uint64_t first = columns.offsets[column];
        int exponent = find_max_exponent(columns.values + first, columns.offsets[column + 1] - first, 0);
        exponent = exponents[order.positions[column]] = ridge > 0 ? MAX(exponent, ilogb(ridge)) : exponent;
        min_exponent = MIN(min_exponent, exponent);
        max_exponent = MAX(max_exponent, exponent);
    }
    if (get_fit_options(job)->intercept)
        exponents[columns.row_count] =
            find_max_exponent(get_fit_state(job)->sparse.root_weights,
                              get_fit_state(job)->sparse.root_weights ? row_count : 0, 0);
    *y_exponent = choose_y_exponent(job, min_exponent, max_exponent);

    BandSystem system = {.order = order,
                         .matrix = permute_matrix(job, order, exponents),
                         .term_count = columns.row_count,
                         .y = NEW(double, row_count + 1),
                         .ridges = NEW_ZEROED(double, variable_count),
                         .penalties = NEW_ZEROED(double, variable_count),
                         .lower_bounds = create_doubles(variable_count, -HUGE_VAL),
                         .upper_bounds = create_doubles(variable_count, HUGE_VAL),
                         .x = NEW_ZEROED(double, variable_count),
                         .signs = NEW_FILLED(int8_t, variable_count, 1),
                         .residuals = NEW(double, row_count + 1),
                         .magnitudes = NEW(double, variable_count),
                         .diagonal = NEW_ZEROED(double, variable_count),
                         .diagonal_targets = NEW_ZEROED(double, variable_count),
                         .linear_terms = NEW_ZEROED(double, variable_count),
                         .step = NEW(double, variable_count)};
    for (size_t i = 0; i < row_count; i++)
        system.y[i] = ldexp(get_fit_state(job)->sparse.y[order.rows[i]], -*y_exponent);
    for (size_t j = 0; j < system.term_count; j++) {
        system.ridges[j] = ldexp(ridge, -exponents[j]);
        /* No gradient at the solution exceeds 4 * row_count, so a larger penalty has the same effect. */
        system.penalties[j] = fmin(ldexp(get_fit_options(job)->l1 * get_fit_state(job)->sparse.total_weight,
                                         -exponents[j] - *y_exponent),
                                   8.0 * (double)row_count);
    }
    for (size_t j = 0; j < variable_count; j++)
        exponents[j] -= *y_exponent;
    for (size_t j = 0; j < system.term_count; j++) {
        system.lower_bounds[j] = ldexp(get_lower_bound(get_fit_options(job)), exponents[j]);
        system.upper_bounds[j] = ldexp(get_fit_options(job)->upper, exponents[j]);
    }
    if (get_fit_options(job)->sum_to_one)
        append_constraint(&system, exponents, min_exponent - *y_exponent);
    allocate_band_factor(&system);
    return system;
}

/*
 * Sums in twice the working precision (Ogita, Rump and Oishi, 2005), so that iterative refinement converges
 * to the exact solution. A variable's magnitude is the smallest value at which it would dominate one of its
 * rows, which depends on the scale of neither rows nor columns.
 */
void update_band_residuals(BandSystem *system)
{
    Csr matrix = system->matrix;
    double max_magnitude = 1;
    for (size_t j = 0; j < matrix.column_count; j++) {
        system->magnitudes[j] = HUGE_VAL;
        max_magnitude = MAX(max_magnitude, fabs(system->x[j]));
    }
    for (size_t row = 0; row < matrix.row_count; row++) {
        double sum = system->y[row], error = 0, row_magnitude = fabs(sum);
        for (uint64_t e = matrix.offsets[row]; e < matrix.offsets[row + 1]; e++) {
            double x = system->x[matrix.targets[e]], product = fma(-matrix.values[e], x, 0);
            double next = sum + product, added = next - sum;
            error += (sum - (next - added)) + (product - added) + fma(-matrix.values[e], x, -product);
            sum = next;
            row_magnitude += fabs(product);
        }
        system->residuals[row] = sum + error;
        for (uint64_t e = matrix.offsets[row]; e < matrix.offsets[row + 1] && system->y[row] != 0; e++) {
            double *magnitude = &system->magnitudes[matrix.targets[e]];
            *magnitude = MIN(*magnitude, row_magnitude / fabs(matrix.values[e]));
        }
    }
    for (size_t j = 0; j < matrix.column_count; j++) {
        double magnitude = MIN(system->magnitudes[j], max_magnitude);
        if (isinf(system->magnitudes[j]))
            magnitude = MAX(fabs(system->x[j]), DEFAULT_MAGNITUDE * max_magnitude);
        system->magnitudes[j] = MAX(magnitude, MIN_MAGNITUDE * max_magnitude);
    }
}
