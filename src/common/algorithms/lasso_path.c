#include "common/algorithms/fit_options.h"
#include "common/algorithms/lasso_path_options.h"
#include "common/descriptor.h"
#include "common/fit_descriptor.h"
#include "common/libraries.h"
#include "common/schema.h"
#include "common/size_limits.h"

static_assert(offsetof(LassoPathOptions, fit) == 0, "the options of FitOptions use its offsets");

const Algorithm lasso_path_algorithm = {
    .name = "gpu_lasso_path",
    .comment = "lasso or elastic net fits for a sequence of L1 penalties, with cross-validation",
    .since = SQL_0_2_0,
    .family = FAMILY_DENSE,
    .tables = {OBSERVATION_TABLE(), CATEGORY_TABLE, VALUE_TABLE(TABLE_L1_VALUES, true)},
    .options = {Y_OPTION, X_OPTION, NULLABLE_OPTION("l1", OPTION_FLOAT64_ARRAY), L2_OPTION,
                BOOL_OPTION(FitOptions, intercept, true), BOOL_OPTION(FitOptions, positive, false),
                WEIGHTS_OPTION, BOOL_OPTION(LassoPathOptions, standardize, true),
                FIELD_OPTION(LassoPathOptions, folds, OPTION_INT32, "5", 0, MAX_FOLDS)},
    .results = {VALUE_RESULT("l1", RESULT_FLOAT64),
                VALUE_RESULT("ordinal", RESULT_INT32),
                VALUE_RESULT("term", RESULT_TERM),
                VALUE_RESULT("coefficient", RESULT_FLOAT64),
                {"cv_error", RESULT_FLOAT64, SPACE_NONE, true},
                {"cv_std_error", RESULT_FLOAT64, SPACE_NONE, true},
                {"best", RESULT_BOOL, SPACE_NONE, true}},
    FIXED_OPTIONS(LassoPathOptions, .fit.max_iterations = UNLIMITED),
    .libraries = LIBRARY_QR,
    .estimate_cpu_ns = estimate_dense_cpu_ns,
};
