#include "common/algorithms/fit_options.h"
#include "common/descriptor.h"
#include "common/fit_descriptor.h"
#include "common/libraries.h"
#include "common/size_limits.h"

const Algorithm nnls_algorithm = {
    .name = "gpu_nnls",
    .comment = "least squares with non-negative or bounded coefficients",
    .since = SQL_0_1_0,
    .family = FAMILY_DENSE,
    .tables = {OBSERVATION_TABLE(GROUP_COLUMN), CATEGORY_TABLE, BOUND_TABLE},
    .options = {Y_OPTION, X_OPTION, BOOL_OPTION(FitOptions, intercept, false), WEIGHTS_OPTION,
                GROUP_BY_OPTION, L2_OPTION, NULLABLE_OPTION("lower", OPTION_FLOAT64_ARRAY),
                NULLABLE_OPTION("upper", OPTION_FLOAT64_ARRAY), BOOL_OPTION(FitOptions, sum_to_one, false)},
    .results = {DENSE_RESULTS},
    FIXED_OPTIONS(FitOptions, .max_iterations = UNLIMITED, .positive = true),
    .libraries = LIBRARY_QR,
    .estimate_cpu_ns = estimate_dense_cpu_ns,
};
