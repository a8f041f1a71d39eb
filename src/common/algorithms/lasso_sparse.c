#include "common/algorithms/fit_options.h"
#include "common/descriptor.h"
#include "common/fit_descriptor.h"
#include "common/libraries.h"

const Algorithm lasso_sparse_algorithm = {
    .name = "gpu_lasso_sparse",
    .comment = "lasso or elastic net on a sparse matrix of (row_id, col_id, value)",
    .since = SQL_0_1_0,
    .family = FAMILY_SPARSE,
    .tables = {SPARSE_TABLES},
    .options = {L1_OPTION, L2_OPTION, BOOL_OPTION(FitOptions, intercept, true),
                BOOL_OPTION(FitOptions, positive, false), STOPPING_OPTIONS},
    .results = {SPARSE_RESULTS},
    FIXED_OPTIONS(FitOptions, NO_SCALAR_BOUNDS),
    .libraries = LIBRARY_SPARSE,
    .estimate_cpu_ns = estimate_sparse_cpu_ns,
};
