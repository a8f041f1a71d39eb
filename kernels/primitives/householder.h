/* Householder reflections for one thread, on matrices too small or too irregular for a library call. */
#ifndef GPUGRAPH_HOUSEHOLDER_H
#define GPUGRAPH_HOUSEHOLDER_H

#include "backend/device.h"

/* Rescales only where plain squares would overflow or underflow. */
DEVICE_INLINE double compute_strided_norm(const double *values, size_t count, size_t stride)
{
    double sum = 0, max_magnitude = 0;
    for (size_t i = 0; i < count; i++)
        sum += values[i * stride] * values[i * stride];
    if (sum > 1e-280 && sum < 1e280)
        return sqrt(sum);
    for (size_t i = 0; i < count; i++)
        max_magnitude = MAX(max_magnitude, fabs(values[i * stride]));
    sum = 0;
    for (size_t i = 0; i < count && max_magnitude > 0; i++)
        sum += (values[i * stride] / max_magnitude) * (values[i * stride] / max_magnitude);
    return max_magnitude * sqrt(sum);
}

DEVICE_INLINE void add_multiple(double *__restrict__ destination, double factor,
                                const double *__restrict__ source, size_t first, size_t end)
{
    for (size_t j = first; j < end; j++)
        destination[j] += factor * source[j];
}

/* Zeroes `column` below the first of `count` row-major rows. Columns left of `first_column` must be zero. */
DEVICE_INLINE void apply_reflection(double *rows, size_t count, size_t width, size_t column,
                                    size_t first_column, double *scratch)
{
    double subdiagonal_norm = compute_strided_norm(rows + width + column, count - 1, width);
    if (subdiagonal_norm == 0)
        return;
    double components[2] = {rows[column], subdiagonal_norm};
    double diagonal = -copysign(compute_strided_norm(components, 2, 1), rows[column]);
    double pivot = rows[column] - diagonal;

    for (size_t j = first_column; j < width; j++)
        scratch[j] = rows[j];
    for (double *row = rows + width; row < rows + count * width; row += width) {
        row[column] /= pivot;
        if (row[column] != 0)
            add_multiple(scratch, row[column], row, first_column, width);
    }

    double factor = pivot / diagonal;
    add_multiple(rows, factor, scratch, first_column, width);
    rows[column] = diagonal;
    for (double *row = rows + width; row < rows + count * width; row += width) {
        if (row[column] != 0)
            add_multiple(row, factor * row[column], scratch, first_column, width);
        row[column] = 0;
    }
}

#endif
