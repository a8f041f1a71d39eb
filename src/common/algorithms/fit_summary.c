#include "common/algorithms/fit_options.h"
#include "common/descriptor.h"
#include "common/fit_descriptor.h"
#include "common/libraries.h"

const Algorithm fit_summary_algorithm = {
    .name = "gpu_fit_summary",
    .comment = "a few weighted rows on which any dense fit gives the same answer as on the whole input",
    .since = SQL_0_1_0,
    .family = FAMILY_DENSE,
    .tables = {OBSERVATION_TABLE()},
    .options = {Y_OPTION, X_OPTION, WEIGHTS_OPTION},
    .results = {VALUE_RESULT("weight", RESULT_FLOAT64), VALUE_RESULT("y", RESULT_FLOAT64),
                VALUE_RESULT("x", RESULT_FLOAT64_ARRAY)},
    FIXED_OPTIONS(FitOptions, .intercept = true),
    .libraries = LIBRARY_QR,
    .estimate_cpu_ns = estimate_dense_cpu_ns,
};
