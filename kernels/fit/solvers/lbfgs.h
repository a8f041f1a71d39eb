/* The iterative solver, for sparse matrices. */
#ifndef GPUGRAPH_LBFGS_H
#define GPUGRAPH_LBFGS_H

#include "dataset/job.h"

/* Sets the coefficients and diagnostics of the job's SparseFit. Returns whether max_iterations ended it. */
bool solve_iteratively(Job *job);

#endif
