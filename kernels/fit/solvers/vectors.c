#include "fit/solvers/vectors.h"

#include "backend/bits.h"
#include "backend/device.h"

DEVICE_INLINE double multiply_elements(size_t i, const double *a, const double *b)
{
    return a[i] * b[i];
}

double compute_dot_product(const double *a, const double *b, size_t count)
{
    return REDUCE_SUM(multiply_elements, count, a, b);
}

DEVICE_INLINE void add_scaled_value(size_t i, double *destination, double factor, const double *source)
{
    destination[i] += factor * source[i];
}

void add_scaled_vector(double *destination, double factor, const double *source, size_t count)
{
    LAUNCH(add_scaled_value, count, destination, factor, source);
}

DEVICE_INLINE uint64_t encode_magnitude(size_t i, const double *values)
{
    return double_to_bits(fabs(values[i]));
}

double find_max_magnitude(const double *values, size_t count)
{
    return bits_to_double(REDUCE_MAX(encode_magnitude, count, values));
}

DEVICE_INLINE void divide_value(size_t i, double *values, double divisor)
{
    values[i] /= divisor;
}

void divide_values(double *values, size_t count, double divisor)
{
    LAUNCH(divide_value, count, values, divisor);
}

/* Two divisions keep the squares in range. */
double normalize_vector(double *values, size_t count)
{
    double max_magnitude = find_max_magnitude(values, count);
    if (max_magnitude == 0)
        return 0;
    divide_values(values, count, max_magnitude);
    double norm = sqrt(compute_dot_product(values, values, count));
    divide_values(values, count, norm);
    return max_magnitude * norm;
}
