/* Infers the role of an edge column from its name. */
#ifndef GPUGRAPH_PG_ENDPOINT_NAMES_H
#define GPUGRAPH_PG_ENDPOINT_NAMES_H

#include "pg/base/compat.h"

typedef enum EndpointRole {
    ENDPOINT_UNKNOWN,
    ENDPOINT_SOURCE,
    ENDPOINT_TARGET
} EndpointRole;

/* From one name alone: from_node, targetId. */
EndpointRole get_endpoint_role(const char *name);

/* The names differ only in a word for the source and one for the target: (FromNodeId, ToNodeId). */
bool is_endpoint_name_pair(const char *source_name, const char *target_name);

bool is_weight_name(const char *name);
bool is_interval_bound_name(const char *name);
bool is_identifier_name(const char *name);
bool is_dataframe_index_name(const char *name);

#endif
