/* Standard errors, aliased terms and R squared, from the R factor of the rows. */
#ifndef GPUGRAPH_MODEL_STATISTICS_H
#define GPUGRAPH_MODEL_STATISTICS_H

#include "backend/algebra.h"
#include "dataset/result.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct FittedModel {
    bool has_intercept;
    const double *coefficients; /* of any intercept, then of the factor's first terms */
    size_t coefficient_count;
} FittedModel;

/* Adds the result of gpu_fit_statistics. Everything is in host memory, and `factor` has one part. */
void add_statistics_columns(Result *result, QrFactor factor, size_t row_count, FittedModel model);

#ifdef __cplusplus
}
#endif

#endif
