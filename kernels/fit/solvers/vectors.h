/* Operations on vectors of `count` elements in device memory. */
#ifndef GPUGRAPH_VECTORS_H
#define GPUGRAPH_VECTORS_H

#include <stddef.h>

double compute_dot_product(const double *a, const double *b, size_t count);
void add_scaled_vector(double *destination, double factor, const double *source, size_t count);
double find_max_magnitude(const double *values, size_t count);
void divide_values(double *values, size_t count, double divisor);

/* Divides by the norm, unless that is 0, and returns it. */
double normalize_vector(double *values, size_t count);

#endif
