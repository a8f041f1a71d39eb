/* A lasso path and its held-out errors, from the rows of each fold. The arguments are in host memory. */
#ifndef GPUGRAPH_CROSS_VALIDATION_H
#define GPUGRAPH_CROSS_VALIDATION_H

#include "common/algorithms/lasso_path_options.h"
#include "fit/fits.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct LassoPath {
    Fits fits; /* on all rows; a fit is converged only if those of its folds are too */
    const double *l1_values;
    double *cv_errors, *cv_std_errors; /* NULL unless at least 2 folds have rows */
    uint32_t best_index;
    uint32_t empty_fold_count;
} LassoPath;

/*
 * `folds` has one origin and one RowStatistics. Its groups are square R factors, or with `is_wide` weighted
 * rows. `l1_values` is descending; if `l1_count` is 0, the default values are used. `iteration_count` is as
 * for solve_wide_fits().
 */
LassoPath compute_lasso_path(Groups folds, bool is_wide, const double *l1_values, uint32_t l1_count,
                             LassoPathOptions options, uint64_t *iteration_count);

#ifdef __cplusplus
}
#endif

#endif
