/*
 * Numbers of shortest paths, which exceed the range of a double on a grid of 520 x 520 nodes. Those at one
 * depth differ as much, so each has its own exponent: the count is value * 2^exponent, with value >= 1.
 *
 * A node's dependency (Brandes, 2001) is its count times the sum of its successors' coefficients, and its own
 * coefficient is (1 + dependency) / count. A coefficient is stored as value * 2^-exponent, with the exponent
 * of the count that it replaces.
 */
#ifndef GPUGRAPH_PATH_COUNT_H
#define GPUGRAPH_PATH_COUNT_H

#include "backend/device.h"

#define EXPONENT_STEP 256
#define MAX_COUNT_VALUE 0x1p256 /* 2^EXPONENT_STEP */

/* Returns value * 2^exponent. */
DEVICE_INLINE double scale_by_power_of_two(double value, int32_t exponent)
{
    return exponent == 0 ? value : ldexp(value, exponent);
}

/* Brings a finite value below MAX_COUNT_VALUE. */
DEVICE_INLINE void normalize_count(double *value, int32_t *exponent)
{
    for (; *value >= MAX_COUNT_VALUE; *exponent += EXPONENT_STEP)
        *value /= MAX_COUNT_VALUE;
}

/* Replaces a count's value by the coefficient's, and returns the dependency. */
DEVICE_INLINE double convert_count_to_coefficient(double *value, double successor_sum)
{
    double dependency = *value * successor_sum;
    *value = 1 / *value + successor_sum;
    return dependency;
}

#endif
