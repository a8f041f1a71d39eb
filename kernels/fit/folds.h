/* The folds of cross-validation. */
#ifndef GPUGRAPH_FOLDS_H
#define GPUGRAPH_FOLDS_H

#include <stddef.h>
#include <stdint.h>

/* Returns a new array with the fold of each row (weight, x..., y), or NULL if `fold_count` is 1. */
uint8_t *assign_folds(const double *rows, size_t row_count, uint32_t width, uint32_t fold_count);

#endif
