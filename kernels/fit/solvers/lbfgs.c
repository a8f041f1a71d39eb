/*
 * Projected L-BFGS for sparse fits. Bounds and the l1 penalty both create breakpoints that a step may reach
 * but not cross, so one method handles both, as in OWL-QN (Andrew and Gao, 2007). Between breakpoints the
 * squared error is quadratic, so its line search is exact. With sum_to_one, the gradient and each step are
 * projected onto the constraint. Requires the matrix and its transpose in the job's FitState.
 */
#include "fit/solvers/lbfgs.h"

#include "backend/bits.h"
#include "backend/device.h"
#include "common/algorithms/fit_options.h"
#include "common/size_limits.h"
#include "fit/fit_state.h"
#include "fit/fits.h"
#include "fit/solvers/convergence.h"
#include "fit/solvers/direct_cost.h"
#include "fit/solvers/iterate.h"
#include "fit/solvers/separation.h"
#include "fit/solvers/sparse_loss.h"
#include "fit/solvers/sum_constraint.h"
#include "fit/solvers/variables.h"
#include "fit/solvers/vectors.h"
#include "runtime/memory.h"

constexpr unsigned HISTORY_LENGTH = 8;
constexpr int MAX_HALVING_COUNT = 60;
constexpr double MIN_DECREASE = 0.05; /* of the log loss, relative to the decrease of its tangent */

typedef struct LbfgsState {
    SparseLoss loss;
    Iterate iterate;
    double multiplier; /* of the sum constraint */
    double *steps[HISTORY_LENGTH], *gradient_changes[HISTORY_LENGTH];
    unsigned history_count, newest_slot;
    double optimality; /* the largest magnitude in the pseudo-gradient */
    Convergence convergence;
} LbfgsState;

DEVICE_INLINE double get_ridge_curvature(Iterate iterate, size_t j)
{
    return iterate.ridge * iterate.scales[j] * iterate.ridge * iterate.scales[j];
}

/* `gradient_change` is the new gradient of the loss on entry, and the gradient's change on return. */
DEVICE_INLINE void replace_gradient(size_t j, Iterate iterate, double multiplier, double *gradient_change)
{
    double gradient = gradient_change[j] + get_ridge_curvature(iterate, j) * iterate.x[j] +
                      (iterate.constraint ? multiplier * iterate.constraint[j] : 0);
    gradient_change[j] = gradient - iterate.gradient[j];
    iterate.gradient[j] = gradient;
}

DEVICE_INLINE uint64_t update_pseudo_gradient(size_t j, Iterate iterate, double multiplier_change,
                                              double *gradient_change)
{
    if (iterate.constraint) {
        iterate.gradient[j] += multiplier_change * iterate.constraint[j];
        gradient_change[j] += multiplier_change * iterate.constraint[j];
    }
    double x = iterate.x[j], penalty = get_penalty(iterate, j);
    double right_derivative = iterate.gradient[j] + (x >= 0 ? penalty : -penalty),
           left_derivative = iterate.gradient[j] + (x > 0 ? penalty : -penalty);
    bool can_increase = x<iterate.upper_bounds[j], can_decrease = x> iterate.lower_bounds[j];
    double derivative = can_increase && right_derivative < 0  ? right_derivative
                        : can_decrease && left_derivative > 0 ? left_derivative
                                                              : 0;
    iterate.pseudo_gradient[j] = derivative;
    iterate.is_free[j] = derivative != 0 || (can_increase && can_decrease && (x != 0 || penalty == 0));
    return double_to_bits(isnan(iterate.gradient[j]) ? HUGE_VAL : fabs(derivative));
}

static void update_gradients(LbfgsState *state, double *gradient_change)
{
    Iterate iterate = state->iterate;
    compute_loss_gradient(&state->loss, gradient_change);
    LAUNCH(replace_gradient, iterate.variable_count, iterate, state->multiplier, gradient_change);
    double multiplier_change = find_projection(iterate, PROJECT_NEGATIVE_GRADIENT, 0, 0).shift;
    state->multiplier += multiplier_change;
    state->optimality = bits_to_double(REDUCE_MAX(update_pseudo_gradient, iterate.variable_count, iterate,
                                                  multiplier_change, gradient_change));
}

/* Discards the rounding error that the updates of the rows have accumulated. */
static void recompute_gradients(LbfgsState *state)
{
    evaluate_loss(&state->loss, state->iterate.x);
    update_gradients(state, state->iterate.direction);
}

/* Branch-free, since the free variables are scattered. */
DEVICE_INLINE double multiply_if_free(size_t j, const uint8_t *is_free, const double *a, const double *b)
{
    return is_free[j] * a[j] * b[j];
}

DEVICE_INLINE void update_direction(size_t j, Iterate iterate, double direction_factor, double vector_factor,
                                    const double *vector)
{
    iterate.direction[j] =
        iterate.is_free[j] * (direction_factor * iterate.direction[j] + vector_factor * vector[j]);
}

/* Clips only at breakpoints: clipping every component that does not descend stalls on coupled columns. */
DEVICE_INLINE double clip_direction(size_t j, Iterate iterate)
{
    Interval range = get_step_range(iterate, j);
    if ((iterate.direction[j] < 0 ? range.lower : range.upper) == 0)
        iterate.direction[j] = 0;
    return iterate.direction[j] * iterate.pseudo_gradient[j];
}

/* The two-loop recursion, on the free variables alone. Returns the directional derivative. */
static double compute_direction(LbfgsState *state)
{
    Iterate iterate = state->iterate;
    size_t count = iterate.variable_count;
    double curvatures[HISTORY_LENGTH], alphas[HISTORY_LENGTH], initial_scale = 0;
    fill_memory(iterate.direction, 0, count * sizeof(double));
    LAUNCH(update_direction, count, iterate, 0.0, -1.0, iterate.pseudo_gradient);
    for (unsigned age = 0; age < state->history_count; age++) {
        const double *step = state->steps[(state->newest_slot - age) % HISTORY_LENGTH];
        const double *gradient_change = state->gradient_changes[(state->newest_slot - age) % HISTORY_LENGTH];
        curvatures[age] = REDUCE_SUM(multiply_if_free, count, iterate.is_free, step, gradient_change);
        if (curvatures[age] <= 0)
            continue;
        alphas[age] = compute_dot_product(step, iterate.direction, count) / curvatures[age];
        LAUNCH(update_direction, count, iterate, 1.0, -alphas[age], gradient_change);
        if (initial_scale == 0)
            initial_scale = curvatures[age] / REDUCE_SUM(multiply_if_free, count, iterate.is_free,
                                                         gradient_change, gradient_change);
    }
    if (initial_scale > 0)
        LAUNCH(update_direction, count, iterate, initial_scale, 0.0, iterate.pseudo_gradient);
    for (unsigned age = state->history_count; age-- > 0;) {
        if (curvatures[age] <= 0)
            continue;
        unsigned slot = (state->newest_slot - age) % HISTORY_LENGTH;
        double correction =
            compute_dot_product(state->gradient_changes[slot], iterate.direction, count) / curvatures[age];
        LAUNCH(update_direction, count, iterate, 1.0, alphas[age] - correction, state->steps[slot]);
    }
    return REDUCE_SUM(clip_direction, count, iterate);
}

DEVICE_INLINE double compute_ridge_term(size_t j, Iterate iterate, const double *vector)
{
    return get_ridge_curvature(iterate, j) * vector[j] * vector[j];
}

/* Returns the variable's term of the directional derivative. */
DEVICE_INLINE double project_step(size_t j, Iterate iterate, Projection projection, double *step)
{
    step[j] = get_projected_value(iterate, projection, j);
    return step[j] * iterate.pseudo_gradient[j];
}

/* The inverse of the multiple of the step that takes this variable to a breakpoint. */
DEVICE_INLINE uint64_t encode_inverse_step_limit(size_t j, Iterate iterate, const double *step)
{
    Interval range = get_step_range(iterate, j);
    return step[j] != 0 ? double_to_bits(step[j] / (step[j] < 0 ? range.lower : range.upper)) : 0;
}

DEVICE_INLINE void apply_step(size_t j, Iterate iterate, double factor, double *step)
{
    Interval limits = get_step_limits(iterate, j);
    double x = iterate.x[j], change = factor * step[j];
    iterate.x[j] = change <= limits.lower - x   ? limits.lower
                   : change >= limits.upper - x ? limits.upper
                                                : clamp_to_interval(x + change, limits);
    step[j] = iterate.x[j] - x;
}

/* Halves `factor` until the log loss decreases enough. Returns NaN if it never does. */
static double backtrack_step(const SparseLoss *loss, double slope, double ridge_curvature, double factor)
{
    for (int halving_count = 0; halving_count < MAX_HALVING_COUNT; halving_count++, factor /= 2)
        if (bound_tangent_excess(loss, factor) + ridge_curvature * factor * factor / 2 <=
            (1 - MIN_DECREASE) * -slope * factor)
            return factor;
    return NAN;
}

/*
 * Projects the quasi-Newton step, then minimizes its quadratic model up to the first breakpoint, with one
 * matrix-vector product. Returns false if no projection decreases the objective.
 */
static bool take_step(LbfgsState *state, double *step)
{
    Iterate iterate = state->iterate;
    size_t count = iterate.variable_count;
    double slope = 0;
    for (int halving_count = 0; halving_count < MAX_HALVING_COUNT && !(slope < 0); halving_count++) {
        Projection projection = find_projection(iterate, PROJECT_STEP, ldexp(1.0, -halving_count), 0);
        slope = REDUCE_SUM(project_step, count, iterate, projection, step);
    }
    if (!(slope < 0))
        return false;
    double max_factor = 1 / bits_to_double(REDUCE_MAX(encode_inverse_step_limit, count, iterate, step));
    double ridge_curvature = iterate.ridge > 0 ? REDUCE_SUM(compute_ridge_term, count, iterate, step) : 0;
    double curvature = compute_loss_curvature(&state->loss, step) + ridge_curvature;
    double factor = fmin(-slope / curvature, max_factor);
    if (!isfinite(factor))
        return false;
    curvature /= compute_dot_product(step, step, count);
    state->convergence.max_curvature = fmax(state->convergence.max_curvature, curvature);
    /* A step that ends at a breakpoint leaves its face, so its curvature is not the solution's. */
    if (factor < max_factor)
        state->convergence.min_curvature = fmin(state->convergence.min_curvature, curvature);
    /* Any factor below twice the minimizer decreases the model; only 1 moves variables to breakpoints. */
    if (max_factor == 1 && factor > 0.6)
        factor = 1;
    if (state->loss.is_logistic)
        factor = backtrack_step(&state->loss, slope, ridge_curvature, factor);
    if (isnan(factor))
        return false;
    LAUNCH(apply_step, count, iterate, factor, step);
    advance_loss(&state->loss, factor);
    return true;
}

/* Returns false if neither the quasi-Newton direction nor the steepest descent makes progress. */
static bool run_iteration(LbfgsState *state)
{
    double slope = compute_direction(state);
    unsigned slot = (state->newest_slot + 1) % HISTORY_LENGTH;
    if (!(slope < 0 && take_step(state, state->steps[slot]))) {
        bool has_history = state->history_count > 0;
        state->history_count = 0;
        return has_history;
    }
    update_gradients(state, state->gradient_changes[slot]);
    state->newest_slot = slot;
    state->history_count = MIN(state->history_count + 1, HISTORY_LENGTH);
    return true;
}

static bool confirm_convergence(LbfgsState *state, uint64_t iteration_count)
{
    Convergence *convergence = &state->convergence;
    if (state->optimality > convergence->optimality_target ||
        !is_accurate(convergence, &state->loss, state->iterate))
        return false;
    recompute_gradients(state);
    return state->optimality <= convergence->optimality_target &&
           verify_accuracy(convergence, &state->loss, state->iterate, iteration_count);
}

/* Sets `has_reached_limit` if max_iterations ended it before a direct solver became the faster choice. */
static bool minimize_objective(LbfgsState *state, Job *job, Separation *separation, bool *has_reached_limit)
{
    int32_t max_iterations = get_fit_options(job)->max_iterations;
    double best_optimality = state->optimality;
    uint64_t best_iteration = 0, direct_iteration_count = UINT64_MAX, *iteration_count = job->iteration_count;
    for (*iteration_count = 0;
         !update_separation(separation, &state->loss, state->optimality, *iteration_count);
         ++*iteration_count) {
        if (!separation->is_proven && confirm_convergence(state, *iteration_count))
            return true;
        if (*iteration_count == MIN_DIRECT_ITERATIONS)
            direct_iteration_count = estimate_direct_iterations(job);
        /* No improvement in twice as many iterations again means that rounding error dominates. */
        bool is_stalled = *iteration_count >= 2000 + 3 * best_iteration ||
                          (state->optimality <= state->convergence.optimality_target &&
                           is_accuracy_unattainable(&state->convergence));
        if (is_stalled || *iteration_count >= direct_iteration_count)
            break;
        *has_reached_limit = max_iterations != UNLIMITED && *iteration_count >= (uint64_t)max_iterations;
        if (*has_reached_limit || !run_iteration(state))
            break;
        if (*iteration_count % 128 == 127)
            recompute_gradients(state);
        if (state->optimality < 0.9 * best_optimality) {
            best_optimality = state->optimality;
            best_iteration = *iteration_count;
        }
    }
    recompute_gradients(state);
    return false;
}

bool solve_iteratively(Job *job)
{
    const FitOptions *options = get_fit_options(job);
    LbfgsState state = {};
    state.loss = create_sparse_loss(job);
    state.iterate = create_iterate(&state.loss, options);
    size_t count = state.iterate.variable_count;
    double *history = NEW(double, 2 * HISTORY_LENGTH * count);
    for (size_t slot = 0; slot < HISTORY_LENGTH; slot++) {
        state.steps[slot] = history + 2 * slot * count;
        state.gradient_changes[slot] = state.steps[slot] + count;
    }
    recompute_gradients(&state);
    state.convergence = init_convergence(options->tolerance, state.optimality);
    Separation separation = init_separation(&state.loss, options);
    bool has_reached_limit = false;
    bool converged = minimize_objective(&state, job, &separation, &has_reached_limit);

    FitDiagnostics diagnostics = {};
    diagnostics.residual_norm = compute_reported_loss(&state.loss);
    diagnostics.optimality = state.optimality;
    diagnostics.iteration_count = (uint32_t)MIN(*job->iteration_count, UINT32_MAX);
    diagnostics.aliased_count = state.convergence.collinearity.aliased_count;
    diagnostics.first_aliased_term = state.convergence.collinearity.aliased_column;
    diagnostics.is_separable = finish_separation(&separation, &state.loss) && !converged;
    diagnostics.converged = converged && state.optimality <= options->tolerance;
    diagnostics.ill_conditioned = !diagnostics.converged && !diagnostics.is_separable && !has_reached_limit &&
                                  options->tolerance > MIN_TOLERANCE;

    SparseFit *fit = &get_fit_state(job)->sparse;
    double *coefficients = compute_coefficients(state.iterate, &state.loss, options);
    release_iterate(state.iterate);
    release_sparse_loss(&state.loss);
    RELEASE(history, fit->coefficients);
    fit->coefficients = coefficients;
    fit->diagnostics = diagnostics;
    return has_reached_limit;
}
