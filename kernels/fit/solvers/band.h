/*
 * The direct solver for sparse fits whose columns can be ordered into a narrow band, apart from a few dense
 * rows and columns. It is serial, and its arguments are in host memory.
 */
#ifndef GPUGRAPH_BAND_H
#define GPUGRAPH_BAND_H

#include "backend/csr_matrix.h"
#include "dataset/job.h"
#include "fit/fits.h"

#ifdef __cplusplus
extern "C" {
#endif

/* An elimination order. The band's columns come first, then the dense columns, then any intercept. */
typedef struct BandOrder {
    uint32_t band_count;
    uint32_t variable_count;
    uint32_t dense_row_count;
    uint32_t *positions;  /* of each column */
    uint32_t *rows;       /* by their first position, with the dense rows last */
    uint32_t *row_starts; /* index in `rows` of the first row that starts at each band position or later */
    uint32_t *band_ends;  /* for each band position, the end of its row of R */
    double cost;          /* entries rotated in one factorization; HUGE_VAL if the band is too wide */
} BandOrder;

/* Reads only the offsets and targets of the matrix and its transpose. */
BandOrder find_band_order(Csr forward, Csr backward, bool intercept);
void release_band_order(BandOrder order);

/*
 * Solves the job's sparse fit. `coefficients` receives the intercept and then the terms. With `warm_start`,
 * it is also an input: a feasible point near the solution.
 */
FitDiagnostics solve_band_fit(const Job *job, BandOrder order, bool warm_start, double *coefficients);

#ifdef __cplusplus
}
#endif

#endif
