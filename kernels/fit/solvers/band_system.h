/* The band solver's internal interface. Variables and rows are indexed in elimination order. */
#ifndef GPUGRAPH_BAND_SYSTEM_H
#define GPUGRAPH_BAND_SYSTEM_H

#include "backend/csr_matrix.h"
#include "dataset/job.h"
#include "fit/solvers/band.h"

#include <math.h>

/* A value with the variance of its rounding error, in units of the squared unit roundoff. */
typedef struct TrackedValue {
    double value, variance;
} TrackedValue;

typedef struct BandFactor {
    double *diagonal; /* 0 for a variable that is fixed or linearly dependent */
    TrackedValue *band, *tails, *work_row;
    uint64_t *band_starts;
    size_t tail_width;
    double *dense_rows; /* column-major */
    double *dense_sums;
    uint64_t random_state;
} BandFactor;

/* Minimizes |y - matrix x|^2 / 2 + sum(|ridge x|^2 / 2 + penalty |x|). Columns and y have entries below 2. */
typedef struct BandSystem {
    BandOrder order;
    Csr matrix;
    size_t term_count; /* the variables other than the intercept */
    double *y, *ridges, *penalties;
    double *lower_bounds, *upper_bounds; /* under the l1 penalty, a finite one is 0 */

    /* The sum constraint is also the last row of the matrix, which makes R regular if the optimum is unique.
     */
    const double *constraint; /* that row's entry for each term, or nullptr */
    double *constraint_image; /* scratch */
    double multiplier;        /* after the latest step */

    double *x;
    int8_t *signs;      /* the sign of a free variable; 0 for one that is fixed at a breakpoint */
    double *residuals;  /* y - matrix x */
    double *magnitudes; /* the size against which a change in each variable is measured */

    /* Each step also minimizes |diagonal step - diagonal_targets|^2 / 2 + linear_terms . step */
    double *diagonal, *diagonal_targets, *linear_terms;
    double *step;
    BandFactor factor;
    uint32_t factorization_count;
} BandSystem;

static inline double clamp_to_bounds(const BandSystem *system, size_t variable, double value)
{
    return fmin(fmax(value, system->lower_bounds[variable]), system->upper_bounds[variable]);
}

void allocate_band_factor(BandSystem *system);

/* Sets `step` to the Newton step of the free variables. A linearly dependent variable does not move. */
void compute_band_step(BandSystem *system);

/* Variable j is its coefficient times 2^exponents[j], and y is divided by 2^y_exponent. Both are outputs. */
BandSystem build_band_system(const Job *job, BandOrder order, int *exponents, int *y_exponent);

/* Recomputes `residuals` and `magnitudes` from `x`. */
void update_band_residuals(BandSystem *system);

/* Replaces `x` and `signs` with an estimate of the solution. */
void run_interior_point(BandSystem *system);

#endif
