/* The variables of the iterative solver, which are the coefficients of a ScaledMatrix's columns. */
#ifndef GPUGRAPH_ITERATE_H
#define GPUGRAPH_ITERATE_H

#include "backend/device.h"
#include "fit/solvers/fit_problem.h"

/* A breakpoint is a finite bound or, under the l1 penalty, zero. */
typedef struct Iterate {
    size_t variable_count; /* the columns, then the intercept of a logistic fit */
    const double *scales;  /* 0 for the intercept */
    double l1, ridge;      /* each still to be multiplied by the column's scale */
    double *lower_bounds, *upper_bounds;
    double *constraint; /* the coefficients of the sum constraint, at most 1; nullptr without sum_to_one */
    double *x;
    double *gradient;        /* of the smooth part, plus the multiplier times the constraint */
    double *pseudo_gradient; /* the one-sided derivative that decreases the objective, or 0 */
    uint8_t *is_free;        /* whether x is not at a breakpoint, or the pseudo-gradient is not 0 */
    double *direction;
} Iterate;

typedef struct Interval {
    double lower, upper;
} Interval;

DEVICE_INLINE double clamp_to_interval(double value, Interval interval)
{
    return clamp_value(value, interval.lower, interval.upper);
}

DEVICE_INLINE double get_penalty(Iterate iterate, size_t j)
{
    return iterate.l1 * iterate.scales[j];
}

/* The values that a step can give variable j without crossing a breakpoint. */
DEVICE_INLINE Interval get_step_limits(Iterate iterate, size_t j)
{
    double x = iterate.x[j], side = x != 0 ? x : -iterate.pseudo_gradient[j];
    Interval limits = {iterate.lower_bounds[j], iterate.upper_bounds[j]};
    if (get_penalty(iterate, j) > 0) {
        limits.lower = side >= 0 ? 0 : limits.lower;
        limits.upper = side <= 0 ? 0 : limits.upper;
    }
    return limits;
}

/* The same, relative to x. */
DEVICE_INLINE Interval get_step_range(Iterate iterate, size_t j)
{
    Interval limits = get_step_limits(iterate, j), range = {0, 0};
    if (iterate.is_free[j]) {
        range.lower = limits.lower - iterate.x[j];
        range.upper = limits.upper - iterate.x[j];
    }
    return range;
}

#endif
