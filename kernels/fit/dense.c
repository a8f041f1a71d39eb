/*
 * Dense NNLS and lasso: Householder QR, then the active-set method on the R factor. Rows are
 * (weight, x..., y), finite, with a non-negative weight. Without groups or categories, each batch of rows
 * updates the R factor and is discarded. A wide fit keeps its rows instead.
 */
#include "fit/dense.h"

#include "backend/algebra.h"
#include "backend/device.h"
#include "common/result_format.h"
#include "common/schema.h"
#include "common/size_limits.h"
#include "dataset/dataset.h"
#include "dataset/operations.h"
#include "dataset/result.h"
#include "fit/categories.h"
#include "fit/fit_state.h"
#include "fit/folds.h"
#include "fit/group_factors.h"
#include "fit/result_columns.h"
#include "fit/row_statistics.h"
#include "fit/solvers/active_set.h"
#include "fit/solvers/fit_problem.h"
#include "fit/solvers/working_set.h"
#include "fit/weighted_rows.h"
#include "runtime/tuning.h"

#include <stdio.h>

/* One thread solves each group, so wider groups are faster on the CPU. */
static constexpr uint32_t MAX_GPU_GROUP_TERM_COUNT = 46;

/* With fewer terms, the active-set method on all of them is as fast as a working set. */
static constexpr size_t MIN_WIDE_TERM_COUNT = 128;

/* Above this, a pass over an R factor needs a full batch of rows for each fold. */
static constexpr uint32_t MAX_SHARED_BATCH_WIDTH = 128;

static constexpr size_t REASON_BYTES = 128;

/* Moving the origin changes only the first row of each R factor. One thread updates both. */
DEVICE_INLINE void update_origin(size_t group, QrFactor factor, const RowStatistics *statistics,
                                 const double *rows)
{
    const double *row = rows + get_origin_row(statistics[group]) * factor.width;
    if (row[0] <= 4 * factor.origin[0])
        return;
    for (size_t part = 0; part < factor.part_count; part++) {
        double *first_row = factor.r_factors + part * factor.width * factor.width;
        for (size_t j = 1; j < factor.width; j++)
            first_row[j] -= first_row[0] * (row[j] - factor.origin[j]);
    }
    for (size_t j = 0; j < factor.width; j++)
        factor.origin[j] = row[j];
}

static void add_rows_to_factor(Job *job, const double *rows, size_t row_count, uint32_t width,
                               uint32_t fold_count)
{
    FitState *state = get_fit_state(job);
    bool intercept = get_fit_options(job)->intercept;
    own_fit_state(job);
    state->factor.width = width;
    if (!state->factor.origin)
        state->factor.origin = NEW_ZEROED(double, width);
    if (!state->statistics)
        state->statistics = NEW_ZEROED(RowStatistics, 1);
    fill_memory(state->statistics, 0, sizeof(uint64_t)); /* the origin key, which indexes the previous rows */
    update_row_statistics(rows, row_count, width, nullptr, intercept, state->statistics);
    if (intercept)
        LAUNCH(update_origin, 1, state->factor, state->statistics, rows);
    uint8_t *fold_ids = assign_folds(rows, row_count, width, fold_count);
    update_fold_qr(&state->factor, rows, row_count, fold_ids, fold_count);
    RELEASE(fold_ids);
}

static size_t get_batch_row_count(uint32_t width, uint32_t fold_count)
{
    bool is_shared = BACKEND_MEMORY_SPACE == MEMORY_GPU || width <= MAX_SHARED_BATCH_WIDTH;
    return get_qr_batch_rows(width) * (is_shared ? 1 : fold_count);
}

static bool is_wide_shape(size_t row_count, uint32_t width)
{
    size_t term_count = width - 2;
    return term_count > MAX_TALL_TERMS ||
           (row_count < term_count && term_count >= select_threshold(MIN_WIDE_TERM_COUNT, 0));
}

bool has_wide_input(const Job *job)
{
    return get_fit_state(job)->factor.part_count == 0 &&
           is_wide_shape(get_table(job, TABLE_OBSERVATIONS)->row_count, get_expanded_width(job));
}

void reduce_fold_observations(Job *job, uint32_t fold_count)
{
    Table *table = get_writable_table(job, TABLE_OBSERVATIONS);
    if (has_column(&table->schema, ROLE_GROUP) || expects_categories(job) || table->row_count == 0 ||
        table->row_count < get_batch_row_count(table->width, fold_count) || has_wide_input(job))
        return;
    add_rows_to_factor(job, table->values, table->row_count, table->width, fold_count);
    table->row_count = 0;
}

void reduce_observations(Job *job)
{
    reduce_fold_observations(job, 1);
}

/* Only one batch of categories is expanded at a time. */
static void finish_fold_qr(Job *job, uint32_t fold_count)
{
    FitState *state = get_fit_state(job);
    const Table *table = get_table(job, TABLE_OBSERVATIONS);
    uint32_t width = get_expanded_width(job);
    while (state->added_row_count < table->row_count) {
        size_t row_count = table->row_count - state->added_row_count;
        double *expanded_rows = nullptr;
        if (has_category_codes(job)) {
            row_count = MIN(row_count, select_threshold(get_batch_row_count(width, fold_count), 64));
            expanded_rows = create_expanded_rows(job, state->added_row_count, row_count);
        }
        add_rows_to_factor(job, expanded_rows ? expanded_rows : table->values, row_count, width, fold_count);
        state->added_row_count += row_count;
        RELEASE(expanded_rows);
    }
    discard_table(job, TABLE_OBSERVATIONS);
    merge_fold_qr(&state->factor, fold_count);
    begin_computing(job);
}

void finish_qr(Job *job)
{
    finish_fold_qr(job, 1);
}

static void request_serial_solver(const char *input, uint32_t width)
{
    char reason[REASON_BYTES];
    snprintf(reason, sizeof reason, "CPU fallback: the solver of %s is serial (term count is %u)", input,
             width - 2);
    request_cpu_fallback(reason);
}

static Groups get_factor_parts(const Job *job)
{
    const FitState *state = get_fit_state(job);
    QrFactor factor = state->factor;
    request_serial_solver("one R factor", factor.width);
    Groups parts = {factor.part_count, factor.width,  NEW(uint64_t, factor.part_count + 1),
                    factor.r_factors,  factor.origin, state->statistics};
    for (size_t part = 0; part <= factor.part_count; part++)
        parts.starts[part] = part * factor.width;
    return parts;
}

Fits solve_job_r_factor(Job *job, const double *bounds)
{
    return solve_r_factors(get_factor_parts(job), bounds, *get_fit_options(job));
}

Groups take_r_factors(Job *job, uint32_t fold_count)
{
    finish_fold_qr(job, fold_count);
    return get_factor_parts(job);
}

Groups take_weighted_rows(Job *job, uint32_t fold_count)
{
    request_serial_solver("a wide fit", get_expanded_width(job));
    expand_categories(job);
    begin_computing(job);
    Groups folds =
        create_weighted_rows(get_table(job, TABLE_OBSERVATIONS), fold_count, get_fit_options(job)->intercept);
    discard_table(job, TABLE_OBSERVATIONS);
    return folds;
}

static void check_gpu_term_limit(uint32_t width)
{
    if (width <= MAX_GPU_GROUP_TERM_COUNT + 2)
        return;
    char reason[REASON_BYTES];
    snprintf(reason, sizeof reason,
             "CPU fallback: term count is %u, above the GPU limit of %u for a grouped fit", width - 2,
             MAX_GPU_GROUP_TERM_COUNT);
    request_cpu_fallback(reason);
}

static Fits solve_groups(const Job *job, Groups groups, bool is_wide)
{
    FitProblem problem =
        create_fit_problem(groups, get_table(job, TABLE_BOUNDS)->values, *get_fit_options(job));
    problem.penalty_factors = get_table(job, TABLE_PENALTY_FACTORS)->values;
    if (!is_wide)
        return solve_active_set(problem);
    request_serial_solver("a wide fit", groups.width);
    return solve_wide_fits(problem, job->iteration_count);
}

static Fits solve_ungrouped_fit(Job *job)
{
    if (!has_wide_input(job))
        return solve_groups(job, take_r_factors(job, 1), false);
    Groups rows = take_weighted_rows(job, 1);
    eliminate_constant(rows.rows, rows.starts[1], rows.width);
    return solve_groups(job, rows, true);
}

static Fits solve_grouped_fit(Job *job)
{
    check_gpu_term_limit(get_expanded_width(job));
    expand_categories(job);
    const FitOptions *options = get_fit_options(job);
    Groups r_factors = factor_groups(get_table(job, TABLE_OBSERVATIONS), get_id_count(job, SPACE_GROUPS),
                                     options->intercept);
    begin_computing(job);
    /* The active-set method solves groups in parallel, but a ridge penalty adds a row for each term. */
    bool is_wide =
        (options->l2 > 0 || r_factors.group_count == 1 || r_factors.width > MAX_TALL_TERMS + 2) &&
        is_wide_shape(REDUCE_MAX(get_group_row_count, r_factors.group_count, r_factors), r_factors.width);
    Fits fits = solve_groups(job, r_factors, is_wide);
    fits.statistics = r_factors.statistics;
    return fits;
}

static void run_dense_fit(Job *job)
{
    bool is_grouped = has_column(&get_table(job, TABLE_OBSERVATIONS)->schema, ROLE_GROUP);
    Fits fits = is_grouped ? solve_grouped_fit(job) : solve_ungrouped_fit(job);
    uint32_t *group_ids = add_fit_columns(job, fits, fits.term_count);
    if (!is_grouped)
        fill_memory(group_ids, 0xFF, job->result.row_count * sizeof *group_ids);
    add_result_column(&job->result, ENCODING_UINT32, group_ids);
}

DEFINE_KERNEL(nnls, run_dense_fit, reduce_observations);
DEFINE_KERNEL(lasso, run_dense_fit, reduce_observations);
