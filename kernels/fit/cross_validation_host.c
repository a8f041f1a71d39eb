/*
 * Cross-validation without a second pass over the data. A training set is the union of the other folds' R
 * factors or rows, and a held-out sum of squares is the norm of a fold's R factor or rows times the
 * coefficients. Training set 0 has every fold, and set k + 1 lacks fold k. Each is standardized by its own
 * deviations.
 */
#include "fit/cross_validation.h"

#include "backend/algebra.h"
#include "backend/device.h"
#include "fit/solvers/active_set.h"
#include "fit/solvers/fit_problem.h"
#include "fit/solvers/working_set.h"
#include "fit/weighted_rows.h"
#include "primitives/householder.h"
#include "runtime/memory.h"

#include <cblas.h>

static constexpr double DEFAULT_L1_RANGE = 1e-3;
static constexpr double MAX_L1_MARGIN = 1e-12;          /* so that rounding leaves no term in the first fit */
static constexpr double MIN_RELATIVE_DEVIATION = 1e-13; /* a column with less is constant */
static constexpr double ERROR_TIE_TOLERANCE = 1e-12;

static double *get_group_rows(Groups groups, size_t group)
{
    return groups.rows + groups.starts[group] * groups.width;
}

static double compute_root_weight(Groups groups, size_t group)
{
    return compute_strided_norm(get_group_rows(groups, group), get_group_row_count(group, groups),
                                groups.width);
}

static Groups create_training_sets(Groups folds, uint32_t set_count, size_t row_count)
{
    Groups sets = {.group_count = set_count,
                   .width = folds.width,
                   .starts = NEW(uint64_t, set_count + 1),
                   .rows = NEW_ZEROED(double, (set_count * row_count * folds.width)),
                   .statistics = NEW(RowStatistics, set_count)};
    for (size_t set = 0; set <= set_count; set++)
        sets.starts[set] = set * row_count;
    for (size_t set = 0; set < set_count; set++)
        sets.statistics[set] = *folds.statistics;
    return sets;
}

/* `output` may be either input. `scratch` has the size of two factors. */
static void merge_r_factors(double *output, const double *a, const double *b, uint32_t width, double *scratch)
{
    size_t length = (size_t)width * width;
    memcpy(scratch, a, length * sizeof(double));
    memcpy(scratch + length, b, length * sizeof(double));
    merge_qr(&(QrFactor){.width = width, .part_count = 2, .r_factors = scratch});
    memcpy(output, scratch, length * sizeof(double));
}

/* Each set first receives the folds after its own, and then those before, which set 0 accumulates. */
static Groups merge_training_factors(Groups folds, uint32_t set_count)
{
    Groups sets = create_training_sets(folds, set_count, folds.width);
    double *scratch = NEW(double, 2 * (size_t)folds.width * folds.width);
    for (size_t set = set_count - 1; set > 1; set--)
        merge_r_factors(get_group_rows(sets, set - 1), get_group_rows(sets, set),
                        get_group_rows(folds, set - 1), folds.width, scratch);
    for (size_t fold = 0; fold < folds.group_count; fold++) {
        if (fold > 0 && set_count > 1)
            merge_r_factors(get_group_rows(sets, fold + 1), get_group_rows(sets, fold + 1), sets.rows,
                            folds.width, scratch);
        merge_r_factors(sets.rows, get_group_rows(folds, fold), sets.rows, folds.width, scratch);
    }
    RELEASE(scratch);
    return sets;
}

static Groups copy_training_rows(Groups folds, size_t set)
{
    size_t first_omitted = set > 0 ? folds.starts[set - 1] : 0, end_omitted = folds.starts[set];
    size_t later_count = folds.starts[folds.group_count] - end_omitted, width = folds.width;
    Groups sets = create_training_sets(folds, 1, first_omitted + later_count);
    memcpy(sets.rows, folds.rows, first_omitted * width * sizeof(double));
    memcpy(sets.rows + first_omitted * width, folds.rows + end_omitted * width,
           later_count * width * sizeof(double));
    eliminate_constant(sets.rows, first_omitted + later_count, folds.width);
    return sets;
}

/* Divides each term by its standard deviation, or by 1 if it is constant, and stores the divisors by
 * variable. */
static void standardize_terms(Groups sets, size_t set, double *divisors)
{
    double *rows = get_group_rows(sets, set);
    size_t row_count = get_group_row_count(set, sets), width = sets.width;
    divisors[0] = 1;
    for (size_t j = 1; j + 1 < width; j++) {
        double norm = compute_strided_norm(rows + width + j, row_count - 1, width);
        divisors[j] = norm > MIN_RELATIVE_DEVIATION * fabs(rows[j]) ? norm / fabs(rows[0]) : 1;
    }
    for (double *row = rows; row < rows + row_count * width; row += width)
        for (size_t j = 1; j + 1 < width; j++)
            row[j] /= divisors[j];
}

/* The smallest l1 at which every term of the first set is 0. */
static double compute_max_l1(Groups sets, FitOptions options)
{
    size_t width = sets.width;
    double *products = NEW_ZEROED(double, width), root_weight = fabs(sets.rows[0]), max_product = 0;
    for (size_t i = options.intercept; i < get_group_row_count(0, sets); i++)
        add_multiple(products, sets.rows[i * width + width - 1] / root_weight, sets.rows + i * width, 1,
                     width - 1);
    for (size_t j = 1; j + 1 < width; j++)
        max_product = fmax(max_product, options.positive ? products[j] : fabs(products[j]));
    RELEASE(products);
    return max_product / root_weight * (1 + MAX_L1_MARGIN);
}

static void set_default_l1_values(FitProblem *problem)
{
    double max_l1 = compute_max_l1(problem->r_factors, problem->options);
    problem->l1_count = max_l1 > 0 ? DEFAULT_L1_COUNT : 1;
    double *l1_values = NEW(double, problem->l1_count);
    for (uint32_t i = 0; i < problem->l1_count; i++)
        l1_values[i] = max_l1 * pow(DEFAULT_L1_RANGE, (double)i / (DEFAULT_L1_COUNT - 1));
    problem->l1_values = l1_values;
}

/* Solves the sets of `problem`, in the units of the data. Sets its l1 values if it has none. */
static Fits solve_training_sets(FitProblem *problem, bool is_wide, bool standardize,
                                uint64_t *iteration_count)
{
    Groups sets = problem->r_factors;
    size_t variable_count = sets.width - 1;
    double *divisors = standardize ? NEW(double, (sets.group_count * variable_count)) : nullptr;
    for (size_t set = 0; set < sets.group_count && divisors; set++)
        standardize_terms(sets, set, divisors + set * variable_count);
    if (problem->l1_count == 0)
        set_default_l1_values(problem);
    Fits fits = is_wide ? solve_wide_fits(*problem, iteration_count) : solve_active_set(*problem);
    for (size_t fit = 0; fit < fits.fit_count && divisors; fit++)
        for (size_t j = 0; j < variable_count; j++)
            fits.coefficients[fit * variable_count + j] /=
                divisors[fit / problem->l1_count * variable_count + j];
    RELEASE(divisors, sets.starts, sets.rows, sets.statistics);
    return fits;
}

/* Writes the fold's mean squared error under each of `fit_count` rows of `coefficients`. */
static void compute_fold_errors(Groups folds, size_t fold, const double *coefficients, size_t fit_count,
                                double *errors)
{
    const double *rows = get_group_rows(folds, fold);
    int row_count = (int)get_group_row_count(fold, folds), width = (int)folds.width;
    double *residuals = NEW(double, (fit_count * row_count)), root_weight = compute_root_weight(folds, fold);
    for (size_t fit = 0; fit < fit_count; fit++)
        cblas_dcopy(row_count, rows + width - 1, width, residuals + fit * row_count, 1);
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, (int)fit_count, row_count, width - 1, -1,
                coefficients, width - 1, rows, width, 1, residuals, row_count);
    for (size_t fit = 0; fit < fit_count; fit++) {
        double root_error = compute_strided_norm(residuals + fit * row_count, row_count, 1) / root_weight;
        errors[fit] = root_error * root_error;
    }
    RELEASE(residuals);
}

/* `fold_errors` has a row for each fold. Folds count by their weight, as in glmnet. */
static void summarize_errors(Groups folds, const double *fold_errors, LassoPath *path)
{
    size_t fit_count = path->fits.fit_count, fold_count = folds.group_count;
    double root_shares[MAX_FOLDS], deviations[MAX_FOLDS];
    for (size_t fold = 0; fold < fold_count; fold++)
        root_shares[fold] = compute_root_weight(folds, fold);
    double root_total = compute_strided_norm(root_shares, fold_count, 1);
    for (size_t fold = 0; fold < fold_count; fold++)
        root_shares[fold] /= root_total;

    path->cv_errors = NEW_ZEROED(double, fit_count);
    path->cv_std_errors = NEW(double, fit_count);
    double min_error = HUGE_VAL;
    for (size_t fit = 0; fit < fit_count; fit++) {
        for (size_t fold = 0; fold < fold_count; fold++)
            path->cv_errors[fit] +=
                root_shares[fold] * root_shares[fold] * fold_errors[fold * fit_count + fit];
        for (size_t fold = 0; fold < fold_count; fold++)
            deviations[fold] =
                root_shares[fold] * (fold_errors[fold * fit_count + fit] - path->cv_errors[fit]);
        path->cv_std_errors[fit] = compute_strided_norm(deviations, fold_count, 1) /
                                   sqrt((double)(fold_count - path->empty_fold_count - 1));
        min_error = fmin(min_error, path->cv_errors[fit]);
    }
    while (path->best_index + 1 < fit_count &&
           path->cv_errors[path->best_index] > min_error * (1 + ERROR_TIE_TOLERANCE))
        path->best_index++;
}

/* `fits` contains the path of the set without `fold`, from `first_fit`. */
static void evaluate_fold(Groups folds, size_t fold, Fits fits, size_t first_fit, double *fold_errors,
                          LassoPath *path)
{
    if (compute_root_weight(folds, fold) == 0)
        return;
    size_t fit_count = path->fits.fit_count;
    compute_fold_errors(folds, fold, fits.coefficients + first_fit * (folds.width - 1), fit_count,
                        fold_errors + fold * fit_count);
    for (size_t fit = 0; fit < fit_count; fit++) {
        path->fits.diagnostics[fit].converged &= fits.diagnostics[first_fit + fit].converged;
        path->fits.diagnostics[fit].ill_conditioned |= fits.diagnostics[first_fit + fit].ill_conditioned;
    }
}

LassoPath compute_lasso_path(Groups folds, bool is_wide, const double *l1_values, uint32_t l1_count,
                             LassoPathOptions options, uint64_t *iteration_count)
{
    LassoPath path = {};
    for (size_t fold = 0; fold < folds.group_count; fold++)
        path.empty_fold_count += compute_root_weight(folds, fold) == 0;
    uint32_t validated_count = folds.group_count - path.empty_fold_count > 1 ? folds.group_count : 0;

    /* R factors are solved together, in parallel. Rows are copied for one set at a time. */
    FitProblem problem = {.r_factors = is_wide ? copy_training_rows(folds, 0)
                                               : merge_training_factors(folds, 1 + validated_count),
                          .options = options.fit,
                          .l1_values = l1_values,
                          .l1_count = l1_count};
    path.fits = solve_training_sets(&problem, is_wide, options.standardize, iteration_count);
    path.fits.fit_count = l1_count = problem.l1_count;
    path.l1_values = problem.l1_values;

    double *fold_errors = NEW_ZEROED(double, ((size_t)validated_count * l1_count));
    for (size_t fold = 0; fold < validated_count; fold++) {
        if (!is_wide) {
            evaluate_fold(folds, fold, path.fits, (fold + 1) * l1_count, fold_errors, &path);
        } else if (get_group_row_count(fold, folds) > 0) {
            problem.r_factors = copy_training_rows(folds, fold + 1);
            Fits fits = solve_training_sets(&problem, is_wide, options.standardize, iteration_count);
            evaluate_fold(folds, fold, fits, 0, fold_errors, &path);
            RELEASE(fits.coefficients, fits.diagnostics);
        }
    }
    if (validated_count > 0)
        summarize_errors(folds, fold_errors, &path);
    RELEASE(fold_errors);

    for (size_t fit = 0; fit < l1_count && options.fit.intercept; fit++) {
        double *coefficients = path.fits.coefficients + fit * (folds.width - 1);
        coefficients[0] = restore_intercept(coefficients, folds.origins, path.fits.term_count);
    }
    return path;
}
