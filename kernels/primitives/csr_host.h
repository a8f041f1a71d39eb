/* Operations on a matrix in host memory that give each thread a private array, which a GPU cannot afford. */
#ifndef GPUGRAPH_CSR_HOST_H
#define GPUGRAPH_CSR_HOST_H

#include "backend/csr_matrix.h"
#include "primitives/csr.h"

#ifdef __cplusplus
extern "C" {
#endif

/*
 * Builds a matrix and its transpose by counting sorts, and sums duplicates. Only the transpose's rows are
 * sorted. `entries` must have values.
 */
void build_matrix_pair(Entries entries, uint32_t row_count, uint32_t column_count, Csr *forward,
                       Csr *backward);

/* Whether scatter_sparse_vector() is faster than a product with the transpose of `matrix`. */
bool should_scatter(const Csr *matrix);

/* y = transpose(matrix) * x */
void scatter_sparse_vector(const Csr *matrix, const double *x, double *y);

#ifdef __cplusplus
}
#endif

#endif
