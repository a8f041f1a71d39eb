#include "common/algorithms/fit_options.h"
#include "common/descriptor.h"
#include "common/fit_descriptor.h"
#include "common/libraries.h"
#include "common/schema.h"
#include "common/size_limits.h"

const Algorithm lasso_algorithm = {
    .name = "gpu_lasso",
    .comment = "least squares with an L1 penalty (lasso), or L1 and L2 (elastic net)",
    .since = SQL_0_1_0,
    .family = FAMILY_DENSE,
    .tables = {OBSERVATION_TABLE(GROUP_COLUMN), CATEGORY_TABLE, BOUND_TABLE,
               VALUE_TABLE(TABLE_PENALTY_FACTORS, true)},
    .options = {Y_OPTION, X_OPTION, L1_OPTION, L2_OPTION, BOOL_OPTION(FitOptions, intercept, true),
                BOOL_OPTION(FitOptions, positive, false), WEIGHTS_OPTION, GROUP_BY_OPTION,
                NULLABLE_OPTION("penalty_factor", OPTION_FLOAT64_ARRAY, .since = SQL_0_2_0),
                NULLABLE_OPTION("lower", OPTION_FLOAT64_ARRAY, .since = SQL_0_2_0),
                NULLABLE_OPTION("upper", OPTION_FLOAT64_ARRAY, .since = SQL_0_2_0)},
    .results = {DENSE_RESULTS},
    FIXED_OPTIONS(FitOptions, .max_iterations = UNLIMITED),
    .libraries = LIBRARY_QR,
    .estimate_cpu_ns = estimate_dense_cpu_ns,
};
