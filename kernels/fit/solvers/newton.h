/* The solver for logistic fits of dense rows. */
#ifndef GPUGRAPH_NEWTON_H
#define GPUGRAPH_NEWTON_H

#include "dataset/dataset.h"
#include "dataset/job.h"
#include "fit/fits.h"

/*
 * Solves one fit for each group of `observations`, whose rows are (weight, x..., y) with y 0 or 1. Uses only
 * the options and the iteration count of `job`.
 */
Fits solve_by_newton(Job *job, const Table *observations);

#endif
