#include "common/fit_descriptor.h"
#include "common/model_descriptor.h"

const Algorithm fit_statistics_algorithm = {
    .name = "gpu_fit_statistics",
    .comment = "standard errors, aliased terms and R squared of a fitted least-squares model",
    .since = SQL_0_2_0,
    .family = FAMILY_MODEL,
    .tables = {OBSERVATION_TABLE(), MODEL_TABLE},
    .options = {Y_OPTION, WEIGHTS_OPTION},
    .results = {VALUE_RESULT("ordinal", RESULT_INT32),
                VALUE_RESULT("term", RESULT_TERM),
                VALUE_RESULT("coefficient", RESULT_FLOAT64),
                {"std_error", RESULT_FLOAT64, SPACE_NONE, true},
                VALUE_RESULT("aliased", RESULT_BOOL),
                VALUE_RESULT("row_count", RESULT_INT64),
                {"r_squared", RESULT_FLOAT64, SPACE_NONE, true}},
    .libraries = LIBRARY_QR,
    .estimate_cpu_ns = estimate_dense_cpu_ns,
};
