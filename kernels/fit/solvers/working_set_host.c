/*
 * Wide fits by a working set. Each round gives the active-set solver the interior variables and those with
 * the largest gains, and fixes all others. It ends when the solver has seen, at the final residual, every
 * variable whose gain is not certainly negative. With a ridge penalty nearly every variable can be interior,
 * so the dual solver is tried first.
 */
#include "fit/solvers/working_set.h"

#include "backend/device.h"
#include "common/size_limits.h"
#include "fit/solvers/active_set.h"
#include "fit/solvers/dual_newton.h"
#include "fit/solvers/wide_fit.h"
#include "primitives/householder.h"
#include "runtime/memory.h"
#include "runtime/tuning.h"

#include <cblas.h>
#include <lapacke.h>
#include <stdlib.h>

/* Of the candidates in one round. */
static constexpr size_t MIN_ADDED_COUNT = 64;
static constexpr size_t MAX_ADDED_COUNT = 2048;

static constexpr size_t MIN_ROUND_LIMIT = 1000;
static constexpr size_t QR_WORK_ROWS = 32;

/* Candidates whose gain is within this fraction of their penalty often save a round. */
static constexpr double PENALTY_MARGIN = 0.1;
static constexpr double PENALTY_ERROR = 1e-10; /* relative, as in face_steps.h */

typedef struct Candidate {
    double gain;
    uint32_t variable;
} Candidate;

typedef struct WorkingSet {
    uint32_t *variables; /* the intercept, the interior variables, and then the candidates */
    size_t count, interior_count;
    Candidate *candidates;
    size_t candidate_count;
    size_t undecided_count; /* of the candidates whose gain may be positive */
    uint32_t first_undecided;
    bool *is_examined; /* was in the set since the residual last changed */
} WorkingSet;

static int compare_candidates(const void *a_pointer, const void *b_pointer)
{
    const Candidate *a = a_pointer, *b = b_pointer;
    return a->gain != b->gain ? (a->gain < b->gain) - (a->gain > b->gain)
                              : (a->variable > b->variable) - (a->variable < b->variable);
}

static void list_candidates(const WideFit *fit, WorkingSet *set)
{
    set->count = set->candidate_count = set->undecided_count = 0;
    set->variables[set->count++] = 0;
    for (uint32_t j = 1; j < fit->variable_count; j++) {
        if (is_interior(fit, j) || j == fit->pivots[0] || j == fit->pivots[1]) {
            set->variables[set->count++] = j;
            continue;
        }
        double penalty = get_wide_penalty(fit, j) / fit->y_scale / fit->scales[j],
               max_gain = fit->gains[j] + fit->residual_error;
        if (set->is_examined[j] || !(max_gain + PENALTY_MARGIN * penalty > 0))
            continue;
        set->candidates[set->candidate_count++] = (Candidate){fit->gains[j], j};
        if (max_gain + PENALTY_ERROR * penalty > 0 && set->undecided_count++ == 0)
            set->first_undecided = j;
    }
    set->interior_count = set->count - 1;
}

static void add_candidates(WorkingSet *set, size_t max_count)
{
    qsort(set->candidates, set->candidate_count, sizeof(Candidate), compare_candidates);
    for (size_t i = 0; i < MIN(max_count, set->candidate_count); i++)
        set->variables[set->count++] = set->candidates[i].variable;
}

/*
 * Returns the R factor of the set's columns and of y minus the other variables' part, with `r_row_count`
 * rows. The set's variables must be 0 in `fit->x`.
 */
static double *factor_working_set(const WideFit *fit, const WorkingSet *set, size_t r_row_count)
{
    size_t height = fit->row_count, width = set->count + 1;
    double *columns = NEW(double, (height * width)), *y = columns + set->count * height;
    for (size_t i = 0; i < height; i++) {
        const double *row = fit->rows + i * fit->width;
        for (size_t k = 0; k < set->count; k++)
            columns[k * height + i] = row[set->variables[k]];
        y[i] = row[fit->variable_count];
    }
    for (size_t j = 1; j < fit->variable_count; j++)
        if (fit->x[j] != 0)
            cblas_daxpy((int)height, -fit->x[j], fit->rows + j, (int)fit->width, y, 1);

    double *work = NEW(double, (QR_WORK_ROWS + 1) * width), *r_factor = NEW(double, (r_row_count * width));
    LAPACKE_dgeqrf_work(LAPACK_COL_MAJOR, (lapack_int)height, (lapack_int)width, columns, (lapack_int)height,
                        work, work + width, (lapack_int)(QR_WORK_ROWS * width));
    for (size_t i = 0; i < r_row_count; i++)
        for (size_t k = 0; k < width; k++)
            r_factor[i * width + k] = k < i ? 0 : columns[k * height + i];
    RELEASE(columns, work);
    return r_factor;
}

/* Minimizes over the set's variables. */
static FitDiagnostics solve_working_set(WideFit *fit, const WorkingSet *set)
{
    double *initial_x = NEW(double, set->count), *bounds = NEW(double, 2 * set->count),
           *penalty_factors = NEW(double, set->count);
    for (size_t k = 0; k < set->count; k++) {
        size_t j = set->variables[k];
        initial_x[k] = fit->x[j];
        bounds[2 * k] = get_bound(fit->problem, j, false);
        bounds[2 * k + 1] = get_bound(fit->problem, j, true);
        penalty_factors[k] = get_penalty_factor(fit->problem, j);
        fit->x[j] = 0;
    }
    uint64_t starts[2] = {0, MIN(fit->row_count, set->count + 1)};
    FitProblem problem = {.r_factors = {.group_count = 1,
                                        .width = (uint32_t)set->count + 1,
                                        .starts = starts,
                                        .rows = factor_working_set(fit, set, starts[1]),
                                        .statistics = &fit->statistics},
                          .options = fit->problem->options,
                          .bounds = bounds + 2,
                          .penalty_factors = penalty_factors + 1,
                          .initial_coefficients = initial_x};
    problem.options.l1 = fit->l1;
    for (size_t j = 1; j < fit->variable_count && problem.options.sum_to_one; j++)
        problem.omitted_sum += fit->x[j];

    Fits fits = solve_active_set(problem);
    for (size_t k = 0; k < set->count; k++)
        fit->x[set->variables[k]] = fits.coefficients[k];
    FitDiagnostics diagnostics = *fits.diagnostics;
    if (diagnostics.aliased_count > 0)
        diagnostics.first_aliased_term = set->variables[diagnostics.first_aliased_term + 1] - 1;
    RELEASE(initial_x, bounds, penalty_factors, problem.r_factors.rows, fits.coefficients, fits.diagnostics);
    return diagnostics;
}

static void add_aliased_terms(FitDiagnostics *diagnostics, uint32_t aliased_count, uint32_t first_term)
{
    if (aliased_count > 0 &&
        (diagnostics->aliased_count == 0 || first_term < diagnostics->first_aliased_term))
        diagnostics->first_aliased_term = first_term;
    diagnostics->aliased_count += aliased_count;
}

/* Without a penalty, an exact fit by as many variables as rows leaves all others aliased. */
static bool is_interpolation(const WideFit *fit, const WorkingSet *set)
{
    FitOptions options = fit->problem->options;
    return fit->l1 == 0 && options.l2 == 0 &&
           set->interior_count + options.intercept >= fit->row_count + options.sum_to_one &&
           compute_strided_norm(fit->residual, fit->row_count, 1) <= fit->residual_error;
}

/* Returns whether the residual changed by more than its rounding error. */
static bool replace_residual(WideFit *fit, double *scratch)
{
    memcpy(scratch, fit->residual, fit->row_count * sizeof(double));
    update_residual(fit);
    add_multiple(scratch, -1, fit->residual, 0, fit->row_count);
    return compute_strided_norm(scratch, fit->row_count, 1) > fit->residual_error;
}

static FitDiagnostics iterate_working_sets(WideFit *fit)
{
    WorkingSet set = {.variables = NEW(uint32_t, fit->variable_count),
                      .candidates = NEW(Candidate, fit->variable_count),
                      .is_examined = NEW_ZEROED(bool, fit->variable_count)};
    double *scratch = NEW(double, fit->row_count);
    FitDiagnostics diagnostics = {};
    size_t min_added_count = select_threshold(MIN_ADDED_COUNT, 2), added_count = min_added_count;
    bool is_stopped = false;
    for (size_t round = 0;; round++) {
        diagnostics.optimality = update_gains(fit);
        list_candidates(fit, &set);
        if (round > 0 && !is_stopped && (set.undecided_count == 0 || is_interpolation(fit, &set))) {
            add_aliased_terms(&diagnostics, (uint32_t)set.undecided_count, set.first_undecided - 1);
            diagnostics.converged = !diagnostics.ill_conditioned;
            break;
        }
        if (is_stopped || set.count > MAX_TALL_TERMS ||
            round > MIN_ROUND_LIMIT + fit->variable_count / MIN_ADDED_COUNT)
            break;
        add_candidates(&set, MAX(added_count, set.interior_count / 2));
        FitDiagnostics latest = solve_working_set(fit, &set);
        is_stopped = !latest.converged && !latest.ill_conditioned;
        added_count = MIN(2 * added_count, MAX_ADDED_COUNT);
        if (replace_residual(fit, scratch)) {
            memset(set.is_examined, 0, fit->variable_count);
            diagnostics = (FitDiagnostics){.iteration_count = diagnostics.iteration_count};
            added_count = min_added_count;
        }
        for (size_t k = 0; k < set.count; k++)
            set.is_examined[set.variables[k]] = true;
        diagnostics.iteration_count += latest.iteration_count;
        *fit->iteration_count += latest.iteration_count;
        diagnostics.ill_conditioned |= latest.ill_conditioned;
        diagnostics.relative_error = fmax(diagnostics.relative_error, latest.relative_error);
        add_aliased_terms(&diagnostics, latest.aliased_count, latest.first_aliased_term);
    }
    RELEASE(set.variables, set.candidates, set.is_examined, scratch);
    return diagnostics;
}

Fits solve_wide_fits(FitProblem problem, uint64_t *iteration_count)
{
    Fits fits = create_fits(&problem);
    for (size_t group = 0, fit_index = 0; group < problem.r_factors.group_count; group++) {
        WideFit fit = create_wide_fit(&problem, group);
        fit.iteration_count = iteration_count;
        for (size_t step = 0; step < count_l1_values(&problem); step++, fit_index++) {
            fit.l1 = get_l1_value(&problem, step);
            FitDiagnostics *diagnostics = &fits.diagnostics[fit_index];
            if (!try_solve_dual(&fit, step > 0, diagnostics))
                *diagnostics = iterate_working_sets(&fit);
            diagnostics->residual_norm = compute_strided_norm(fit.residual, fit.row_count, 1) * fit.y_scale;
            double *coefficients = memcpy(fits.coefficients + fit_index * fit.variable_count, fit.x,
                                          fit.variable_count * sizeof(double));
            if (problem.options.intercept && problem.r_factors.origins)
                coefficients[0] = restore_intercept(
                    coefficients, problem.r_factors.origins + group * fit.width, fits.term_count);
        }
        release_wide_fit(&fit);
    }
    return fits;
}
