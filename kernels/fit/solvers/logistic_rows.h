/* The passes over the rows of a dense logistic fit. Their inputs and outputs are in host memory. */
#ifndef GPUGRAPH_LOGISTIC_ROWS_H
#define GPUGRAPH_LOGISTIC_ROWS_H

#include "fit/fits.h"
#include "fit/solvers/newton_state.h"

/* All in device memory. */
typedef struct LogisticTable {
    const double *values; /* rows of (weight, x..., y) */
    size_t row_count, width;
    size_t stride;             /* between rows; a multiple of `width` for a sample */
    const uint32_t *group_ids; /* nullptr for one group */
    const double *origins;     /* a row for each group, subtracted from x */

    /* For each row. evaluate_rows() sets them, and reads the previous margins. */
    double *margins;
    double *curvatures, *residuals; /* the second and the negative first derivative of its weighted loss */
} LogisticTable;

/* Sets `sums` for each active group's point. Without groups, returns a new block with the negative gradient.
 */
double *evaluate_rows(LogisticTable table, NewtonState *state);

/* The models for take_newton_steps(), by QR factorization. Sets `has_wide_models`. */
Groups factor_rows(LogisticTable table, NewtonState *state, uint32_t model_count);

#endif
