/* Converts between a sparse fit's coefficients and the iterative solver's variables. */
#ifndef GPUGRAPH_VARIABLES_H
#define GPUGRAPH_VARIABLES_H

#include "common/algorithms/fit_options.h"
#include "fit/solvers/iterate.h"
#include "fit/solvers/sparse_loss.h"

/* Starts at the feasible point that is nearest to zero. May rescale `loss`. */
Iterate create_iterate(SparseLoss *loss, const FitOptions *options);
void release_iterate(Iterate iterate);

/* Returns a new array of the intercept and then the terms. */
double *compute_coefficients(Iterate iterate, const SparseLoss *loss, const FitOptions *options);

#endif
