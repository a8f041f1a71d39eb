/* Finds linear dependence among the columns of a sparse fit, which a small gradient does not reveal. */
#ifndef GPUGRAPH_COLLINEARITY_H
#define GPUGRAPH_COLLINEARITY_H

#include "fit/solvers/scaled_matrix.h"

#include <stdint.h>

typedef enum ColumnStatus : uint8_t {
    COLUMN_EXCLUDED, /* its coefficient is certain to be at a breakpoint */
    COLUMN_FREE,
    COLUMN_AT_LOWER_BOUND, /* or at zero under the l1 penalty */
    COLUMN_AT_UPPER_BOUND
} ColumnStatus;

/* The columns to examine, at a point that satisfies the optimality conditions. */
typedef struct ColumnSelection {
    const ColumnStatus *statuses;
    const double *x;          /* the coefficients of the scaled columns */
    double ridge;             /* as for scale_matrix() */
    const double *constraint; /* only combinations that are orthogonal to it count; may be nullptr */
} ColumnSelection;

typedef struct Collinearity {
    double curvature;        /* the smallest found along a unit vector outside the null space; at most 1 */
    uint32_t aliased_count;  /* a lower bound on the dimension of the null space; 0 with a ridge penalty */
    uint32_t aliased_column; /* a linear combination of other columns, if aliased_count > 0 */
} Collinearity;

/* The curvature that the ridge penalty alone gives every unit vector. */
double bound_ridge_curvature(const ScaledMatrix *matrix, ColumnSelection selection);

/* Examines pairs of columns, at the cost of two matrix-vector products and a sort. */
Collinearity find_collinear_pairs(ScaledMatrix *matrix, ColumnSelection selection);

/*
 * Examines combinations of any number of columns, at the cost of up to `max_iterations` iterations of two
 * products each. A unit vector whose product with the matrix has a norm below `null_tolerance` counts as a
 * null vector.
 */
Collinearity probe_null_space(ScaledMatrix *matrix, ColumnSelection selection, double null_tolerance,
                              uint64_t max_iterations);

/* A smaller independent part of a unit-norm column is rounding error, as in the dense solver. */
constexpr double DEPENDENCE_TOLERANCE = 1e-13;

#endif
