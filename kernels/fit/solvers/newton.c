/*
 * Newton's method for logistic fits, with all groups in step. The device makes the passes over the rows, and
 * the host solves the models. An ungrouped fit starts from the solution of a sample, and takes its Hessian
 * from the Gram matrix and secant updates, unless that is ill-conditioned. The gradient is always exact, so
 * none of these costs accuracy.
 */
#include "fit/solvers/newton.h"

#include "backend/device.h"
#include "common/error_code.h"
#include "common/schema.h"
#include "fit/fit_state.h"
#include "fit/row_statistics.h"
#include "fit/solvers/gram.h"
#include "fit/solvers/hessian.h"
#include "fit/solvers/logistic_rows.h"
#include "fit/solvers/newton_state.h"
#include "runtime/error.h"
#include "runtime/memory.h"
#include "runtime/tuning.h"

static constexpr size_t SAMPLE_ROWS_PER_COLUMN = 200;
static constexpr size_t MIN_SAMPLE_STEP = 5;
static constexpr size_t MAX_SAMPLE_STEP = 31; /* a prime, so that few periodic inputs lose a category */

static Groups create_gram_model(LogisticTable table, const NewtonState *state, Hessian *hessian,
                                const double *negative_gradient)
{
    bool has_sample_hessian = hessian->matrix && state->diagnostics->iteration_count == 0;
    if (can_reuse_hessian(state)) {
        apply_secant_update(hessian, state->points, negative_gradient);
    } else if (!has_sample_hessian) {
        GramRows rows = {table.values,    table.origins, table.curvatures,
                         table.row_count, table.stride,  state->variable_count};
        discard_hessian(hessian);
        hessian->matrix = compute_gram_matrix(rows);
    }
    return create_cholesky_model(hessian, state->points, negative_gradient, get_total_weight(state->sums));
}

/* A sample is abandoned if it needs QR factorization. */
static void run_newton(LogisticTable table, NewtonState *state, Hessian *hessian, bool is_sample,
                       uint64_t *pass_count)
{
    restart_newton_state(state, is_sample);
    fill_memory(table.margins, 0, table.row_count * sizeof(double));
    bool uses_gram_matrix = !table.group_ids && table.row_count >= table.width;
    for (; state->active_count > 0 && (uses_gram_matrix || !is_sample); ++*pass_count) {
        double *negative_gradient = evaluate_rows(table, state);
        uint32_t model_count = review_steps(state);
        Groups models = {};
        if (model_count > 0 && uses_gram_matrix) {
            models = create_gram_model(table, state, hessian, negative_gradient);
            uses_gram_matrix = models.group_count > 0;
        }
        if (model_count > 0 && !uses_gram_matrix && !is_sample)
            models = factor_rows(table, state, model_count);
        if (models.group_count > 0)
            take_newton_steps(state, models);
        RELEASE(negative_gradient);
    }
}

/* The origin's y is 0, for restore_intercept(). */
DEVICE_INLINE void copy_origin(size_t i, const double *values, size_t width, const RowStatistics *statistics,
                               double *origins)
{
    origins[i] =
        i % width + 1 < width ? values[get_origin_row(statistics[i / width]) * width + i % width] : 0;
}

DEVICE_INLINE void restore_group_intercept(size_t group, Fits fits, const double *origins)
{
    double *coefficients = fits.coefficients + group * (fits.term_count + 1);
    coefficients[0] =
        restore_intercept(coefficients, origins + group * (fits.term_count + 2), fits.term_count);
}

Fits solve_by_newton(Job *job, const Table *observations)
{
    const FitOptions *options = get_fit_options(job);
    size_t row_count = observations->row_count, width = observations->width;
    if (row_count > UINT32_MAX)
        raise_error(ERROR_LIMIT_EXCEEDED, "row count is %zu, but the maximum for a logistic fit is %u",
                    row_count, UINT32_MAX);
    bool is_grouped = has_column(&observations->schema, ROLE_GROUP);
    uint32_t group_count = is_grouped ? get_id_count(job, SPACE_GROUPS) : 1;
    const uint32_t *group_ids = is_grouped ? get_key_ids(observations, ROLE_GROUP) : nullptr;
    RowStatistics *statistics = NEW_ZEROED(RowStatistics, group_count);
    double *origins = NEW_ZEROED(double, (group_count * width));
    update_row_statistics(observations->values, row_count, (uint32_t)width, group_ids, options->intercept,
                          statistics);
    if (options->intercept)
        LAUNCH(copy_origin, group_count * width, observations->values, width, statistics, origins);
    statistics = (RowStatistics *)move_block(MEMORY_HOST, statistics);

    LogisticTable table = {observations->values,
                           row_count,
                           width,
                           width,
                           group_ids,
                           origins,
                           NEW(double, row_count),
                           NEW(double, row_count),
                           NEW(double, row_count)};
    NewtonState state = create_newton_state(options, group_count, width - 1, statistics);
    Hessian hessian = create_hessian(width - 1);
    size_t sample_step =
        MIN(row_count / (select_threshold(SAMPLE_ROWS_PER_COLUMN, 10) * width), MAX_SAMPLE_STEP);
    if (!is_grouped && sample_step >= MIN_SAMPLE_STEP) {
        LogisticTable sample = table;
        sample.row_count /= sample_step;
        sample.stride *= sample_step;
        run_newton(sample, &state, &hessian, true, job->iteration_count);
        if (state.diagnostics->converged)
            scale_hessian(&hessian, (double)sample_step);
        else
            discard_hessian(&hessian);
    }
    run_newton(table, &state, &hessian, false, job->iteration_count);
    release_hessian(&hessian);
    release_newton_state(&state);

    Fits fits = {group_count, (uint32_t)width - 2, (double *)move_block(BACKEND_MEMORY_SPACE, state.points),
                 (FitDiagnostics *)move_block(BACKEND_MEMORY_SPACE, state.diagnostics),
                 is_grouped ? (RowStatistics *)move_block(BACKEND_MEMORY_SPACE, statistics) : nullptr};
    LAUNCH(restore_group_intercept, group_count, fits, origins);
    RELEASE(origins, table.margins, table.curvatures, table.residuals);
    return fits;
}
