/* The active-set solver, for R factors. */
#ifndef GPUGRAPH_ACTIVE_SET_H
#define GPUGRAPH_ACTIVE_SET_H

#include "common/algorithms/fit_options.h"
#include "fit/fits.h"
#include "fit/solvers/fit_problem.h"

/*
 * Solves one fit for each group and l1 value. With `l1_values` or `initial_coefficients`, it does not compute
 * `residual_norm` and `optimality`, which would overwrite the face.
 */
Fits solve_active_set(FitProblem problem);

/* The same, for the problem that create_fit_problem() returns. */
Fits solve_r_factors(Groups r_factors, const double *bounds, FitOptions options);

#endif
