/* Estimates the cost of the direct solvers of a sparse fit. */
#ifndef GPUGRAPH_DIRECT_COST_H
#define GPUGRAPH_DIRECT_COST_H

#include "backend/csr_matrix.h"
#include "dataset/job.h"

/* Costs, in floating-point operations of the dense solver. */
static constexpr double ITERATION_FLOPS = 100.0; /* for each entry and column */
static constexpr double BAND_FLOPS = 600.0; /* for each unit of BandOrder's cost, over all factorizations */

static constexpr double MAX_BAND_ENTRIES = 5e7;
static constexpr double NARROW_BAND_COST = 500.0; /* for each entry and column */
static constexpr uint64_t MIN_DIRECT_ITERATIONS = 200;

/* Each returns HUGE_VAL if the solver does not apply. */
double estimate_dense_flops(Csr matrix);
double estimate_newton_flops(Csr matrix);
double estimate_band_cost(Job *job);

/* The count of entries and columns, to which the cost of an iteration is proportional. */
double get_problem_size(Csr matrix);

/* The iteration count that costs as much as a direct solver; UINT64_MAX if none applies. */
uint64_t estimate_direct_iterations(Job *job);

#endif
