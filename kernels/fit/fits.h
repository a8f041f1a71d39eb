/*
 * Problems and solutions that the solvers share. An R factor has the columns 1, x..., y, with or without an
 * intercept.
 */
#ifndef GPUGRAPH_FITS_H
#define GPUGRAPH_FITS_H

#include "backend/device.h"
#include "fit/row_statistics.h"

typedef struct FitDiagnostics {
    double residual_norm;
    double optimality;
    double relative_error; /* of the coefficients, estimated; only the dense solver sets it */
    uint32_t iteration_count;
    uint32_t aliased_count;
    uint32_t first_aliased_term; /* a term index, or NO_NODE for the intercept */
    bool converged;
    bool ill_conditioned; /* not converged, and more iterations would not help */
} FitDiagnostics;

/* Row-major rows, with those of group g from starts[g] to starts[g + 1]. */
typedef struct Groups {
    uint32_t group_count;
    uint32_t width;
    uint64_t *starts;
    double *rows;
    double *origins;           /* a row for each group, or NULL */
    RowStatistics *statistics; /* of each group */
} Groups;

typedef struct Fits {
    uint32_t fit_count;
    uint32_t term_count;
    double *coefficients; /* for each fit, the intercept and then the terms */
    FitDiagnostics *diagnostics;
    const RowStatistics *statistics; /* of each group, in a grouped fit */
} Fits;

DEVICE_INLINE uint64_t get_group_row_count(size_t group, Groups groups)
{
    return groups.starts[group + 1] - groups.starts[group];
}

/* The intercept of a fit whose rows had `origin` subtracted, in the original coordinates. */
DEVICE_INLINE double restore_intercept(const double *coefficients, const double *origin, size_t term_count)
{
    double intercept = origin[term_count + 1];
    for (size_t j = 1; j <= term_count; j++)
        intercept = fma(-origin[j], coefficients[j], intercept);
    return intercept + coefficients[0];
}

#endif
