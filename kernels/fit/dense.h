/* The job's R factor, which an ungrouped dense fit updates as it receives rows. */
#ifndef GPUGRAPH_DENSE_H
#define GPUGRAPH_DENSE_H

#include "dataset/job.h"
#include "fit/fits.h"

/* The streaming reduction of an ungrouped fit. The second form keeps an R factor for each fold. */
void reduce_observations(Job *job);
void reduce_fold_observations(Job *job, uint32_t fold_count);

/* Adds the remaining rows, merges the factor's parts and ends the build phase. */
void finish_qr(Job *job);

/* Solves the factored problem; on the GPU, requests a CPU fallback. `bounds` is as for solve_r_factors(). */
Fits solve_job_r_factor(Job *job, const double *bounds);

/* Whether the complete input of an ungrouped fit has so few rows that they replace the R factor. */
bool has_wide_input(const Job *job);

/*
 * Both end the build phase, and return a group for each fold, with one origin and one RowStatistics. On the
 * GPU, they request a CPU fallback instead of returning.
 */
Groups take_r_factors(Job *job, uint32_t fold_count);
Groups take_weighted_rows(Job *job, uint32_t fold_count);

#endif
