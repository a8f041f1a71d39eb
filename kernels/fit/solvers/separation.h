/* Detects that a sparse logistic fit has no finite optimum, because a direction separates the classes. */
#ifndef GPUGRAPH_SEPARATION_H
#define GPUGRAPH_SEPARATION_H

#include "common/algorithms/fit_options.h"
#include "fit/solvers/sparse_loss.h"

typedef struct Separation {
    bool is_possible;      /* the fit is logistic, and has no penalty */
    bool is_proven;        /* by one column, or by a point that classifies every row correctly */
    double *saved_margins; /* of a point that is nearly optimal */
} Separation;

Separation init_separation(SparseLoss *loss, const FitOptions *options);

/* Examines the current point. Returns whether the classes are separable and the fit should stop. */
bool update_separation(Separation *separation, const SparseLoss *loss, double optimality,
                       uint64_t iteration_count);

/* For a fit that has not converged: whether its margins grow without bound. Releases `separation`. */
bool finish_separation(Separation *separation, const SparseLoss *loss);

#endif
