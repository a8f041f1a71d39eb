/*
 * Columns and y have unit norm, so the tolerance is relative. A small gradient alone does not bound the
 * error, so each coordinate is also tested against its own scale and the smallest curvature.
 */
#include "fit/solvers/convergence.h"

#include "backend/bits.h"
#include "backend/device.h"
#include "fit/solvers/collinearity.h"
#include "fit/solvers/scaled_matrix.h"
#include "runtime/memory.h"

constexpr double MIN_OPTIMALITY_TARGET = 1e-17;

/* As multiples of the tolerance, relative to each coordinate's own scale. */
constexpr double MAX_RELATIVE_GRADIENT = 100;
constexpr double MAX_RELATIVE_ERROR = 1e4;

constexpr double MIN_RELATIVE_GRADIENT = 2e-16; /* a smaller one is rounding error */

/* Sufficient to name one aliased column of a matrix that is known to have a null space. */
constexpr double UNDERDETERMINED_NULL_TOLERANCE = 1e-3;

Convergence init_convergence(double tolerance, double initial_optimality)
{
    Convergence convergence = {};
    convergence.tolerance = tolerance;
    /* Columns that touch few rows start close to optimal, so the target is relative to the start. */
    convergence.optimality_target =
        MAX(tolerance * fmin(initial_optimality, 1), MIN(MAX(tolerance, MIN_OPTIMALITY_TARGET), 1e-14));
    convergence.min_curvature = convergence.max_curvature = 1;
    return convergence;
}

/* Columns that share a row share its y, which the largest curvature accounts for. */
DEVICE_INLINE uint64_t encode_relative_gradient(size_t j, Iterate iterate, const double *response_sizes,
                                                double y_norm, double max_curvature)
{
    double coordinate_scale = fabs(iterate.x[j]) + fmin(1.0, response_sizes[j] / y_norm) / max_curvature;
    return iterate.pseudo_gradient[j] != 0
               ? double_to_bits(fabs(iterate.pseudo_gradient[j]) / coordinate_scale)
               : 0;
}

static double get_gradient_limit(const Convergence *convergence)
{
    return MAX(convergence->tolerance, MIN_TOLERANCE) *
           fmin(MAX_RELATIVE_GRADIENT, MAX_RELATIVE_ERROR * convergence->min_curvature);
}

/* The relative pseudo-gradient divided by the smallest curvature estimates the error. */
bool is_accurate(const Convergence *convergence, const SparseLoss *loss, Iterate iterate)
{
    double relative_gradient =
        bits_to_double(REDUCE_MAX(encode_relative_gradient, loss->matrix.forward->column_count, iterate,
                                  loss->matrix.response_sizes, loss->y_norm, convergence->max_curvature));
    return MAX(relative_gradient, MIN_RELATIVE_GRADIENT) <= get_gradient_limit(convergence);
}

bool is_accuracy_unattainable(const Convergence *convergence)
{
    return get_gradient_limit(convergence) < MIN_RELATIVE_GRADIENT;
}

/* Excludes a variable at a breakpoint whose optimality condition holds by more than `margin`. */
DEVICE_INLINE uint64_t select_column(size_t j, Iterate iterate, double margin, ColumnStatus *statuses)
{
    double x = iterate.x[j], gradient = iterate.gradient[j], penalty = get_penalty(iterate, j);
    bool can_decrease = x > iterate.lower_bounds[j], can_increase = x < iterate.upper_bounds[j];
    double gain = fmax(can_increase ? -gradient : -HUGE_VAL, can_decrease ? gradient : -HUGE_VAL) - penalty;
    statuses[j] = can_decrease && can_increase && (x != 0 || penalty == 0) ? COLUMN_FREE
                  : gain < -margin                                         ? COLUMN_EXCLUDED
                  : can_increase                                           ? COLUMN_AT_LOWER_BOUND
                                                                           : COLUMN_AT_UPPER_BOUND;
    return statuses[j] != COLUMN_EXCLUDED;
}

/* Noise in y hides a nearly dependent set from the gradient, so only the probe can rule one out. */
static Collinearity find_collinearity(const Convergence *convergence, ScaledMatrix *matrix, Iterate iterate,
                                      uint64_t iteration_count)
{
    size_t column_count = matrix->forward->column_count;
    ColumnStatus *statuses = NEW(ColumnStatus, column_count);
    uint64_t selected_count =
        REDUCE_SUM(select_column, column_count, iterate, 10 * convergence->optimality_target, statuses);
    ColumnSelection selection = {statuses, iterate.x, iterate.ridge, iterate.constraint};
    uint64_t max_rank = matrix->forward->row_count - matrix->is_centered + (iterate.constraint != nullptr),
             max_iterations = 100 + 4 * iteration_count;
    Collinearity result = {bound_ridge_curvature(matrix, selection), 0, 0};
    bool can_lower_limit = MAX_RELATIVE_ERROR * result.curvature < MAX_RELATIVE_GRADIENT;
    if (selected_count > max_rank && iterate.ridge == 0) {
        result = probe_null_space(matrix, selection, UNDERDETERMINED_NULL_TOLERANCE, max_iterations);
        result.curvature = 1; /* the coefficients are not unique, so they have no error to bound */
        if (result.aliased_count > 0)
            result.aliased_count = (uint32_t)(selected_count - max_rank);
    } else if (can_lower_limit) {
        result = find_collinear_pairs(matrix, selection);
        if (result.curvature >= convergence->min_curvature) {
            Collinearity probe = probe_null_space(matrix, selection, DEPENDENCE_TOLERANCE, max_iterations);
            if (result.aliased_count == 0)
                result = probe;
            result.curvature = probe.curvature;
        }
    }
    RELEASE(statuses);
    return result;
}

bool verify_accuracy(Convergence *convergence, SparseLoss *loss, Iterate iterate, uint64_t iteration_count)
{
    convergence->min_curvature = fmin(
        convergence->min_curvature, estimate_hidden_curvature(&loss->matrix, iterate.is_free, iterate.ridge));
    if (!convergence->has_collinearity_result && is_accurate(convergence, loss, iterate)) {
        convergence->collinearity = find_collinearity(convergence, &loss->matrix, iterate, iteration_count);
        convergence->has_collinearity_result = true;
        convergence->min_curvature = fmin(convergence->min_curvature, convergence->collinearity.curvature);
    }
    return is_accurate(convergence, loss, iterate);
}
