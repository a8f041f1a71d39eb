/* Compressed sparse rows: a graph's adjacency, or a matrix. */
#ifndef GPUGRAPH_CSR_MATRIX_H
#define GPUGRAPH_CSR_MATRIX_H

#include <stddef.h>
#include <stdint.h>

typedef struct Csr {
    uint32_t row_count;
    uint32_t column_count;
    size_t entry_count;
    uint64_t *offsets;      /* row_count + 1 */
    uint32_t *targets;      /* the column of each entry */
    double *values;         /* may be nullptr */
    uint32_t *edge_ids;     /* may be nullptr */
    int32_t *offsets_int32; /* a copy that multiply_sparse_vector() makes on the GPU */
} Csr;

#endif
