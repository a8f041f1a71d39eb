/* The log loss of one row, as a function of its margin: the linear predictor, negated if y is 0. */
#ifndef GPUGRAPH_LOG_LOSS_H
#define GPUGRAPH_LOG_LOSS_H

#include "backend/device.h"

DEVICE_INLINE double compute_log_loss(double margin)
{
    return log1p(exp(-fabs(margin))) + (margin < 0 ? -margin : 0);
}

/* The predicted probability of the other class, which is the negative derivative of the loss. */
DEVICE_INLINE double compute_error_probability(double margin)
{
    return 1 / (1 + exp(margin));
}

/* The margin of a distant row can change by much without any effect on its loss. */
DEVICE_INLINE double compute_relative_change(double margin, double previous_margin)
{
    return (margin - previous_margin) / (1 + fabs(margin));
}

/* Raises an error unless each `y[i * stride]` is 0 or 1, for i below `row_count`. */
void require_binary_response(const double *y, size_t stride, size_t row_count);

#endif
