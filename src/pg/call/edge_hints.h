/* Hints that rewrite an edge input. A choice that the names do not determine is left to the user. */
#ifndef GPUGRAPH_PG_EDGE_HINTS_H
#define GPUGRAPH_PG_EDGE_HINTS_H

#include "pg/base/compat.h"

#include "pg/call/edge_roles.h"

/* Each hint contains complete calls, which select every column that the algorithm reads. */
char *format_endpoint_hint(const EdgeColumns *columns);
char *format_direction_hint(const EdgeColumns *columns);
char *format_key_type_hint(const EdgeColumns *columns);
char *format_weight_hint(const EdgeColumns *columns);
char *format_reverse_cost_hint(const EdgeColumns *columns);
char *format_negative_cost_hint(const EdgeColumns *columns);

#endif
