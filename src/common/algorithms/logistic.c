#include "common/algorithms/fit_options.h"
#include "common/algorithms/logistic_options.h"
#include "common/descriptor.h"
#include "common/fit_descriptor.h"
#include "common/size_limits.h"

/* Each Newton step of a group costs a least-squares fit. All steps without groups cost about two. */
static double estimate_cpu_ns(InputSize size)
{
    return (size.is_grouped ? 8 : 2) * (estimate_dense_cpu_ns(size) + 50 * size.row_count);
}

const Algorithm logistic_algorithm = {
    .name = "gpu_logistic",
    .comment = "logistic regression, with optional L1 and L2 penalties",
    .since = SQL_0_2_0,
    .family = FAMILY_DENSE,
    .tables = {OBSERVATION_TABLE(GROUP_COLUMN), CATEGORY_TABLE},
    .options = {Y_OPTION, X_OPTION, LOGISTIC_OPTIONS, WEIGHTS_OPTION, GROUP_BY_OPTION},
    .results = {VALUE_RESULT("term", RESULT_TERM),
                LOGISTIC_RESULTS,
                {"grp", RESULT_KEY_TEXT, SPACE_GROUPS, true}},
    FIXED_OPTIONS(FitOptions, NO_SCALAR_BOUNDS, .tolerance = 1e-10, .max_iterations = UNLIMITED,
                  .is_logistic = true),
    .estimate_cpu_ns = estimate_cpu_ns,
};
