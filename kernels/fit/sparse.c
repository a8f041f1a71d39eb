/*
 * Chooses among the three solvers of a sparse fit: L-BFGS, the dense solver, and the band solver, which is
 * the most accurate. A logistic fit has only L-BFGS and Newton's method, which takes the dense solver's
 * stage. The job records the stage, so that a CPU fallback resumes there.
 */
#include "fit/sparse.h"

#include "backend/algebra.h"
#include "backend/csr_matrix.h"
#include "backend/device.h"
#include "common/error_code.h"
#include "common/result_format.h"
#include "common/schema.h"
#include "common/size_limits.h"
#include "dataset/job.h"
#include "dataset/operations.h"
#include "fit/dense.h"
#include "fit/fit_state.h"
#include "fit/fits.h"
#include "fit/result_columns.h"
#include "fit/row_statistics.h"
#include "fit/solvers/band.h"
#include "fit/solvers/direct_cost.h"
#include "fit/solvers/lbfgs.h"
#include "fit/solvers/newton.h"
#include "fit/solvers/scaled_matrix.h"
#include "fit/solvers/vectors.h"
#include "fit/sparse_input.h"
#include "primitives/csr.h"
#include "runtime/error.h"
#include "runtime/memory.h"

#include <stdio.h>

/* A problem within both limits skips L-BFGS. */
constexpr uint32_t MAX_DIRECT_FIRST_COLUMNS = 1000;
constexpr double MAX_DIRECT_FIRST_FLOPS = 4e9;

/* The band solver refines a dense solution whose estimated relative error is larger. */
constexpr double MAX_DENSE_ERROR = 1e-9;

static SparseStage choose_direct_solver(Job *job)
{
    double dense_flops = estimate_dense_flops(get_fit_state(job)->forward);
    /* Ordering the columns takes a pass over the matrix, which costs more than it saves on few columns. */
    if (dense_flops < 10 * BAND_FLOPS * get_problem_size(get_fit_state(job)->forward))
        return STAGE_DENSE;
    if (BAND_FLOPS * estimate_band_cost(job) < dense_flops)
        return STAGE_BAND;
    return isinf(dense_flops) ? STAGE_FINISHED : STAGE_DENSE;
}

static SparseStage run_initial_logistic_stage(Job *job)
{
    bool has_reached_limit = solve_iteratively(job);
    FitDiagnostics diagnostics = get_fit_state(job)->sparse.diagnostics;
    return diagnostics.converged || diagnostics.is_separable || has_reached_limit ||
                   isinf(estimate_newton_flops(get_fit_state(job)->forward))
               ? STAGE_FINISHED
               : STAGE_DENSE;
}

static SparseStage run_initial_stage(Job *job)
{
    if (get_fit_options(job)->is_logistic)
        return run_initial_logistic_stage(job);
    if (get_fit_state(job)->forward.column_count <= MAX_DIRECT_FIRST_COLUMNS &&
        estimate_dense_flops(get_fit_state(job)->forward) <= MAX_DIRECT_FIRST_FLOPS)
        return choose_direct_solver(job);
    bool has_reached_limit = solve_iteratively(job);
    if (get_fit_state(job)->sparse.diagnostics.converged)
        return STAGE_FINISHED;
    /* max_iterations bounds the time, so only a solver of linear cost may follow it. */
    if (has_reached_limit)
        return estimate_band_cost(job) <= NARROW_BAND_COST * get_problem_size(get_fit_state(job)->forward)
                   ? STAGE_BAND
                   : STAGE_FINISHED;
    return choose_direct_solver(job);
}

/* The values are already weighted. `norms` receives the row (1, norm), with the row's 1-norm. */
DEVICE_INLINE void expand_row(size_t i, size_t first_row, Csr matrix, SparseFit fit, double *dense,
                              double *norms)
{
    size_t row = first_row + i;
    double *dense_row = dense + i * (matrix.column_count + 2), norm = fabs(fit.y[row]);
    dense_row[0] = get_root_weight(fit.root_weights, row);
    for (uint64_t e = matrix.offsets[row]; e < matrix.offsets[row + 1]; e++) {
        dense_row[1 + matrix.targets[e]] = matrix.values[e];
        norm += fabs(matrix.values[e]);
    }
    dense_row[1 + matrix.column_count] = fit.y[row];
    norms[2 * i] = 1;
    norms[2 * i + 1] = norm;
}

static void factor_matrix(Job *job)
{
    Csr matrix = get_fit_state(job)->forward;
    QrFactor factor = {matrix.column_count + 2, 0, nullptr, nullptr};
    RowStatistics *statistics = NEW_ZEROED(RowStatistics, 1);
    size_t batch_row_count = MIN(MAX(get_qr_batch_rows(factor.width), 256), matrix.row_count);
    double *dense = NEW(double, (batch_row_count * factor.width)), *norms = NEW(double, 2 * batch_row_count);
    for (size_t first_row = 0; first_row < matrix.row_count; first_row += batch_row_count) {
        size_t row_count = MIN(batch_row_count, matrix.row_count - first_row);
        fill_memory(dense, 0, row_count * factor.width * sizeof(double));
        LAUNCH(expand_row, row_count, first_row, matrix, get_fit_state(job)->sparse, dense, norms);
        update_row_statistics(norms, row_count, 2, nullptr, false, statistics);
        update_qr(&factor, dense, row_count);
    }
    RELEASE(dense, norms);
    merge_qr(&factor);
    get_fit_state(job)->factor = factor;
    get_fit_state(job)->statistics = statistics;
    if ((double)matrix.entry_count > MAX_BAND_ENTRIES) {
        get_fit_state(job)->sparse.band_cost = HUGE_VAL;
        release_csr(&get_fit_state(job)->forward);
        release_csr(&get_fit_state(job)->backward);
    }
}

DEVICE_INLINE void store_bounds(size_t column, double lower, double upper, double *bounds)
{
    bounds[2 * column] = lower;
    bounds[2 * column + 1] = upper;
}

static SparseStage run_dense_stage(Job *job)
{
    if (!get_fit_state(job)->factor.part_count)
        factor_matrix(job);
    size_t column_count = get_fit_state(job)->factor.width - 2;
    double *bounds = NEW(double, 2 * column_count);
    LAUNCH(store_bounds, column_count, get_lower_bound(get_fit_options(job)), get_fit_options(job)->upper,
           bounds);
    Fits fits = solve_job_r_factor(job, bounds); /* returns only on the CPU */
    RELEASE(bounds, get_fit_state(job)->sparse.coefficients);
    get_fit_state(job)->sparse.coefficients = fits.coefficients;
    get_fit_state(job)->sparse.diagnostics = *fits.diagnostics;
    bool is_accurate = get_fit_state(job)->sparse.diagnostics.converged &&
                       get_fit_state(job)->sparse.diagnostics.relative_error <= MAX_DENSE_ERROR;
    return is_accurate || get_fit_state(job)->sparse.has_attempted_band || isinf(estimate_band_cost(job))
               ? STAGE_FINISHED
               : STAGE_BAND;
}

/* `observations` is zeroed. Undoes the weighting. */
DEVICE_INLINE void write_observation(size_t row, Csr matrix, SparseFit fit, double *observations)
{
    double *observation = observations + row * (matrix.column_count + 2), root_weight = fabs(fit.y[row]);
    observation[0] = root_weight * root_weight;
    for (uint64_t e = matrix.offsets[row]; e < matrix.offsets[row + 1] && root_weight > 0; e++)
        observation[1 + matrix.targets[e]] = matrix.values[e] / root_weight;
    observation[1 + matrix.column_count] = fit.y[row] > 0;
}

static SparseStage run_newton_stage(Job *job)
{
    Csr matrix = get_fit_state(job)->forward;
    SparseFit *fit = &get_fit_state(job)->sparse;
    Table observations = {};
    observations.row_count = matrix.row_count;
    observations.width = matrix.column_count + 2;
    observations.values = NEW_ZEROED(double, (observations.row_count * observations.width));
    LAUNCH(write_observation, matrix.row_count, matrix, *fit, observations.values);
    Fits fits = solve_by_newton(job, &observations);
    download_memory(&fit->diagnostics, fits.diagnostics, sizeof fit->diagnostics);
    RELEASE(observations.values, fits.diagnostics, fit->coefficients);
    fit->coefficients = fits.coefficients;
    return STAGE_FINISHED;
}

static SparseStage run_band_stage(Job *job)
{
    char reason[96];
    (void)snprintf(reason, sizeof reason, "CPU fallback: the band solver is serial (column count %u)",
                   get_fit_state(job)->forward.column_count);
    request_cpu_fallback(reason);
    SparseFit *fit = &get_fit_state(job)->sparse;
    size_t coefficient_count = (size_t)get_fit_state(job)->forward.column_count + 1;
    bool has_dense_solution = get_fit_state(job)->factor.part_count > 0;
    double *coefficients = has_dense_solution ? NEW_COPY(double, fit->coefficients, coefficient_count)
                                              : NEW(double, coefficient_count);
    BandOrder order = find_band_order(get_fit_state(job)->forward, get_fit_state(job)->backward,
                                      get_fit_options(job)->intercept);
    FitDiagnostics diagnostics = solve_band_fit(job, order, has_dense_solution, coefficients);
    fit->has_attempted_band = true;
    diagnostics.iteration_count += fit->diagnostics.iteration_count;
    if (diagnostics.converged || !fit->coefficients ||
        (!fit->diagnostics.converged && isfinite(diagnostics.residual_norm) &&
         diagnostics.optimality < fit->diagnostics.optimality)) {
        fit->coefficients = coefficients;
        fit->diagnostics = diagnostics;
    }
    return diagnostics.converged || has_dense_solution ||
                   isinf(estimate_dense_flops(get_fit_state(job)->forward))
               ? STAGE_FINISHED
               : STAGE_DENSE;
}

DEVICE_INLINE void store_intercept(size_t fit_index, Fits fits, const double *origin, double offset_sum)
{
    fits.coefficients[fit_index] += origin[fits.term_count + 1] - offset_sum;
}

Fits solve_sparse_fit(Job *job, uint32_t term_count)
{
    SparseFit *fit = &get_fit_state(job)->sparse;
    begin_computing(job);
    while (fit->stage != STAGE_FINISHED)
        fit->stage = fit->stage == STAGE_INITIAL         ? run_initial_stage(job)
                     : fit->stage == STAGE_BAND          ? run_band_stage(job)
                     : get_fit_options(job)->is_logistic ? run_newton_stage(job)
                                                         : run_dense_stage(job);

    Fits fits = {1, term_count, NEW_COPY(double, fit->coefficients, (size_t)term_count + 1),
                 NEW_COPY(FitDiagnostics, &fit->diagnostics, 1), nullptr};
    double offset_sum = compute_dot_product(fit->origin + 1, fit->coefficients + 1, term_count);
    LAUNCH(store_intercept, 1, fits, fit->origin, offset_sum);
    return fits;
}

/* The column count is known only once the keys are numbered. */
static void check_feasibility(const FitOptions *options, uint32_t column_count)
{
    double lower = get_lower_bound(options), upper = options->upper;
    if (lower > upper || (lower == upper && isinf(lower)))
        raise_error(ERROR_INVALID_INPUT, "lower bound %g and upper bound %g allow no finite value", lower,
                    upper);
    if (options->sum_to_one &&
        !(lower * column_count <= 1 + SUM_TOLERANCE && upper * column_count >= 1 - SUM_TOLERANCE))
        raise_error(ERROR_INVALID_INPUT,
                    "sum_to_one is infeasible: the column count is %u, with lower %.15g and upper %.15g",
                    column_count, lower, upper);
}

static void run_sparse_fit(Job *job)
{
    check_feasibility(get_fit_options(job), get_id_count(job, SPACE_COLUMNS));
    own_fit_state(job);
    SparseFit *fit = &get_fit_state(job)->sparse;
    if (!fit->y && !prepare_sparse_input(job))
        return;
    add_fit_columns(job, solve_sparse_fit(job, get_id_count(job, SPACE_COLUMNS)), NO_NODE);
    job->result.findings[FINDING_SKIPPED_ROW].count = fit->skipped_row_count;
}

DEFINE_KERNEL(nnls_sparse, run_sparse_fit, nullptr);
DEFINE_KERNEL(lasso_sparse, run_sparse_fit, nullptr);
DEFINE_KERNEL(logistic_sparse, run_sparse_fit, nullptr);
