#include "common/algorithms/fit_options.h"
#include "common/descriptor.h"
#include "common/fit_descriptor.h"
#include "common/libraries.h"

const Algorithm nnls_sparse_algorithm = {
    .name = "gpu_nnls_sparse",
    .comment = "non-negative least squares on a sparse matrix of (row_id, col_id, value)",
    .since = SQL_0_1_0,
    .family = FAMILY_SPARSE,
    .tables = {SPARSE_TABLES},
    .options = {BOOL_OPTION(FitOptions, intercept, false), L2_OPTION, STOPPING_OPTIONS,
                FLOAT_OPTION(FitOptions, lower, 0, -HUGE_VAL, HUGE_VAL, .since = SQL_0_2_0),
                FLOAT_OPTION(FitOptions, upper, NULL, -HUGE_VAL, HUGE_VAL, NULL_MEANS(HUGE_VAL),
                             .since = SQL_0_2_0),
                BOOL_OPTION(FitOptions, sum_to_one, false, .since = SQL_0_2_0)},
    .results = {SPARSE_RESULTS},
    .libraries = LIBRARY_SPARSE,
    .estimate_cpu_ns = estimate_sparse_cpu_ns,
};
