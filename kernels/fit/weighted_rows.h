/* The rows of a wide fit, which take the role of an R factor. The arguments are in host memory. */
#ifndef GPUGRAPH_WEIGHTED_ROWS_H
#define GPUGRAPH_WEIGHTED_ROWS_H

#include "dataset/dataset.h"
#include "fit/fits.h"

#ifdef __cplusplus
extern "C" {
#endif

/*
 * Returns the observations as rows (1, x..., y) times the root of their weight, with a group for each fold.
 * The folds share one origin, which is zero without `intercept`, and one RowStatistics.
 */
Groups create_weighted_rows(const Table *table, uint32_t fold_count, bool intercept);

/* Rotates the rows so that only the first has a constant. The others are then centered. */
void eliminate_constant(double *rows, size_t row_count, uint32_t width);

#ifdef __cplusplus
}
#endif

#endif
