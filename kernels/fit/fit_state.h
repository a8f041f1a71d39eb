/* The state that a fit stores in the job's workspace. */
#ifndef GPUGRAPH_FIT_STATE_H
#define GPUGRAPH_FIT_STATE_H

#include "backend/algebra.h"
#include "backend/csr_matrix.h"
#include "common/algorithms/fit_options.h"
#include "dataset/job.h"
#include "fit/fits.h"
#include "fit/row_statistics.h"
#include "primitives/csr.h"
#include "runtime/owner.h"

typedef enum SparseStage : uint8_t {
    STAGE_INITIAL,
    STAGE_DENSE,
    STAGE_BAND,
    STAGE_FINISHED
} SparseStage;

/* A sparse fit's state. Its matrix and y have the origin subtracted, and are then weighted. */
typedef struct SparseFit {
    double *y;
    double *root_weights; /* NULL for all ones */
    double *origin;       /* as in a QrFactor */
    double total_weight;
    uint64_t skipped_row_count;
    SparseStage stage;
    double band_cost; /* 0 until it is estimated */
    bool has_attempted_band;
    double *coefficients; /* of the best solution so far: the intercept, then the terms */
    FitDiagnostics diagnostics;
} SparseFit;

typedef struct FitState {
    QrFactor factor;
    RowStatistics *statistics; /* of the rows in the factor */
    size_t added_row_count;    /* of the rows that remained when the input ended */
    Csr forward, backward;     /* a sparse matrix and its transpose */
    SparseFit sparse;
} FitState;

static inline FitState *get_fit_state(const Job *job)
{
    return GET_WORKSPACE_STATE(job, FitState);
}

static inline const FitOptions *get_fit_options(const Job *job)
{
    return (const FitOptions *)job->options;
}

/* Registers the state's pointers with the workspace's owner. Call it before assigning any of them. */
static inline void own_fit_state(Job *job)
{
    Owner *owner = &job->workspace.owner;
    FitState *state = get_fit_state(job);
    OWN(owner, state->factor.r_factors);
    OWN(owner, state->factor.origin);
    OWN(owner, state->statistics);
    own_csr(owner, &state->forward);
    own_csr(owner, &state->backward);
    OWN(owner, state->sparse.y);
    OWN(owner, state->sparse.root_weights);
    OWN(owner, state->sparse.origin);
    OWN(owner, state->sparse.coefficients);
}

#endif
