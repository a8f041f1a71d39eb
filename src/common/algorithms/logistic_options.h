/* What the descriptors of the logistic fits share. */
#ifndef GPUGRAPH_LOGISTIC_OPTIONS_H
#define GPUGRAPH_LOGISTIC_OPTIONS_H

#include "common/algorithms/fit_options.h"
#include "common/descriptor.h"
#include "common/fit_descriptor.h"

#define LOGISTIC_OPTIONS                                                                                     \
    FLOAT_OPTION(FitOptions, l1, 0, 0, DBL_MAX), L2_OPTION, BOOL_OPTION(FitOptions, intercept, true),        \
        BOOL_OPTION(FitOptions, positive, false)

#define LOGISTIC_RESULTS                                                                                     \
    VALUE_RESULT("coefficient", RESULT_FLOAT64), VALUE_RESULT("log_loss", RESULT_FLOAT64),                   \
        VALUE_RESULT("optimality", RESULT_FLOAT64), VALUE_RESULT("converged", RESULT_BOOL)

#endif
