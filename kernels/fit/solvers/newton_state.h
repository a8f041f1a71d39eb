/* The decisions of Newton's method for each group. They are cheap, and all their data is in host memory. */
#ifndef GPUGRAPH_NEWTON_STATE_H
#define GPUGRAPH_NEWTON_STATE_H

#include "common/algorithms/fit_options.h"
#include "fit/fits.h"
#include "fit/row_statistics.h"

#ifdef __cplusplus
extern "C" {
#endif

/* One group's rows at its point. The maxima are the bits of doubles. */
typedef struct RowSums {
    double loss;
    double class_weights[2];
    uint64_t max_growth, max_decline; /* by compute_relative_change(), since the previous point */
    uint64_t max_error;               /* the largest predicted probability of the other class */
} RowSums;

static inline double get_total_weight(const RowSums *sums)
{
    return sums->class_weights[0] + sums->class_weights[1];
}

typedef struct NewtonGroup NewtonGroup;

typedef struct NewtonState {
    FitOptions options;
    uint32_t group_count, active_count;
    size_t variable_count; /* the intercept, then the terms */
    bool is_sample;        /* which gives only a starting point */
    bool has_wide_models;

    /* Each has an element or a row for each group. */
    double *points;
    uint8_t *is_active;
    RowSums *sums;
    uint32_t *model_indexes; /* NO_NODE for a group that needs no model */
    FitDiagnostics *diagnostics;
    const RowStatistics *statistics;
    NewtonGroup *groups;
    double *accepted_points, *column_norms;
} NewtonState;

NewtonState create_newton_state(const FitOptions *options, uint32_t group_count, size_t variable_count,
                                const RowStatistics *statistics);

/* Keeps `points` and `diagnostics`. */
void release_newton_state(NewtonState *state);

/* Activates every group. Its point is kept if it has converged on a sample, and otherwise is 0. */
void restart_newton_state(NewtonState *state, bool is_sample);

/* Given `sums`, accepts or shortens each step. Returns the count of groups that need a model. */
uint32_t review_steps(NewtonState *state);

/* For an ungrouped fit: whether steps are shrinking so fast that the previous Hessian will do. */
bool can_reuse_hessian(const NewtonState *state);

/*
 * Finishes each group that has a model, or moves its point. A model is the R factor of the least-squares
 * problem whose solution is the unpenalized Newton step. Releases `models`.
 */
void take_newton_steps(NewtonState *state, Groups models);

#ifdef __cplusplus
}
#endif

#endif
