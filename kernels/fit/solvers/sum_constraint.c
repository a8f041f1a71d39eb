/*
 * Finds the multiplier of a projection onto a box and a hyperplane, which must intersect. The constraint's
 * residual is piecewise linear and decreasing in the multiplier, so Newton's method ends on the last piece.
 */
#include "fit/solvers/sum_constraint.h"

#include "backend/bits.h"
#include "backend/device.h"
#include "fit/solvers/iterate.h"

#include <float.h>

constexpr int MAX_ROOT_ITERATIONS = 200;

DEVICE_INLINE double compute_constraint_term(size_t j, Iterate iterate, Projection projection)
{
    return iterate.constraint[j] * get_projected_value(iterate, projection, j);
}

DEVICE_INLINE double compute_term_magnitude(size_t j, Iterate iterate, Projection projection)
{
    return fabs(compute_constraint_term(j, iterate, projection));
}

/* The rate at which the term approaches its target, as the shift moves by `sign`. */
DEVICE_INLINE double compute_term_slope(size_t j, Iterate iterate, Projection projection, double sign)
{
    Interval box = get_projection_box(iterate, projection, j);
    double value = get_shifted_value(iterate, projection, j);
    bool can_move =
        sign > 0 ? value > box.lower && value <= box.upper : value >= box.lower && value < box.upper;
    return can_move ? iterate.constraint[j] * iterate.constraint[j] : 0;
}

/* The inverse of the change in the shift after which a clamped value starts to move. */
DEVICE_INLINE uint64_t encode_inverse_distance(size_t j, Iterate iterate, Projection projection, double sign)
{
    Interval box = get_projection_box(iterate, projection, j);
    double value = get_shifted_value(iterate, projection, j);
    double excess = sign > 0 ? value - box.upper : box.lower - value;
    return excess > 0 && box.lower < box.upper ? double_to_bits(iterate.constraint[j] / excess) : 0;
}

Projection find_projection(Iterate iterate, ProjectedVector vector, double length, double target)
{
    Projection projection = {vector, length, target, 0};
    size_t count = iterate.variable_count;
    Interval bracket = {-HUGE_VAL, HUGE_VAL};
    for (int iteration = 0; iterate.constraint && iteration < MAX_ROOT_ITERATIONS; iteration++) {
        double residual = REDUCE_SUM(compute_constraint_term, count, iterate, projection) - target;
        double magnitude = REDUCE_SUM(compute_term_magnitude, count, iterate, projection);
        if (!(fabs(residual) > 4 * DBL_EPSILON * magnitude))
            break;
        double sign = copysign(1.0, residual), shift = projection.shift;
        *(sign > 0 ? &bracket.lower : &bracket.upper) = shift;
        double slope = REDUCE_SUM(compute_term_slope, count, iterate, projection, sign);
        double next_shift = shift + residual / slope;
        if (slope == 0) {
            double distance =
                1 / bits_to_double(REDUCE_MAX(encode_inverse_distance, count, iterate, projection, sign));
            next_shift = shift + sign * (distance + 8 * DBL_EPSILON * (distance + fabs(shift)));
        }
        if (next_shift != shift && !(next_shift > bracket.lower && next_shift < bracket.upper))
            next_shift = bracket.lower / 2 + bracket.upper / 2;
        if (!(next_shift > bracket.lower && next_shift < bracket.upper))
            break;
        projection.shift = next_shift;
    }
    return projection;
}
