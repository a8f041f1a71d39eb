/*
 * The loss of a sparse fit, as a function of the iterative solver's variables. Near the start, both losses
 * have the curvature of least squares with unit-norm columns, and a residual of unit norm.
 */
#ifndef GPUGRAPH_SPARSE_LOSS_H
#define GPUGRAPH_SPARSE_LOSS_H

#include "dataset/job.h"
#include "fit/solvers/scaled_matrix.h"

typedef struct SparseLoss {
    ScaledMatrix matrix;
    size_t row_count;
    bool is_logistic;
    bool has_intercept_variable; /* which follows the columns; least squares eliminates its intercept */
    double y_norm;               /* a coefficient is its variable times this and its column's scale */
    double penalty_weight;       /* multiplies l1 and l2 */
    double ridge;                /* as for scale_matrix() */
    double initial_intercept;    /* the optimal one while every term is 0 */
    double *y;                   /* least squares: centered, and divided by y_norm */
    double *residual;            /* the derivative of the loss in each row's fitted value */
    double *step_image;          /* the change in the fitted values for the latest step */
    double *margins, *error_probabilities; /* logistic */
} SparseLoss;

/* Requires the matrix, its transpose and `sparse` in the job's FitState. */
SparseLoss create_sparse_loss(Job *job);
void release_sparse_loss(SparseLoss *loss);

/* Increases y_norm by `factor`, for least squares. Call evaluate_loss() afterward. */
void rescale_response(SparseLoss *loss, double factor);

/* Evaluates the rows at `x`, which discards the rounding error of advance_loss(). */
void evaluate_loss(SparseLoss *loss, const double *x);
void compute_loss_gradient(SparseLoss *loss, double *gradient);

/* Sets `step_image`, and returns the second derivative along `step`. */
double compute_loss_curvature(SparseLoss *loss, const double *step);

/* An upper bound on how far the log loss exceeds its tangent, at `factor` times the latest step. */
double bound_tangent_excess(const SparseLoss *loss, double factor);

/* Moves the rows by `factor` times the latest step. */
void advance_loss(SparseLoss *loss, double factor);

/* The residual norm or the mean log loss, in the caller's units. */
double compute_reported_loss(const SparseLoss *loss);

#endif
