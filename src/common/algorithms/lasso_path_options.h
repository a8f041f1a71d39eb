/* The options of gpu_lasso_path. */
#ifndef GPUGRAPH_LASSO_PATH_OPTIONS_H
#define GPUGRAPH_LASSO_PATH_OPTIONS_H

#include "common/algorithms/fit_options.h"

#include <stdint.h>

#define MAX_FOLDS 100
#define MAX_L1_VALUES 10000
#define DEFAULT_L1_COUNT 100

typedef struct LassoPathOptions {
    FitOptions fit; /* first, so that the code of every fit can read it */
    int32_t folds;
    uint8_t standardize;
} LassoPathOptions;

#endif
