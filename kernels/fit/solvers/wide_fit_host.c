/* The operations on all the terms of a wide fit. Each takes time in proportion to the data. */
#include "fit/solvers/wide_fit.h"

#include "backend/device.h"
#include "fit/solvers/fit_problem.h"
#include "primitives/householder.h"
#include "runtime/memory.h"

#include <cblas.h>
#include <float.h>

static constexpr size_t VALUES_PER_CHUNK = 1 << 18;
static constexpr size_t MIN_COLUMNS_PER_CHUNK = 512;

/* A product reads single columns if at most one in this many is not zero. */
static constexpr size_t MIN_SPARSITY = 16;

static void compute_scales(WideFit *fit)
{
    double min_scale = HUGE_VAL;
    for (size_t j = 0; j < fit->variable_count; j++) {
        double norm = compute_strided_norm(fit->rows + j, fit->row_count, fit->width);
        fit->scales[j] = norm = j > 0 && fit->ridge > 0 ? hypot(norm, fit->ridge) : norm;
        min_scale = j > 0 && norm > 0 ? MIN(min_scale, norm) : min_scale;
    }
    min_scale = min_scale < HUGE_VAL ? min_scale : 1;
    for (size_t j = 0; j < fit->variable_count; j++)
        fit->scales[j] = fit->scales[j] > 0 ? fit->scales[j] : min_scale;
    fit->y_scale = compute_strided_norm(fit->rows + fit->variable_count, fit->row_count, fit->width);
    fit->y_scale = fit->y_scale > 0 ? fit->y_scale : min_scale;
}

static void set_feasible_point(WideFit *fit)
{
    const FitProblem *problem = fit->problem;
    double missing_sum = 1;
    for (size_t j = 0; j < fit->variable_count; j++) {
        fit->x[j] = clamp_coefficient(problem, j, 0);
        missing_sum -= fit->x[j];
    }
    for (size_t j = 1; j < fit->variable_count && problem->options.sum_to_one; j++) {
        double unclamped_x = fit->x[j] + missing_sum;
        fit->x[j] = clamp_coefficient(problem, j, unclamped_x);
        missing_sum = unclamped_x - fit->x[j];
    }
}

WideFit create_wide_fit(const FitProblem *problem, size_t group)
{
    Groups groups = problem->r_factors;
    size_t row_count = get_group_row_count(group, groups), variable_count = groups.width - 1;
    WideFit fit = {.problem = problem,
                   .rows = groups.rows + groups.starts[group] * groups.width,
                   .row_count = row_count,
                   .width = groups.width,
                   .variable_count = variable_count,
                   .statistics = groups.statistics[group],
                   .scales = NEW(double, variable_count),
                   .x = NEW(double, variable_count),
                   .residual = NEW(double, row_count),
                   .negative_gradient = NEW(double, variable_count),
                   .gains = NEW(double, variable_count)};
    fit.root_weight = fabs(fit.rows[0]);
    fit.ridge = fit.root_weight * sqrt(problem->options.l2);
    compute_scales(&fit);
    set_feasible_point(&fit);
    update_residual(&fit);
    return fit;
}

void release_wide_fit(WideFit *fit)
{
    RELEASE(fit->scales, fit->x, fit->residual, fit->negative_gradient, fit->gains);
}

void update_residual(WideFit *fit)
{
    size_t nonzero_count = 0;
    double magnitude = 1;
    for (size_t j = 1; j < fit->variable_count; j++) {
        nonzero_count += fit->x[j] != 0;
        magnitude += fabs(fit->x[j]) * fit->scales[j] / fit->y_scale;
    }
    fit->residual_error = 16 * DBL_EPSILON * magnitude;
    int row_count = (int)fit->row_count, width = (int)fit->width;
    cblas_dcopy(row_count, fit->rows + fit->variable_count, width, fit->residual, 1);
    if (nonzero_count * MIN_SPARSITY > fit->variable_count)
        cblas_dgemv(CblasRowMajor, CblasNoTrans, row_count, width - 2, -1, fit->rows + 1, width, fit->x + 1,
                    1, 1, fit->residual, 1);
    else
        for (size_t j = 1; j < fit->variable_count; j++)
            if (fit->x[j] != 0)
                cblas_daxpy(row_count, -fit->x[j], fit->rows + j, width, fit->residual, 1);
    if (fit->problem->options.intercept && fit->root_weight > 0) {
        fit->x[0] = fit->residual[0] / fit->rows[0] + 0.0; /* no -0 */
        fit->residual[0] = 0;
    }
    for (size_t i = 0; i < fit->row_count; i++)
        fit->residual[i] /= fit->y_scale;
}

/* Four rows at a time, so that `product` is loaded and stored less often. */
static void multiply_column_range(const double *rows, size_t row_count, size_t width, const double *values,
                                  double *restrict product, size_t first, size_t end)
{
    memset(product + first, 0, (end - first) * sizeof(double));
    size_t i = 0;
    for (const double *row = rows; i + 4 <= row_count; i += 4, row += 4 * width)
        for (size_t j = first; j < end; j++)
            product[j] += (values[i] * row[j] + values[i + 1] * row[width + j]) +
                          (values[i + 2] * row[2 * width + j] + values[i + 3] * row[3 * width + j]);
    for (; i < row_count; i++)
        add_multiple(product, values[i], rows + i * width, first, end);
}

void multiply_columns(const WideFit *fit, size_t first_row, const double *values, double *product)
{
    PARALLEL_FOR(fit->variable_count, MAX(VALUES_PER_CHUNK / fit->row_count, MIN_COLUMNS_PER_CHUNK), ,
                 multiply_column_range(fit->rows + first_row * fit->width, fit->row_count - first_row,
                                       fit->width, values, product, first_, end_));
}

/*
 * The multiplier of sum_to_one is the gradient of an interior variable. Without one, any value between those
 * of the best variable to raise and the best to lower proves optimality.
 */
static double choose_multiplier(WideFit *fit)
{
    const double *gradient = fit->negative_gradient;
    size_t interior = 0, raised = 0, lowered = 0;
    for (size_t j = 1; j < fit->variable_count; j++) {
        if (is_interior(fit, j) && (!interior || fit->scales[j] < fit->scales[interior]))
            interior = j;
        if (fit->x[j] < get_bound(fit->problem, j, true) && (!raised || gradient[j] > gradient[raised]))
            raised = j;
        if (fit->x[j] > get_bound(fit->problem, j, false) && (!lowered || gradient[j] < gradient[lowered]))
            lowered = j;
    }
    fit->pivots[0] = interior ? interior : raised ? raised : lowered;
    fit->pivots[1] = interior ? interior : lowered ? lowered : raised;
    return gradient[fit->pivots[0]] / 2 + gradient[fit->pivots[1]] / 2;
}

double update_gains(WideFit *fit)
{
    multiply_columns(fit, 0, fit->residual, fit->negative_gradient);
    for (size_t j = 1; j < fit->variable_count && fit->ridge > 0; j++)
        fit->negative_gradient[j] -= fit->ridge * (fit->ridge * fit->x[j] / fit->y_scale);
    bool has_constraint = fit->problem->options.sum_to_one;
    double multiplier = has_constraint ? choose_multiplier(fit) : 0,
           min_scale = has_constraint ? MAX(fit->scales[fit->pivots[0]], fit->scales[fit->pivots[1]]) : 0;
    double max_gain = 0;
    for (size_t j = 1; j < fit->variable_count; j++) {
        double x = fit->x[j], gradient = fit->negative_gradient[j] - multiplier,
               penalty = get_wide_penalty(fit, j) / fit->y_scale;
        double increase_gain =
            x < get_bound(fit->problem, j, true) ? gradient + (x < 0 ? penalty : -penalty) : -HUGE_VAL;
        double decrease_gain =
            x > get_bound(fit->problem, j, false) ? -gradient + (x > 0 ? penalty : -penalty) : -HUGE_VAL;
        fit->gains[j] = MAX(increase_gain, decrease_gain) / MAX(fit->scales[j], min_scale);
        max_gain = MAX(max_gain, fit->gains[j]);
    }
    return max_gain / fmax(1, compute_strided_norm(fit->residual, fit->row_count, 1));
}
