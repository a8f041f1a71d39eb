/*
 * The semismooth Newton method on the dual of a ridge-penalized fit. The dual variables are the residual r
 * and the multiplier of sum_to_one. Each coefficient follows from its column's product z with them: it is z,
 * shrunk by the l1 penalty, divided by the ridge penalty and clamped. The dual is concave and piecewise
 * quadratic, so a step that stays on one piece is exact, and further steps are iterative refinement.
 */
#include "fit/solvers/dual_newton.h"

#include "backend/device.h"
#include "fit/row_statistics.h"
#include "fit/solvers/fit_problem.h"
#include "primitives/householder.h"
#include "runtime/memory.h"

#include <cblas.h>
#include <float.h>
#include <lapacke.h>

static constexpr uint32_t MAX_ITERATIONS = 200;
static constexpr uint32_t MAX_LINE_SEARCH_STEPS = 60;
static constexpr uint32_t MAX_EXACT_STEPS = 4;
static constexpr size_t BLOCK_COLUMNS = 256;
static constexpr double LINE_SEARCH_TOLERANCE = 0.01; /* of the slope, relative to its initial value */

/* These are relative to the norm of y, with columns of unit norm. */
static constexpr double NEGLIGIBLE_CHANGE = 1e-14;
static constexpr double MAX_OPTIMALITY = 1e-11;
static constexpr double MAX_ERROR = 1e-8;
static constexpr double MAX_SUM_ERROR = 1e-13;

/* The linear piece of a coefficient as a function of z. */
typedef enum Piece : uint8_t {
    PIECE_ZERO,
    PIECE_LOWER_BOUND,
    PIECE_UPPER_BOUND,
    PIECE_NEGATIVE, /* this and the next are free */
    PIECE_POSITIVE
} Piece;

typedef struct Dual {
    const WideFit *fit;
    size_t first_row, row_count; /* the intercept's row is excluded */
    size_t size;                 /* `row_count`, and one for sum_to_one */
    double ridge_penalty;
    double *multipliers, *gradient, *direction, *hessian, *block;
    double *z, *z_direction, *x; /* by variable */
    Piece *pieces;
} Dual;

static inline Piece compute_coefficient(const Dual *dual, size_t j, double z, double *x)
{
    double penalty = get_wide_penalty(dual->fit, j), magnitude = fabs(z) - penalty;
    double unclamped_x = magnitude > 0 ? copysign(magnitude, z) / dual->ridge_penalty : 0;
    *x = clamp_coefficient(dual->fit->problem, j, unclamped_x);
    return *x != unclamped_x      ? (*x > unclamped_x ? PIECE_LOWER_BOUND : PIECE_UPPER_BOUND)
           : !(magnitude >= 0)    ? PIECE_ZERO
           : z < 0 && penalty > 0 ? PIECE_NEGATIVE
                                  : PIECE_POSITIVE;
}

static const double *get_row(const Dual *dual, size_t i)
{
    return dual->fit->rows + (dual->first_row + i) * dual->fit->width;
}

/* Each column has a last entry of 1 for sum_to_one. */
static void multiply_dual_vector(const Dual *dual, const double *vector, double *product)
{
    multiply_columns(dual->fit, dual->first_row, vector, product);
    for (size_t j = 1; j < dual->fit->variable_count && dual->size > dual->row_count; j++)
        product[j] += vector[dual->row_count];
}

static void update_gradient(Dual *dual)
{
    const WideFit *fit = dual->fit;
    for (size_t i = 0; i < dual->row_count; i++)
        dual->gradient[i] = get_row(dual, i)[fit->variable_count] - dual->multipliers[i];
    cblas_dgemv(CblasRowMajor, CblasNoTrans, (int)dual->row_count, (int)fit->width - 2, -1,
                get_row(dual, 0) + 1, (int)fit->width, dual->x + 1, 1, 1, dual->gradient, 1);
    if (dual->size == dual->row_count)
        return;
    long double missing_sum = 1;
    for (size_t j = 1; j < fit->variable_count; j++)
        missing_sum -= dual->x[j];
    dual->gradient[dual->row_count] = (double)missing_sum;
}

static void add_columns_to_hessian(Dual *dual, const uint32_t *variables, size_t count)
{
    for (size_t i = 0; i < dual->size; i++)
        for (size_t k = 0; k < count; k++)
            dual->block[i * count + k] = i < dual->row_count ? get_row(dual, i)[variables[k]] : 1;
    cblas_dsyrk(CblasColMajor, CblasLower, CblasTrans, (int)dual->size, (int)count, 1, dual->block,
                (int)count, 1, dual->hessian, (int)dual->size);
}

/* The Cholesky factor of the negated Hessian times the ridge penalty. False if it is numerically singular. */
static bool factor_hessian(Dual *dual)
{
    size_t size = dual->size, count = 0;
    memset(dual->hessian, 0, size * size * sizeof(double));
    uint32_t variables[BLOCK_COLUMNS];
    for (uint32_t j = 1; j < dual->fit->variable_count; j++) {
        if (dual->pieces[j] >= PIECE_NEGATIVE)
            variables[count++] = j;
        if (count == BLOCK_COLUMNS || (count > 0 && j + 1 == dual->fit->variable_count)) {
            add_columns_to_hessian(dual, variables, count);
            count = 0;
        }
    }
    for (size_t i = 0; i < size; i++) {
        double *diagonal = &dual->hessian[i * (size + 1)];
        *diagonal = i < dual->row_count ? *diagonal + dual->ridge_penalty : MAX(*diagonal, 1);
    }
    return LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', (lapack_int)size, dual->hessian, (lapack_int)size) == 0;
}

/* Finds where the slope along the direction is about zero, by Newton's method within a bracket. */
static double search_line(const Dual *dual, bool *is_exact)
{
    double initial_slope = cblas_ddot((int)dual->size, dual->direction, 1, dual->gradient, 1);
    double min_curvature = cblas_ddot((int)dual->row_count, dual->direction, 1, dual->direction, 1);
    double step = 1, low = 0, high = HUGE_VAL;
    for (uint32_t i = 0; i < MAX_LINE_SEARCH_STEPS; i++) {
        double slope = initial_slope - step * min_curvature, free_squares = 0;
        bool has_same_pieces = true;
        for (size_t j = 1; j < dual->fit->variable_count; j++) {
            double x, rate = dual->z_direction[j];
            Piece piece = compute_coefficient(dual, j, dual->z[j] + step * rate, &x);
            has_same_pieces &= piece == dual->pieces[j];
            slope -= rate * (x - dual->x[j]);
            free_squares += piece >= PIECE_NEGATIVE ? rate * rate : 0;
        }
        /* Without a free variable, the Hessian of the constraint is not the true one. */
        *is_exact = i == 0 && has_same_pieces && (free_squares > 0 || dual->size == dual->row_count);
        if (*is_exact || !(fabs(slope) > LINE_SEARCH_TOLERANCE * initial_slope))
            break;
        *(slope > 0 ? &low : &high) = step;
        double next_step = step + slope / (min_curvature + free_squares / dual->ridge_penalty);
        step = next_step > low && next_step < high ? next_step
               : high < HUGE_VAL                   ? (low + high) / 2
                                                   : 2 * step;
    }
    return step;
}

/* Returns the largest scaled change of a coefficient. z is updated, not recomputed, to keep the small steps.
 */
static double take_dual_step(Dual *dual, double step)
{
    const WideFit *fit = dual->fit;
    add_multiple(dual->multipliers, step, dual->direction, 0, dual->size);
    double max_change = 0;
    for (size_t j = 1; j < fit->variable_count; j++) {
        double previous_x = dual->x[j];
        dual->z[j] += step * dual->z_direction[j];
        dual->pieces[j] = compute_coefficient(dual, j, dual->z[j], &dual->x[j]);
        max_change = MAX(max_change, fabs(dual->x[j] - previous_x) * fit->scales[j]);
    }
    return max_change / fit->y_scale;
}

/* Returns the size of the last step, which estimates the error, or HUGE_VAL. */
static double maximize_dual(Dual *dual, uint32_t *iteration_count)
{
    multiply_dual_vector(dual, dual->multipliers, dual->z);
    take_dual_step(dual, 0);
    for (uint32_t exact_step_count = 0; (*iteration_count)++ < MAX_ITERATIONS;) {
        ++*dual->fit->iteration_count;
        update_gradient(dual);
        if (exact_step_count == 0 && !factor_hessian(dual))
            break;
        for (size_t i = 0; i < dual->size; i++)
            dual->direction[i] = dual->ridge_penalty * dual->gradient[i];
        lapack_int size = (lapack_int)dual->size;
        LAPACKE_dpotrs_work(LAPACK_COL_MAJOR, 'L', size, 1, dual->hessian, size, dual->direction, size);
        multiply_dual_vector(dual, dual->direction, dual->z_direction);
        bool is_exact;
        double change = take_dual_step(dual, search_line(dual, &is_exact));
        exact_step_count = is_exact ? exact_step_count + 1 : 0;
        if (change <= NEGLIGIBLE_CHANGE || exact_step_count == MAX_EXACT_STEPS)
            return change;
    }
    return HUGE_VAL;
}

/* The scaled error of coefficient j that follows from an error of `z_magnitude` times the unit roundoff in z.
 */
static double estimate_coefficient_error(const WideFit *fit, size_t j, double z_magnitude)
{
    return DBL_EPSILON * (z_magnitude / fit->ridge / fit->ridge) * (fit->scales[j] / fit->y_scale);
}

static bool can_resolve_coefficients(const WideFit *fit)
{
    if (!(fit->ridge > 0) || fit->row_count <= fit->problem->options.intercept ||
        get_row_range(fit->statistics) > MAX_UNIFORM_ROW_RANGE)
        return false;
    /* A penalty above the product of the norms keeps its coefficient at zero. */
    for (size_t j = 1; j < fit->variable_count; j++) {
        double penalty = get_wide_penalty(fit, j);
        if (penalty < fit->scales[j] * fit->y_scale &&
            !(estimate_coefficient_error(fit, j, penalty) < MAX_OPTIMALITY))
            return false;
    }
    return true;
}

/* `fit` has the dual's coefficients and their residual. */
static bool verify_solution(WideFit *fit, const Dual *dual, FitDiagnostics *diagnostics)
{
    double residual_norm = compute_strided_norm(fit->residual, fit->row_count, 1) * fit->y_scale;
    double sum = 0, magnitude = 1, max_error = 0;
    for (size_t j = 1; j < fit->variable_count; j++) {
        sum += fit->x[j];
        magnitude += fabs(fit->x[j]);
        if (dual->pieces[j] >= PIECE_NEGATIVE)
            max_error = MAX(max_error, estimate_coefficient_error(fit, j, fit->scales[j] * residual_norm));
    }
    diagnostics->relative_error += max_error;
    diagnostics->optimality = update_gains(fit);
    return isfinite(residual_norm) && diagnostics->relative_error <= MAX_ERROR &&
           diagnostics->optimality <= MAX_OPTIMALITY &&
           (dual->size == dual->row_count || fabs(sum - 1) <= MAX_SUM_ERROR * magnitude);
}

bool try_solve_dual(WideFit *fit, bool is_warm, FitDiagnostics *diagnostics)
{
    if (!can_resolve_coefficients(fit))
        return false;
    FitOptions options = fit->problem->options;
    size_t row_count = fit->row_count - options.intercept, size = row_count + options.sum_to_one;
    Dual dual = {.fit = fit,
                 .first_row = options.intercept,
                 .row_count = row_count,
                 .size = size,
                 .ridge_penalty = fit->ridge * fit->ridge,
                 .multipliers = NEW_ZEROED(double, size),
                 .gradient = NEW(double, size),
                 .direction = NEW_ZEROED(double, size),
                 .hessian = NEW(double, (size * size)),
                 .block = NEW(double, (size * BLOCK_COLUMNS)),
                 .z = NEW(double, fit->variable_count),
                 .z_direction = NEW_ZEROED(double, fit->variable_count),
                 .x = NEW_ZEROED(double, fit->variable_count),
                 .pieces = NEW(Piece, fit->variable_count)};
    if (is_warm)
        add_multiple(dual.multipliers, fit->y_scale, fit->residual + dual.first_row, 0, row_count);

    *diagnostics = (FitDiagnostics){};
    diagnostics->relative_error = maximize_dual(&dual, &diagnostics->iteration_count);
    SWAP(fit->x, dual.x);
    update_residual(fit);
    diagnostics->converged = verify_solution(fit, &dual, diagnostics);
    if (!diagnostics->converged) {
        SWAP(fit->x, dual.x);
        update_residual(fit);
    }
    RELEASE(dual.multipliers, dual.gradient, dual.direction, dual.hessian, dual.block, dual.z,
            dual.z_direction, dual.x, dual.pieces);
    return diagnostics->converged;
}
