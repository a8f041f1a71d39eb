/* Projects vectors of the iterative solver onto the intersection of a box and the sum constraint. */
#ifndef GPUGRAPH_SUM_CONSTRAINT_H
#define GPUGRAPH_SUM_CONSTRAINT_H

#include "fit/solvers/iterate.h"

typedef enum ProjectedVector : uint8_t {
    PROJECT_ORIGIN,            /* within the bounds */
    PROJECT_NEGATIVE_GRADIENT, /* within the directions that the bounds allow at x */
    PROJECT_STEP               /* `length` times the direction, within get_step_range() */
} ProjectedVector;

typedef struct Projection {
    ProjectedVector vector;
    double length;
    double target; /* of the product with the constraint's coefficients */
    double shift;  /* the multiple of those coefficients that is subtracted before clamping */
} Projection;

DEVICE_INLINE Interval get_projection_box(Iterate iterate, Projection projection, size_t j)
{
    if (projection.vector == PROJECT_STEP)
        return get_step_range(iterate, j);
    Interval box = {iterate.lower_bounds[j], iterate.upper_bounds[j]};
    if (projection.vector == PROJECT_NEGATIVE_GRADIENT) {
        box.lower = iterate.x[j] > box.lower ? -HUGE_VAL : 0;
        box.upper = iterate.x[j] < box.upper ? HUGE_VAL : 0;
    }
    return box;
}

DEVICE_INLINE double get_shifted_value(Iterate iterate, Projection projection, size_t j)
{
    double value = projection.vector == PROJECT_ORIGIN ? 0
                   : projection.vector == PROJECT_STEP ? projection.length * iterate.direction[j]
                                                       : -iterate.gradient[j];
    return iterate.constraint ? value - projection.shift * iterate.constraint[j] : value;
}

DEVICE_INLINE double get_projected_value(Iterate iterate, Projection projection, size_t j)
{
    return clamp_to_interval(get_shifted_value(iterate, projection, j),
                             get_projection_box(iterate, projection, j));
}

/* The shift of the result is 0 without a sum constraint, which leaves the projection onto the box. */
Projection find_projection(Iterate iterate, ProjectedVector vector, double length, double target);

#endif
