/* The tables, options and result columns that fits share. */
#ifndef GPUGRAPH_FIT_DESCRIPTOR_H
#define GPUGRAPH_FIT_DESCRIPTOR_H

#include "common/algorithms/fit_options.h"
#include "common/descriptor.h"
#include "common/schema.h"

#include <float.h>

/* The arguments are its key columns. The weight is 1 for an input without one. */
#define OBSERVATION_TABLE(...)                                                                               \
    {                                                                                                        \
        TABLE_OBSERVATIONS, "data",                                                                          \
        {                                                                                                    \
            __VA_ARGS__ __VA_OPT__(, ){ROLE_WEIGHT, SPACE_NONE, true}, {ROLE_TERMS, SPACE_NONE, true},       \
            {                                                                                                \
                ROLE_VALUE, SPACE_NONE, true                                                                 \
            }                                                                                                \
        }                                                                                                    \
    }
#define GROUP_COLUMN {ROLE_GROUP, SPACE_GROUPS, false}
#define VALUE_TABLE(role, is_required)                                                                       \
    {                                                                                                        \
        role, nullptr,                                                                                       \
        {                                                                                                    \
            {                                                                                                \
                ROLE_VALUE, SPACE_NONE, is_required                                                          \
            }                                                                                                \
        }                                                                                                    \
    }

/* Allows categorical columns in x. The kernel must call a function of kernels/fit/categories.h. */
#define CATEGORY_TABLE VALUE_TABLE(TABLE_CATEGORIES, false)
#define BOUND_TABLE                                                                                          \
    {                                                                                                        \
        TABLE_BOUNDS, nullptr,                                                                               \
        {                                                                                                    \
            {ROLE_LOWER, SPACE_NONE, true},                                                                  \
            {                                                                                                \
                ROLE_UPPER, SPACE_NONE, true                                                                 \
            }                                                                                                \
        }                                                                                                    \
    }

#define SPARSE_TABLES                                                                                        \
    {TABLE_MATRIX,                                                                                           \
     "matrix",                                                                                               \
     {{ROLE_ROW_ID, SPACE_ROWS, true},                                                                       \
      {ROLE_COLUMN_ID, SPACE_COLUMNS, true},                                                                 \
      {ROLE_VALUE, SPACE_NONE, true}}},                                                                      \
        {TABLE_RESPONSES,                                                                                    \
         "y",                                                                                                \
         {{ROLE_ROW_ID, SPACE_ROWS, true},                                                                   \
          {ROLE_VALUE, SPACE_NONE, true},                                                                    \
          {ROLE_WEIGHT, SPACE_NONE, false}}},                                                                \
    {                                                                                                        \
        TABLE_NULL_ROWS, nullptr,                                                                            \
        {                                                                                                    \
            {                                                                                                \
                ROLE_ROW_ID, SPACE_ROWS, true                                                                \
            }                                                                                                \
        }                                                                                                    \
    }

#define Y_OPTION {.name = "y", .type = OPTION_COLUMN_NAME, .default_sql = "'y'"}
#define X_OPTION NULLABLE_OPTION("x", OPTION_COLUMN_NAMES)
#define WEIGHTS_OPTION NULLABLE_OPTION("weights", OPTION_COLUMN_NAME)
#define GROUP_BY_OPTION NULLABLE_OPTION("group_by", OPTION_COLUMN_NAME)
#define L1_OPTION FLOAT_OPTION(FitOptions, l1, 1, 0, DBL_MAX)
#define L2_OPTION FLOAT_OPTION(FitOptions, l2, 0, 0, DBL_MAX)
#define STOPPING_OPTIONS                                                                                     \
    FLOAT_OPTION(FitOptions, tolerance, 1e-10, 0, DBL_MAX), LIMIT_OPTION(FitOptions, max_iterations)

#define COEFFICIENT_RESULTS                                                                                  \
    VALUE_RESULT("coefficient", RESULT_FLOAT64), VALUE_RESULT("residual_norm", RESULT_FLOAT64),              \
        VALUE_RESULT("optimality", RESULT_FLOAT64), VALUE_RESULT("converged", RESULT_BOOL)
#define DENSE_RESULTS                                                                                        \
    VALUE_RESULT("term", RESULT_TERM), COEFFICIENT_RESULTS,                                                  \
    {                                                                                                        \
        "grp", RESULT_KEY_TEXT, SPACE_GROUPS, true                                                           \
    }
#define SPARSE_RESULTS NULLABLE_KEY_RESULT("col_id", SPACE_COLUMNS), COEFFICIENT_RESULTS

/* Householder QR is quadratic in the width. Groups are factored without LAPACK. A GPU cannot help a wide fit.
 */
static inline double estimate_dense_cpu_ns(InputSize size)
{
    if (size.row_count < size.width)
        return 0;
    return 5 * size.row_count * size.width * (0.25 + size.width / 50.0) * (size.is_grouped ? 4 : 1);
}

static inline double estimate_sparse_cpu_ns(InputSize size)
{
    return 250 * size.row_count;
}

#endif
