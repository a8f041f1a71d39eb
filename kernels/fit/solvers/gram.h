/* The weighted Gram matrix of dense rows. */
#ifndef GPUGRAPH_GRAM_H
#define GPUGRAPH_GRAM_H

#include <stddef.h>

/* Row i is (1, x... - origin), from `values + i * stride`. The first value there and in `origin` is unused.
 */
typedef struct GramRows {
    const double *values, *origin, *weights;
    size_t row_count, stride;
    size_t column_count; /* with the constant */
} GramRows;

/* Returns a new block of host memory with the upper triangle, in a row-major square. */
double *compute_gram_matrix(GramRows rows);

#ifdef __cplusplus
extern "C" {
#endif

/* The same by BLAS, for rows in host memory. */
double *compute_gram_matrix_on_host(GramRows rows);

#ifdef __cplusplus
}
#endif

#endif
