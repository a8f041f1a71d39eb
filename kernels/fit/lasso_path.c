/*
 * The lasso path with cross-validation. One read gives an R factor for each fold, on either device. The fits
 * then need only those factors, and run on the CPU. The input is that of an ungrouped dense fit.
 */
#include "backend/device.h"
#include "common/algorithms/lasso_path_options.h"
#include "common/result_format.h"
#include "common/schema.h"
#include "dataset/job.h"
#include "dataset/operations.h"
#include "dataset/result.h"
#include "fit/cross_validation.h"
#include "fit/dense.h"
#include "fit/fits.h"
#include "fit/result_columns.h"

typedef struct PathColumns {
    double *l1_values, *coefficients, *cv_errors, *cv_std_errors;
    uint32_t *ordinals, *terms;
    uint8_t *is_best;
} PathColumns;

static const LassoPathOptions *get_path_options(const Job *job)
{
    return (const LassoPathOptions *)job->options;
}

static uint32_t get_fold_count(const Job *job)
{
    return (uint32_t)MAX(get_path_options(job)->folds, 1);
}

static void reduce_path_observations(Job *job)
{
    reduce_fold_observations(job, get_fold_count(job));
}

/* Returns 1 if a value overflowed. */
DEVICE_INLINE uint64_t write_path_row(size_t row, LassoPath path, bool intercept, PathColumns columns)
{
    size_t term_count = path.fits.term_count, fit = row / (term_count + intercept),
           variable = row % (term_count + intercept) + !intercept;
    columns.l1_values[row] = path.l1_values[fit];
    columns.ordinals[row] = (uint32_t)variable;
    columns.terms[row] = (uint32_t)(variable == 0 ? term_count : variable - 1);
    columns.coefficients[row] = path.fits.coefficients[fit * (term_count + 1) + variable];
    columns.cv_errors[row] = path.cv_errors ? path.cv_errors[fit] : (double)NAN;
    columns.cv_std_errors[row] = path.cv_errors ? path.cv_std_errors[fit] : (double)NAN;
    columns.is_best[row] = path.cv_errors ? fit == path.best_index : UINT8_MAX;
    return !isfinite(columns.l1_values[row]) || !isfinite(columns.coefficients[row]) ||
           (path.cv_errors && !isfinite(path.cv_errors[fit]));
}

static void add_path_columns(Job *job, LassoPath path)
{
    bool intercept = get_path_options(job)->fit.intercept;
    size_t row_count = job->result.row_count =
        (size_t)path.fits.fit_count * (path.fits.term_count + intercept);
    PathColumns columns = {NEW(double, row_count), NEW(double, row_count),   NEW(double, row_count),
                           NEW(double, row_count), NEW(uint32_t, row_count), NEW(uint32_t, row_count),
                           NEW(uint8_t, row_count)};
    uint64_t overflow_count = REDUCE_SUM(write_path_row, row_count, path, intercept, columns);
    if (overflow_count > 0)
        raise_overflow_error("l1, a coefficient or cv_error");
    add_result_column(&job->result, ENCODING_FLOAT64, columns.l1_values);
    add_result_column(&job->result, ENCODING_UINT32, columns.ordinals);
    add_result_column(&job->result, ENCODING_UINT32, columns.terms);
    add_result_column(&job->result, ENCODING_FLOAT64, columns.coefficients);
    add_result_column(&job->result, ENCODING_FLOAT64, columns.cv_errors);
    add_result_column(&job->result, ENCODING_FLOAT64, columns.cv_std_errors);
    add_result_column(&job->result, ENCODING_BOOL, columns.is_best);
}

static void run_lasso_path(Job *job)
{
    bool is_wide = has_wide_input(job);
    Groups folds =
        is_wide ? take_weighted_rows(job, get_fold_count(job)) : take_r_factors(job, get_fold_count(job));
    const Table *l1_table = get_table(job, TABLE_L1_VALUES);
    LassoPath path = compute_lasso_path(folds, is_wide, l1_table->values, (uint32_t)l1_table->row_count,
                                        *get_path_options(job), job->iteration_count);
    add_path_columns(job, path);
    collect_solver_findings(job, path.fits);
    Finding *aliased_terms = &job->result.findings[FINDING_ALIASED_TERM];
    if (aliased_terms->count > 0) /* of one fit, and not their sum */
        aliased_terms->count = path.fits.diagnostics[aliased_terms->key_id].aliased_count;
    job->result.findings[FINDING_ZERO_WEIGHT_GROUP].count = path.empty_fold_count;
}

DEFINE_KERNEL(lasso_path, run_lasso_path, reduce_path_observations);
