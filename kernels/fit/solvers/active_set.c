/*
 * Least squares with bounds, an l1 penalty or a sum constraint, one thread per problem: the active-set
 * method of Lawson and Hanson (1974) on a triangular factor. The l1 penalty makes zero a bound that a free
 * variable may reach from either side. Each problem is an upper-trapezoidal R factor, which may be
 * rank-deficient, and its bounds must be feasible. Each fit of a path starts on the previous one's face.
 */
#include "fit/solvers/active_set.h"

#include "backend/device.h"
#include "fit/solvers/face.h"
#include "fit/solvers/face_accuracy.h"
#include "fit/solvers/face_steps.h"
#include "fit/solvers/fit_problem.h"
#include "primitives/householder.h"
#include "runtime/memory.h"
#include "runtime/tuning.h"

static constexpr double MIN_INITIAL_INDEPENDENT_NORM = 1e-6; /* of a column that is initially free */
static constexpr size_t SCRATCH_BYTES =
    (BACKEND_MEMORY_SPACE == MEMORY_GPU ? (size_t)1 << 30 : (size_t)16 << 20);

DEVICE_FUNCTION void scale_problem(Face *face, const FitProblem *problem)
{
    double root_weight = fabs(face->r_factor[0]), min_norm = HUGE_VAL;
    face->ridge = root_weight * sqrt(problem->options.l2);
    face->y_scale =
        compute_strided_norm(face->r_factor + face->variable_count, face->r_row_count, face->width);
    for (size_t j = 0; j < face->variable_count; j++) {
        double norm = compute_strided_norm(face->r_factor + j, MIN(j + 1, face->r_row_count), face->width);
        face->variables[j].scale = norm = j > 0 && face->ridge > 0 ? hypot(norm, face->ridge) : norm;
        min_norm = j > 0 && norm > 0 ? MIN(min_norm, norm) : min_norm;
    }
    min_norm = min_norm < HUGE_VAL ? min_norm : 1;
    face->y_scale = face->y_scale > 0 ? face->y_scale : min_norm;
    face->constraint_sum = (1 - problem->omitted_sum) * min_norm / face->y_scale;
    face->row_count =
        face->constraint_count + face->r_row_count + (face->ridge > 0 ? face->variable_count - 1 : 0);

    for (size_t j = 0; j < face->variable_count; j++) {
        Variable *variable = &face->variables[j];
        variable->scale = variable->scale > 0 ? variable->scale : min_norm;
        variable->lower_bound = get_bound(problem, j, false) * variable->scale / face->y_scale;
        variable->upper_bound = get_bound(problem, j, true) * variable->scale / face->y_scale;
        double initial_value = problem->initial_coefficients && j > 0 ? problem->initial_coefficients[j] : 0;
        variable->x = clamp_value(initial_value * variable->scale / face->y_scale, variable->lower_bound,
                                  variable->upper_bound);
        variable->constraint_coefficient = j > 0 && face->constraint_count ? min_norm / variable->scale : 0;
        variable->sign = 0;
        variable->is_free = variable->is_rejected = false;
    }
    load_matrix(face);
}

DEVICE_FUNCTION void set_penalties(Face *face, const FitProblem *problem, double l1)
{
    double root_weight = fabs(face->r_factor[0]);
    face->has_penalty = false;
    for (size_t j = 0; j < face->variable_count; j++) {
        Variable *variable = &face->variables[j];
        variable->penalty = l1 * get_penalty_factor(problem, j) * (root_weight / variable->scale) *
                            (root_weight / face->y_scale);
        variable->is_rejected = false;
        face->has_penalty |= variable->penalty > 0;
    }
}

/* Adjusts the variables in order until they sum to one. The last one adjusted is initially free. */
DEVICE_FUNCTION void init_on_constraint(Face *face)
{
    double constraint_residual = face->constraint_sum;
    for (size_t j = 1; j < face->variable_count; j++)
        constraint_residual -= face->variables[j].constraint_coefficient * face->variables[j].x;
    size_t j = 1;
    for (;; j++) {
        Variable *variable = &face->variables[j];
        double previous_x = variable->x,
               unclamped_x = previous_x + constraint_residual / variable->constraint_coefficient;
        variable->x = clamp_value(unclamped_x, variable->lower_bound, variable->upper_bound);
        constraint_residual -= (variable->x - previous_x) * variable->constraint_coefficient;
        if (variable->x == unclamped_x || j + 1 == face->variable_count)
            break;
    }
    add_free_variable(face, j);
    solve_face(face);
}

/* Frees the intercept, and the variables whose initial value is neither zero nor a bound. */
DEVICE_FUNCTION void free_interior_variables(Face *face)
{
    for (size_t j = 0; j < face->variable_count; j++) {
        Variable *variable = &face->variables[j];
        if (variable->is_free || (j > 0 && variable->x == 0) || variable->x == variable->lower_bound ||
            variable->x == variable->upper_bound ||
            is_dependent_column(face, j, compute_independent_norm(face, j)))
            continue;
        variable->sign = variable->x < 0 ? -1 : 1;
        add_free_variable(face, j);
    }
}

/*
 * Finds a feasible point near the solution: frees all variables, then repeatedly fixes all that violate their
 * limits. Returns the iteration count.
 */
DEVICE_FUNCTION uint32_t init_free_set(Face *face, uint32_t max_iterations)
{
    for (size_t j = 0; j < face->variable_count; j++)
        if (face->variables[j].lower_bound < face->variables[j].upper_bound &&
            compute_independent_norm(face, j) > MIN_INITIAL_INDEPENDENT_NORM &&
            face->variables[j].penalty < 1)
            add_free_variable(face, j);
    solve_face(face);
    for (size_t position = 0; position < face->free_count; position++) {
        Variable *variable = &face->variables[face->order[position]];
        variable->sign =
            (face->target[position] < 0 && variable->lower_bound < 0) || variable->upper_bound <= 0 ? -1 : 1;
    }
    uint32_t iteration_count = 0;
    for (bool is_feasible = false; !is_feasible && iteration_count < max_iterations; iteration_count++) {
        solve_face(face);
        is_feasible = true;
        for (size_t position = 0; position < face->free_count; position++) {
            Variable *variable = &face->variables[face->order[position]];
            /* A penalized value at rounding level starts at zero, so that zero coefficients are exact. */
            double unclamped_x = face->target[position];
            bool is_negligible = variable->penalty > 0 && fabs(unclamped_x) < DEPENDENCE_TOLERANCE;
            variable->x = clamp_value(is_negligible ? 0 : unclamped_x, get_step_limit(variable, false),
                                      get_step_limit(variable, true));
            variable->is_free = !is_negligible && variable->x == unclamped_x;
            is_feasible &= variable->is_free;
        }
        remove_fixed_variables(face);
    }
    return iteration_count;
}

/* Recomputes the residual and the optimality from the original matrix, without the updates' rounding. */
DEVICE_FUNCTION void compute_diagnostics(Face *face, FitDiagnostics *diagnostics)
{
    load_matrix(face);
    for (size_t j = 0; j < face->variable_count; j++)
        face->variables[j].is_free = false;
    subtract_fixed_columns(face);
    double residual_norm =
        compute_strided_norm(face->residual + face->constraint_count, face->r_row_count, 1);
    diagnostics->residual_norm = residual_norm * face->y_scale;
    if (face->constraint_count)
        eliminate_column(face, 0, face->row_count);
    compute_gradient(face);
    diagnostics->optimality = 0;
    for (size_t j = 0; j < face->variable_count; j++)
        diagnostics->optimality =
            fmax(diagnostics->optimality, fmax(compute_gain(face, j, 1), compute_gain(face, j, -1)));
    diagnostics->optimality /= MAX(1, residual_norm);
}

/* Adds to the iteration count of `diagnostics`, and sets its convergence and accuracy. */
DEVICE_FUNCTION void iterate_to_optimum(Face *face, uint32_t max_iterations, RowStatistics statistics,
                                        FitDiagnostics *diagnostics)
{
    minimize_on_face(face);
    for (;; diagnostics->iteration_count++) {
        int direction = 0;
        size_t entering = choose_entering_variable(face, &direction);
        diagnostics->converged = entering == face->variable_count;
        if (diagnostics->converged || diagnostics->iteration_count >= max_iterations)
            break;
        enter_variable(face, entering, direction);
    }
    if (diagnostics->converged)
        assess_accuracy(face, statistics, diagnostics);
}

DEVICE_FUNCTION void store_coefficients(const Face *face, const FitProblem *problem, size_t group,
                                        double *coefficients)
{
    for (size_t j = 0; j < face->variable_count; j++) {
        const Variable *variable = &face->variables[j];
        double lower = get_bound(problem, j, false), upper = get_bound(problem, j, true);
        double value = clamp_value(variable->x * face->y_scale / variable->scale, lower, upper);
        coefficients[j] = (variable->x == variable->lower_bound   ? lower
                           : variable->x == variable->upper_bound ? upper
                                                                  : value) +
                          0.0; /* no -0 */
    }
    if (problem->options.intercept && problem->r_factors.origins)
        coefficients[0] = restore_intercept(coefficients, problem->r_factors.origins + group * face->width,
                                            face->variable_count - 1);
}

/* In doubles. `max_row_count` includes the rows of the constraint and the ridge penalty. */
HOST_DEVICE size_t get_scratch_size(size_t width, size_t max_row_count)
{
    return max_row_count * (width + 1) + width * (4 + sizeof(Variable) / sizeof(double));
}

DEVICE_FUNCTION void solve_group(size_t i, size_t first_group, FitProblem problem, size_t max_row_count,
                                 double *scratch, Fits fits)
{
    size_t group = first_group + i, width = problem.r_factors.width;
    Face face;
    face.r_factor = problem.r_factors.rows + problem.r_factors.starts[group] * width;
    face.r_row_count = get_group_row_count(group, problem.r_factors);
    face.variable_count = width - 1;
    face.width = width;
    face.constraint_count = problem.options.sum_to_one;
    face.free_count = face.pivot = 0;
    face.target = scratch + i * get_scratch_size(width, max_row_count);
    face.negative_gradient = face.target + width;
    face.scratch = face.negative_gradient + width;
    face.order = (uint32_t *)(face.scratch + width);
    face.variables = (Variable *)(face.scratch + 2 * width);
    face.residual = (double *)(face.variables + width);
    face.matrix = face.residual + max_row_count;
    scale_problem(&face, &problem);

    uint32_t max_iterations = MIN((uint32_t)problem.options.max_iterations, 100 + 50 * (uint32_t)width);
    bool is_warm = problem.l1_values || problem.initial_coefficients;
    for (size_t step = 0; step < count_l1_values(&problem); step++) {
        FitDiagnostics diagnostics = {};
        set_penalties(&face, &problem, get_l1_value(&problem, step));
        if (step == 0 && face.constraint_count)
            init_on_constraint(&face);
        if (step == 0 && is_warm)
            free_interior_variables(&face);
        else if (step == 0 && !face.constraint_count)
            diagnostics.iteration_count = init_free_set(&face, max_iterations);
        iterate_to_optimum(&face, max_iterations, problem.r_factors.statistics[group], &diagnostics);
        if (!is_warm)
            compute_diagnostics(&face, &diagnostics);
        size_t fit_index = group * count_l1_values(&problem) + step;
        fits.diagnostics[fit_index] = diagnostics;
        store_coefficients(&face, &problem, group, fits.coefficients + fit_index * face.variable_count);
    }
}

Fits solve_active_set(FitProblem problem)
{
    size_t group_count = problem.r_factors.group_count, width = problem.r_factors.width;
    size_t max_row_count = 1 + REDUCE_MAX(get_group_row_count, group_count, problem.r_factors) +
                           (problem.options.l2 > 0 ? width : 0),
           group_scratch_size = get_scratch_size(width, max_row_count);
    Fits fits = create_fits(&problem);
    size_t batch_size = MAX(select_threshold(SCRATCH_BYTES / sizeof(double) / group_scratch_size, 0),
                            (size_t)cpu_thread_count);
    double *scratch = NEW(double, MIN(batch_size, group_count) * group_scratch_size);
    for (size_t first_group = 0; first_group < group_count; first_group += batch_size)
        LAUNCH_HEAVY(solve_group, MIN(batch_size, group_count - first_group), first_group, problem,
                     max_row_count, scratch, fits);
    RELEASE(scratch);
    return fits;
}

Fits solve_r_factors(Groups r_factors, const double *bounds, FitOptions options)
{
    return solve_active_set(create_fit_problem(r_factors, bounds, options));
}
