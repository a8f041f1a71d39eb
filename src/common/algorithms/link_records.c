#include "common/algorithms/link_records_options.h"
#include "common/descriptor.h"
#include "common/graph_descriptor.h"
#include "common/schema.h"
#include "common/size_limits.h"

static double estimate_cpu_ns(InputSize size)
{
    return 40 * size.row_count;
}

const Algorithm link_records_algorithm = {
    .name = "gpu_link_records",
    .comment = "clusters of records that share a value in any column of match_on",
    .since = SQL_0_2_0,
    .family = FAMILY_RECORDS,
    /* A record has a row for each of its values, and is an isolated node if it has none. */
    .tables = {{TABLE_MATCH_VALUES,
                "records",
                {{ROLE_NODE, SPACE_NODES, true}, {ROLE_MATCH_VALUE, SPACE_MATCH_VALUES, true}}},
               {TABLE_RANKED_MATCH_VALUES,
                nullptr,
                {{ROLE_NODE, SPACE_NODES, false}, {ROLE_MATCH_VALUE, SPACE_RANKED_MATCH_VALUES, false}}},
               ISOLATED_NODE_TABLE},
    .options = {{.name = "match_on", .type = OPTION_COLUMN_NAMES},
                {.name = "id", .type = OPTION_COLUMN_NAME, .default_sql = "'id'"},
                FIELD_OPTION(LinkRecordsOptions, max_shared, OPTION_INT32, "NULL", 1, INT32_MAX,
                             NULL_MEANS(UNLIMITED))},
    .results = {NODE_RESULT("id"), NODE_RESULT("component"), VALUE_RESULT("size", RESULT_INT64)},
    .estimate_cpu_ns = estimate_cpu_ns,
};
