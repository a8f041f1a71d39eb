/* The solver for dense fits with fewer rows than terms. It is serial, and its arguments are in host memory.
 */
#ifndef GPUGRAPH_WORKING_SET_H
#define GPUGRAPH_WORKING_SET_H

#include "fit/fits.h"
#include "fit/solvers/fit_problem.h"

#ifdef __cplusplus
extern "C" {
#endif

/*
 * As solve_active_set(), with memory in proportion to the rows. A group's rows need not be triangular, but
 * only the first may have a constant. `iteration_count` is raised as a progress report.
 */
Fits solve_wide_fits(FitProblem problem, uint64_t *iteration_count);

#ifdef __cplusplus
}
#endif

#endif
