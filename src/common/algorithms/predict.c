#include "common/model_descriptor.h"

/* The readers compute the predictions, so a GPU has nothing to gain. */
static double estimate_cpu_ns(InputSize)
{
    return 0;
}

const Algorithm predict_algorithm = {
    .name = "gpu_predict",
    .comment = "the prediction of a fitted linear or logistic model for each row",
    .since = SQL_0_2_0,
    .family = FAMILY_MODEL,
    .tables = {{TABLE_PREDICTIONS, "data", {{ROLE_ROW_ID, SPACE_ROWS, true}, {ROLE_VALUE, SPACE_NONE, true}}},
               MODEL_TABLE},
    .options = {{.name = "id", .type = OPTION_COLUMN_NAME, .default_sql = "'id'"},
                {.name = "link", .type = OPTION_COLUMN_NAME, .default_sql = "'identity'"}},
    .results = {KEY_RESULT("id", SPACE_ROWS), {"prediction", RESULT_FLOAT64, SPACE_NONE, true}},
    .estimate_cpu_ns = estimate_cpu_ns,
};
