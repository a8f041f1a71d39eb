#include "common/protocol.h"

#include "common/cache_protocol.h"
#include "common/descriptor.h"
#include "common/schema.h"

TableSchema resolve_request_schema(const Request *request, TableRole role)
{
    if (request->cache.action != CACHE_BYPASS && role == TABLE_ISOLATED_NODES)
        return (TableSchema){.roles = ROLE_BIT(ROLE_NODE),
                             .key_count = 1,
                             .key_roles = {ROLE_NODE},
                             .key_spaces = {SPACE_NODES}};
    TableSchema schema =
        resolve_schema(algorithms[request->algorithm_id], role, request->optional_roles[role]);
    if (request->cache.stores_weights && role == TABLE_EDGES && !has_edge_weights(&schema)) {
        schema.roles |= ROLE_BIT(ROLE_WEIGHT);
        schema.max_width = ++schema.min_width;
    }
    return schema;
}

int count_request_columns(const Request *request)
{
    TableSchema edges = resolve_request_schema(request, TABLE_EDGES);
    return count_result_columns(algorithms[request->algorithm_id]) + has_column(&edges, ROLE_GROUP);
}
