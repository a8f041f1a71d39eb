/* Chooses the edge columns of an input. */
#ifndef GPUGRAPH_PG_EDGE_COLUMNS_H
#define GPUGRAPH_PG_EDGE_COLUMNS_H

#include "pg/base/compat.h"

#include "common/direction.h"
#include "pg/call/edge_roles.h"
#include "pg/call/task.h"
#include "pg/query/input.h"

/* Leaves both endpoints NULL unless the input has the standard names or exactly two columns. */
EdgeColumns find_endpoints(const Call *call, const Input *input);

EdgeColumns choose_edge_columns(const Task *task, const Input *input, Direction direction);

#endif
