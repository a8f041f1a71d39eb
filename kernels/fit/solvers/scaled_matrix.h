/* A view of a sparse fit's matrix with unit-norm columns, centered if there is an intercept. */
#ifndef GPUGRAPH_SCALED_MATRIX_H
#define GPUGRAPH_SCALED_MATRIX_H

#include "backend/csr_matrix.h"
#include "backend/device.h"
#include "dataset/job.h"
#include "fit/fit_state.h"
#include "primitives/csr.h"
#include "runtime/memory.h"

/* The entries of a run share one binary search for their row. */
static constexpr size_t ENTRIES_PER_RUN = BACKEND_MEMORY_SPACE == MEMORY_GPU ? 4 : 256;

static inline size_t count_entry_runs(Csr matrix)
{
    return (matrix.entry_count + ENTRIES_PER_RUN - 1) / ENTRIES_PER_RUN;
}

DEVICE_INLINE bool seek_row(Csr matrix, size_t entry, size_t *row)
{
    while (matrix.offsets[*row + 1] <= entry)
        ++*row;
    return true;
}

#define FOR_EACH_ENTRY_OF_RUN(matrix, run, row, entry)                                                       \
    for (size_t entry = (run) * ENTRIES_PER_RUN,                                                             \
                row = find_segment((matrix).offsets, (matrix).row_count, entry);                             \
         entry < MIN(((run) + 1) * ENTRIES_PER_RUN, (matrix).entry_count) && seek_row(matrix, entry, &row);  \
         entry++)

DEVICE_INLINE double get_root_weight(const double *root_weights, size_t row)
{
    return root_weights ? root_weights[row] : 1;
}

/* `scales` and `response_sizes` end with a 0, for an intercept. */
typedef struct ScaledMatrix {
    Csr *forward, *backward;
    const SparseFit *fit;
    bool is_centered;
    double *means;
    double *scales;         /* multiply each column; 0 for one whose norm is 0 */
    double *response_sizes; /* for each scaled column, the sum of |entry| * |y| */
    double *scratch;
} ScaledMatrix;

/* `ridge` counts as one more entry of each column. */
ScaledMatrix scale_matrix(Job *job, double ridge);

/* row_vector = matrix * column_vector; each vector has an element for each row or column. */
void multiply_scaled_matrix(ScaledMatrix *matrix, const double *column_vector, double *row_vector);

/* column_vector = transpose(matrix) * row_vector; `row_vector` must be centered if the matrix is. */
void multiply_scaled_transpose(ScaledMatrix *matrix, const double *row_vector, double *column_vector);

/* Estimates the smallest curvature that rows of large scale mask in the free columns. */
double estimate_hidden_curvature(ScaledMatrix *matrix, const uint8_t *is_free, double ridge);

/* Subtracts the weighted mean from weighted values, and returns it. */
double center_values(const SparseFit *fit, double *values, size_t count);

#endif
