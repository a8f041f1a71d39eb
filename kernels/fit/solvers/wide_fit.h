/* One fit with fewer rows than terms, on the host: its rows, its current point, and that point's gradient. */
#ifndef GPUGRAPH_WIDE_FIT_H
#define GPUGRAPH_WIDE_FIT_H

#include "fit/row_statistics.h"
#include "fit/solvers/fit_problem.h"

typedef struct WideFit {
    const FitProblem *problem;
    const double *rows; /* (1, x..., y), weighted; only the first row has a constant */
    size_t row_count, width, variable_count;
    RowStatistics statistics;
    uint64_t *iteration_count; /* the job's, for progress reports */
    double l1, root_weight, ridge, y_scale;
    double *scales; /* the norm of each column, with the ridge; never 0 */
    double *x;      /* feasible, in the caller's units */

    /* update_residual() sets these two, relative to `y_scale`. */
    double *residual;
    double residual_error; /* a bound on its rounding error */

    /* update_gains() sets these. */
    double *negative_gradient; /* of the squares, relative to `y_scale` */
    double *gains;             /* as in face.h, but -HUGE_VAL for a variable that cannot move */
    size_t pivots[2];          /* the variables that determine the multiplier of sum_to_one, or 0 */
} WideFit;

/* Starts from the feasible point that is nearest to zero, or from any with sum_to_one. */
WideFit create_wide_fit(const FitProblem *problem, size_t group);
void release_wide_fit(WideFit *fit);

/* Also makes the intercept optimal. */
void update_residual(WideFit *fit);

/* Requires a current residual. Returns the optimality, as FitDiagnostics has it. */
double update_gains(WideFit *fit);

/* product[j] = the dot product of column j with `values`, which has one value for each row from `first_row`.
 */
void multiply_columns(const WideFit *fit, size_t first_row, const double *values, double *product);

/* The l1 penalty of variable j, on the scale of the sum of squares. */
static inline double get_wide_penalty(const WideFit *fit, size_t j)
{
    return fit->l1 * get_penalty_factor(fit->problem, j) * fit->root_weight * fit->root_weight;
}

static inline bool is_interior(const WideFit *fit, size_t j)
{
    return fit->x[j] != 0 && fit->x[j] > get_bound(fit->problem, j, false) &&
           fit->x[j] < get_bound(fit->problem, j, true);
}

#endif
