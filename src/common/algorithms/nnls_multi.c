#include "common/algorithms/fit_options.h"
#include "common/descriptor.h"
#include "common/fit_descriptor.h"
#include "common/schema.h"
#include "common/size_limits.h"

/* Assumes a basis of about 20 vectors. */
static double estimate_cpu_ns(InputSize size)
{
    return size.row_count * (2000 + 10.0 * size.width);
}

const Algorithm nnls_multi_algorithm = {
    .name = "gpu_nnls_multi",
    .comment = "non-negative least squares of many targets on one basis",
    .since = SQL_0_2_0,
    .family = FAMILY_VECTORS,
    .tables =
        {{TABLE_MATRIX, "basis", {{ROLE_COLUMN_ID, SPACE_COLUMNS, true}, {ROLE_TERMS, SPACE_NONE, true}}},
         {TABLE_RESPONSES, "targets", {{ROLE_ROW_ID, SPACE_ROWS, true}, {ROLE_TERMS, SPACE_NONE, true}}}},
    .main_table_index = 1,
    .options = {L2_OPTION, BOOL_OPTION(FitOptions, sum_to_one, false)},
    .results = {KEY_RESULT("id", SPACE_ROWS), VALUE_RESULT("coefficients", RESULT_FLOAT64_ARRAY),
                VALUE_RESULT("residual_norm", RESULT_FLOAT64), VALUE_RESULT("converged", RESULT_BOOL)},
    FIXED_OPTIONS(FitOptions, .max_iterations = UNLIMITED, .positive = true),
    .estimate_cpu_ns = estimate_cpu_ns,
};
