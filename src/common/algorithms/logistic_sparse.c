#include "common/algorithms/fit_options.h"
#include "common/algorithms/logistic_options.h"
#include "common/descriptor.h"
#include "common/fit_descriptor.h"
#include "common/libraries.h"

const Algorithm logistic_sparse_algorithm = {
    .name = "gpu_logistic_sparse",
    .comment = "logistic regression on a sparse matrix of (row_id, col_id, value)",
    .since = SQL_0_2_0,
    .family = FAMILY_SPARSE,
    .tables = {SPARSE_TABLES},
    .options = {LOGISTIC_OPTIONS, STOPPING_OPTIONS},
    .results = {NULLABLE_KEY_RESULT("col_id", SPACE_COLUMNS), LOGISTIC_RESULTS},
    FIXED_OPTIONS(FitOptions, NO_SCALAR_BOUNDS, .is_logistic = true),
    .libraries = LIBRARY_SPARSE,
    .estimate_cpu_ns = estimate_sparse_cpu_ns,
};
