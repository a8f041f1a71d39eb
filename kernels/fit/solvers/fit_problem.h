/* A least-squares problem with bounds and penalties, as the dense solvers take it. Variable 0 is the
 * intercept. */
#ifndef GPUGRAPH_FIT_PROBLEM_H
#define GPUGRAPH_FIT_PROBLEM_H

#include "backend/device.h"
#include "common/algorithms/fit_options.h"
#include "fit/fits.h"

/* Each pointer may be NULL. */
typedef struct FitProblem {
    Groups r_factors;
    FitOptions options;
    const double *bounds;          /* a lower and an upper bound for each term; replaces options.positive */
    const double *penalty_factors; /* multiply l1, for each term */
    const double *l1_values;       /* descending; replace options.l1, with a fit for each */
    uint32_t l1_count;
    const double *initial_coefficients; /* feasible, for each variable */
    double omitted_sum;                 /* what terms outside this problem add to sum_to_one */
} FitProblem;

static inline FitProblem create_fit_problem(Groups r_factors, const double *bounds, FitOptions options)
{
    FitProblem problem = {r_factors, options, bounds, nullptr, nullptr, 0, nullptr, 0};
    return problem;
}

DEVICE_INLINE double get_bound(const FitProblem *problem, size_t variable, bool is_upper)
{
    double unbounded = is_upper ? HUGE_VAL : -HUGE_VAL;
    if (variable == 0)
        return problem->options.intercept ? unbounded : 0;
    if (problem->bounds)
        return problem->bounds[2 * (variable - 1) + is_upper];
    return problem->options.positive && !is_upper ? 0 : unbounded;
}

DEVICE_INLINE double clamp_value(double value, double lower_bound, double upper_bound)
{
    return value < lower_bound ? lower_bound : value > upper_bound ? upper_bound : value;
}

DEVICE_INLINE double clamp_coefficient(const FitProblem *problem, size_t variable, double value)
{
    return clamp_value(value, get_bound(problem, variable, false), get_bound(problem, variable, true));
}

DEVICE_INLINE double get_penalty_factor(const FitProblem *problem, size_t variable)
{
    return variable == 0 ? 0 : problem->penalty_factors ? problem->penalty_factors[variable - 1] : 1;
}

HOST_DEVICE uint32_t count_l1_values(const FitProblem *problem)
{
    return problem->l1_values ? problem->l1_count : 1;
}

DEVICE_INLINE double get_l1_value(const FitProblem *problem, size_t index)
{
    return problem->l1_values ? problem->l1_values[index] : problem->options.l1;
}

/* Allocates the fits of each group, which are adjacent. */
static inline Fits create_fits(const FitProblem *problem)
{
    size_t fit_count = (size_t)problem->r_factors.group_count * count_l1_values(problem);
    Fits fits = {(uint32_t)fit_count, problem->r_factors.width - 2,
                 NEW(double, (fit_count * (problem->r_factors.width - 1))), NEW(FitDiagnostics, fit_count),
                 nullptr};
    return fits;
}

#endif
