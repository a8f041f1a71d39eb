/* Decides whether the iterative solver's coefficients are accurate. */
#ifndef GPUGRAPH_CONVERGENCE_H
#define GPUGRAPH_CONVERGENCE_H

#include "fit/solvers/collinearity.h"
#include "fit/solvers/iterate.h"
#include "fit/solvers/sparse_loss.h"

constexpr double MIN_TOLERANCE = 1e-15;

typedef struct Convergence {
    double tolerance;
    double optimality_target;
    double min_curvature, max_curvature; /* along a unit vector, among those observed */
    bool has_collinearity_result;
    Collinearity collinearity;
} Convergence;

Convergence init_convergence(double tolerance, double initial_optimality);

/* Whether each variable passes the error estimate, with the curvatures that are known. */
bool is_accurate(const Convergence *convergence, const SparseLoss *loss, Iterate iterate);

/* Whether the error estimate requires a smaller gradient than its rounding error. */
bool is_accuracy_unattainable(const Convergence *convergence);

/* Searches for small curvature that no step has observed, and then returns is_accurate(). */
bool verify_accuracy(Convergence *convergence, SparseLoss *loss, Iterate iterate, uint64_t iteration_count);

#endif
