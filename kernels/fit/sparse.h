/* The solvers of a sparse fit. */
#ifndef GPUGRAPH_SPARSE_H
#define GPUGRAPH_SPARSE_H

#include "dataset/job.h"
#include "fit/fits.h"

/* Ends the build phase. Requires the FitState that sparse_input.h fills in. */
Fits solve_sparse_fit(Job *job, uint32_t term_count);

#endif
