/*
 * The active-set method that finishes and verifies a band fit. The fit has converged when one more Newton
 * step, with different rounding errors and with every variable free that might improve the objective, changes
 * nothing.
 */
#include "backend/csr_matrix.h"
#include "backend/device.h"
#include "common/size_limits.h"
#include "dataset/job.h"
#include "fit/fit_state.h"
#include "fit/fits.h"
#include "fit/solvers/band.h"
#include "fit/solvers/band_system.h"

#include <float.h>

/* Steps, relative to each variable's magnitude. */
static constexpr double REFINED_STEP = 1e-11;
static constexpr double ACCEPTED_STEP = 1e-7;

/* Above this, large coefficients cancel, and their rounding errors dominate the residual. */
static constexpr double MAX_OPTIMALITY = 1e-6;

static constexpr double MAX_CONSTRAINT_ERROR = 1e-12; /* relative to the sum of the magnitudes */

static constexpr int MAX_REFINEMENTS = 8;
static constexpr int MAX_BLOCK_ITERATIONS =
    8; /* after these, variables are fixed one at a time, which cannot cycle */
static constexpr int MAX_SHRINK_ITERATIONS = 4;
static constexpr int MAX_FACTORIZATIONS = 200;

typedef struct Gradient {
    double *negative_values; /* the smooth part's negative gradient */
    double *errors;          /* bounds on their rounding errors */
} Gradient;

/* Returns the step's relative size, which is infinite for NaN. */
static double compute_face_step(BandSystem *system)
{
    update_band_residuals(system);
    for (size_t j = 0; j < system->term_count; j++) {
        system->diagonal[j] = system->ridges[j];
        system->diagonal_targets[j] = -system->ridges[j] * system->x[j];
        system->linear_terms[j] = system->penalties[j] * system->signs[j];
    }
    compute_band_step(system);
    double step_size = 0;
    for (size_t j = 0; j < system->order.variable_count; j++)
        step_size = isnan(system->step[j]) ? HUGE_VAL
                                           : fmax(step_size, fabs(system->step[j]) / system->magnitudes[j]);
    return step_size;
}

/* The breakpoint that the step approaches; infinite if there is none. */
static double get_step_limit(const BandSystem *system, size_t j)
{
    if (system->penalties[j] > 0 && system->signs[j] * system->step[j] < 0)
        return 0;
    return system->step[j] < 0 ? system->lower_bounds[j] : system->upper_bounds[j];
}

/* The multiple of the step at which the variable reaches its limit, if that is at most 1; else HUGE_VAL. */
static double find_breakpoint(const BandSystem *system, size_t j)
{
    double x = system->x[j], step = system->step[j], limit = get_step_limit(system, j);
    bool reaches_limit = step < 0 ? x + step <= limit : step > 0 && x + step >= limit;
    return reaches_limit ? (limit - x) / step : HUGE_VAL;
}

/* Projects the whole step, or else stops at the first breakpoint. Returns whether it fixed a variable. */
static bool take_face_step(BandSystem *system, bool should_project)
{
    double length = 1;
    size_t free_count = 0, fixed_count = 0;
    for (size_t j = 0; j < system->term_count; j++) {
        length = should_project ? 1 : fmin(length, find_breakpoint(system, j));
        free_count += system->signs[j] != 0;
    }
    for (size_t j = 0; j < system->order.variable_count; j++) {
        bool reaches_limit = find_breakpoint(system, j) <= length;
        system->x[j] = reaches_limit ? get_step_limit(system, j) : system->x[j] + length * system->step[j];
        /* One term stays free, since it determines the constraint's multiplier. */
        if (reaches_limit && !(system->constraint && fixed_count + 1 == free_count)) {
            system->signs[j] = 0;
            fixed_count++;
        }
    }
    return fixed_count > 0;
}

/* Minimizes over the free variables, by iterative refinement. Returns the last step's size. */
static double minimize_on_face(BandSystem *system, bool should_project, uint32_t factorization_limit)
{
    double step_size = HUGE_VAL;
    for (int refinement_count = 0; refinement_count < MAX_REFINEMENTS && step_size > REFINED_STEP;
         refinement_count++) {
        double previous_step_size = step_size;
        step_size = compute_face_step(system);
        if (isinf(step_size) || system->factorization_count > factorization_limit)
            return HUGE_VAL;
        if (take_face_step(system, should_project)) {
            refinement_count = 0;
            step_size = HUGE_VAL;
        } else if (step_size < ACCEPTED_STEP && step_size > previous_step_size / 4) {
            break;
        }
    }
    return step_size;
}

/*
 * The gradient after the last step, from the residuals before it. That avoids the rounding of x, which a row
 * of large scale would amplify beyond the other rows' contributions.
 */
static void compute_gradient(const BandSystem *system, Gradient gradient)
{
    Csr matrix = system->matrix;
    for (size_t j = 0; j < matrix.column_count; j++) {
        gradient.negative_values[j] = -system->ridges[j] * system->ridges[j] * system->x[j];
        double constraint_term =
            system->constraint && j < system->term_count ? system->multiplier * system->constraint[j] : 0;
        gradient.errors[j] =
            16 * DBL_EPSILON *
            (fabs(gradient.negative_values[j]) + system->penalties[j] + fabs(constraint_term));
        gradient.negative_values[j] -= constraint_term;
    }
    for (size_t row = 0; row < matrix.row_count; row++) {
        double residual = system->residuals[row], magnitude = fabs(residual);
        for (uint64_t e = matrix.offsets[row]; e < matrix.offsets[row + 1]; e++) {
            uint32_t j = matrix.targets[e];
            residual -= matrix.values[e] * system->step[j];
            magnitude += fabs(matrix.values[e]) * (fabs(system->step[j]) + DBL_EPSILON * fabs(system->x[j]));
        }
        for (uint64_t e = matrix.offsets[row]; e < matrix.offsets[row + 1]; e++) {
            gradient.negative_values[matrix.targets[e]] += matrix.values[e] * residual;
            gradient.errors[matrix.targets[e]] += 16 * DBL_EPSILON * fabs(matrix.values[e]) * magnitude;
        }
    }
}

/* The rate at which the objective decreases as the variable moves in its best feasible direction. */
static double compute_gain(const BandSystem *system, Gradient gradient, size_t j)
{
    double x = system->x[j], negative_value = gradient.negative_values[j], penalty = system->penalties[j];
    return fmax(x < system->upper_bounds[j] ? negative_value - (x >= 0 ? penalty : -penalty) : -HUGE_VAL,
                x > system->lower_bounds[j] ? -negative_value - (x <= 0 ? penalty : -penalty) : -HUGE_VAL);
}

/* Frees each fixed variable whose gain is not provably negative. Returns whether there was one. */
static bool free_candidate_variables(BandSystem *system, Gradient gradient)
{
    bool has_freed_variable = false;
    for (size_t j = 0; j < system->term_count; j++)
        if (system->signs[j] == 0 && compute_gain(system, gradient, j) >= -gradient.errors[j]) {
            system->signs[j] = system->lower_bounds[j] >= 0 || gradient.negative_values[j] >= 0 ? 1 : -1;
            has_freed_variable = true;
        }
    return has_freed_variable;
}

static bool is_dependent(const BandSystem *system, size_t j)
{
    return system->signs[j] != 0 && system->factor.diagonal[j] == 0;
}

/* No step moves a dependent variable, so its gain is checked separately. */
static bool has_optimal_dependents(const BandSystem *system, Gradient gradient)
{
    double max_penalty = 0;
    for (size_t j = 0; j < system->term_count; j++)
        max_penalty = fmax(max_penalty, system->penalties[j]);
    for (size_t j = 0; j < system->order.variable_count; j++)
        if (is_dependent(system, j) &&
            compute_gain(system, gradient, j) >
                ACCEPTED_STEP * (j < system->term_count ? system->penalties[j] : max_penalty) +
                    gradient.errors[j])
            return false;
    return true;
}

static bool run_active_set(BandSystem *system, Gradient gradient, int max_iterations)
{
    uint32_t factorization_limit = system->factorization_count + MAX_FACTORIZATIONS;
    for (int iteration = 0; iteration < max_iterations; iteration++) {
        /* A projection onto the bounds would leave the sum constraint. */
        bool should_project = iteration < MAX_BLOCK_ITERATIONS && !system->constraint;
        if (minimize_on_face(system, should_project, factorization_limit) > ACCEPTED_STEP)
            return false;
        compute_gradient(system, gradient);
        if (!free_candidate_variables(system, gradient) || compute_face_step(system) <= ACCEPTED_STEP)
            return has_optimal_dependents(system, gradient);
    }
    return false;
}

/*
 * Where the optimum is not unique, the interior-point method returns large values that cancel. This moves the
 * dependent variables toward zero along the null space, up to the first breakpoint. Returns false if none can
 * move.
 */
static bool shrink_dependents(BandSystem *system, double *saved_x)
{
    bool has_dependent = false;
    for (size_t j = 0; j < system->order.variable_count; j++) {
        saved_x[j] = is_dependent(system, j) ? system->x[j] - clamp_to_bounds(system, j, 0) : 0;
        system->x[j] -= saved_x[j];
        has_dependent |= saved_x[j] != 0;
    }
    bool is_finite = has_dependent && isfinite(compute_face_step(system));
    for (size_t j = 0; j < system->order.variable_count; j++) {
        system->x[j] += saved_x[j];
        system->step[j] -= saved_x[j];
    }
    if (is_finite)
        take_face_step(system, false);
    return is_finite;
}

/* Solves without bounds or l1 penalty, to get the solution's scale. Returns whether that is optimal. */
static bool solve_unconstrained(BandSystem *system)
{
    update_band_residuals(system);
    memcpy(system->diagonal, system->ridges, system->term_count * sizeof(double));
    compute_band_step(system);
    bool is_solution = true;
    for (size_t j = 0; j < system->order.variable_count; j++) {
        system->x[j] = isfinite(system->step[j]) ? system->step[j] : 0;
        is_solution &= system->penalties[j] == 0 && system->x[j] == clamp_to_bounds(system, j, system->x[j]);
    }
    return is_solution;
}

/* Requires current residuals. */
static bool satisfies_constraint(const BandSystem *system)
{
    if (!system->constraint)
        return true;
    double magnitude = 0;
    for (size_t j = 0; j < system->term_count; j++)
        magnitude += system->constraint[j] * fabs(system->x[j]);
    return fabs(system->residuals[system->matrix.row_count - 1]) <= MAX_CONSTRAINT_ERROR * magnitude;
}

static FitDiagnostics compute_diagnostics(BandSystem *system, Gradient gradient)
{
    Csr matrix = system->matrix;
    update_band_residuals(system);
    memset(system->step, 0, matrix.column_count * sizeof(double));
    compute_gradient(system, gradient);
    double *column_squares = gradient.errors, residual_square = 0, y_square = 0;
    for (size_t j = 0; j < matrix.column_count; j++)
        column_squares[j] = system->ridges[j] * system->ridges[j];
    size_t data_row_count = matrix.row_count - (system->constraint != nullptr);
    for (size_t e = 0; e < matrix.offsets[data_row_count]; e++)
        column_squares[matrix.targets[e]] += matrix.values[e] * matrix.values[e];
    for (size_t row = 0; row < data_row_count; row++) {
        residual_square += system->residuals[row] * system->residuals[row];
        y_square += system->y[row] * system->y[row];
    }
    y_square = fmax(y_square, residual_square);
    FitDiagnostics diagnostics = {.residual_norm = sqrt(residual_square),
                                  .optimality = satisfies_constraint(system) ? 0 : HUGE_VAL,
                                  .iteration_count = system->factorization_count};
    for (size_t j = 0; j < matrix.column_count; j++) {
        if (column_squares[j] * y_square > 0)
            diagnostics.optimality = fmax(diagnostics.optimality, compute_gain(system, gradient, j) /
                                                                      sqrt(column_squares[j] * y_square));
        diagnostics.aliased_count += is_dependent(system, j);
    }
    diagnostics.first_aliased_term = NO_NODE; /* the intercept */
    for (size_t column = system->term_count; column-- > 0;)
        if (is_dependent(system, system->order.positions[column]))
            diagnostics.first_aliased_term = (uint32_t)column;
    return diagnostics;
}

/* The index in the system of coefficient i, where 0 is the intercept. */
static size_t get_variable_index(const BandSystem *system, size_t i)
{
    return i == 0 ? system->term_count : system->order.positions[i - 1];
}

/* The workspace is released with the job's other memory, when the call ends. */
FitDiagnostics solve_band_fit(const Job *job, BandOrder order, bool warm_start, double *coefficients)
{
    int *exponents = NEW(int, order.variable_count), y_exponent;
    BandSystem system = build_band_system(job, order, exponents, &y_exponent);
    Gradient gradient = {NEW(double, order.variable_count), NEW(double, order.variable_count)};
    size_t first_coefficient = !get_fit_options(job)->intercept;
    for (size_t i = first_coefficient; i <= system.term_count && warm_start; i++) {
        size_t j = get_variable_index(&system, i);
        system.x[j] = ldexp(coefficients[i], exponents[j]);
        double x = system.x[j];
        bool is_fixed =
            x == system.lower_bounds[j] || x == system.upper_bounds[j] || (x == 0 && system.penalties[j] > 0);
        system.signs[j] = (int8_t)(is_fixed ? 0 : x < 0 ? -1 : 1);
    }
    bool converged = warm_start && run_active_set(&system, gradient, MAX_BLOCK_ITERATIONS);
    if (!converged) {
        memset(system.x, 0, order.variable_count * sizeof(double));
        memset(system.signs, 1, order.variable_count);
        memset(system.diagonal_targets, 0, order.variable_count * sizeof(double));
        memset(system.linear_terms, 0, order.variable_count * sizeof(double));
        if (!solve_unconstrained(&system))
            run_interior_point(&system);
        converged = run_active_set(&system, gradient, MAX_FACTORIZATIONS);
        for (int iteration = 0; iteration < MAX_SHRINK_ITERATIONS && converged &&
                                shrink_dependents(&system, gradient.negative_values);
             iteration++)
            converged = run_active_set(&system, gradient, MAX_FACTORIZATIONS);
    }
    FitDiagnostics diagnostics = compute_diagnostics(&system, gradient);
    diagnostics.residual_norm = ldexp(diagnostics.residual_norm, y_exponent);
    diagnostics.converged = converged && diagnostics.optimality <= MAX_OPTIMALITY;
    diagnostics.ill_conditioned = !diagnostics.converged;
    coefficients[0] = 0;
    for (size_t i = first_coefficient; i <= system.term_count; i++) {
        size_t j = get_variable_index(&system, i);
        coefficients[i] = ldexp(clamp_to_bounds(&system, j, system.x[j]), -exponents[j]) + 0.0; /* no -0 */
    }
    return diagnostics;
}
