#include "common/algorithms/simple_cycles_options.h"
#include "common/descriptor.h"
#include "common/graph_descriptor.h"
#include "common/size_limits.h"

#include <float.h>

static double estimate_cpu_ns(InputSize size)
{
    return 300 * size.row_count;
}

const Algorithm simple_cycles_algorithm = {
    .name = "gpu_simple_cycles",
    .comment = "every cycle of bounded length without a repeated node, optionally with increasing times",
    .since = SQL_0_2_0,
    .family = FAMILY_GRAPH,
    .tables = {EDGE_TABLE(EDGE_ID_COLUMN, TIME_COLUMN), ISOLATED_NODE_TABLE},
    .options = {FIELD_OPTION(SimpleCyclesOptions, min_length, OPTION_INT32, "2", 1, MAX_CYCLE_LENGTH),
                FIELD_OPTION(SimpleCyclesOptions, max_length, OPTION_INT32, "5", 1, MAX_CYCLE_LENGTH),
                NULLABLE_OPTION("order_by", OPTION_COLUMN_NAME),
                FIELD_OPTION(SimpleCyclesOptions, max_duration, OPTION_INTERVAL, "NULL", 0, DBL_MAX,
                             NULL_MEANS(UNLIMITED)),
                FIELD_OPTION(SimpleCyclesOptions, max_cycles, OPTION_INT32, "1000000", 0, INT32_MAX,
                             NULL_MEANS(UNLIMITED))},
    .results = {VALUE_RESULT("cycle", RESULT_INT64), VALUE_RESULT("step", RESULT_INT32),
                NODE_RESULT("source"), NODE_RESULT("target"), EDGE_ID_RESULT},
    .estimate_cpu_ns = estimate_cpu_ns,
};
