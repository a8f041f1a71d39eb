/* Non-negative least squares for many targets, from the Gram matrix of the basis that they share. */
#ifndef GPUGRAPH_SHARED_BASIS_H
#define GPUGRAPH_SHARED_BASIS_H

#include "common/algorithms/fit_options.h"
#include "dataset/dataset.h"

/* Each array has an element, or a row, for each row of the table of targets. */
typedef struct TargetFits {
    double *coefficients;
    double *residual_norms;
    uint8_t *converged;
} TargetFits;

/*
 * `vectors` has `vector_count` rows, of the width of `targets`. Sets `converged` to false, and may leave the
 * other outputs undefined, where the Gram matrix is too ill-conditioned to verify a target's solution.
 */
void solve_with_gram_matrix(const double *vectors, uint32_t vector_count, const Table *targets,
                            const FitOptions *options, TargetFits fits);

#endif
