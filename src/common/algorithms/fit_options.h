/* The options of every fit. */
#ifndef GPUGRAPH_FIT_OPTIONS_H
#define GPUGRAPH_FIT_OPTIONS_H

#include <math.h>
#include <stdint.h>

typedef struct FitOptions {
    double l1;
    double l2;
    double tolerance;
    double lower, upper; /* of every term of a sparse fit; see get_lower_bound() */
    int32_t max_iterations;
    uint8_t intercept;
    uint8_t positive;
    uint8_t sum_to_one;
    uint8_t is_logistic; /* the loss is the log loss, and not the squared error */
} FitOptions;

#define SUM_TOLERANCE 1e-12 /* ten bounds of 0.1 must satisfy sum_to_one despite rounding */

/* For the fixed options of a fit that has no arguments `lower` and `upper`. */
#define NO_SCALAR_BOUNDS .lower = -HUGE_VAL, .upper = HUGE_VAL

static inline double get_lower_bound(const FitOptions *options)
{
    return options->positive ? 0 : options->lower;
}

#endif
