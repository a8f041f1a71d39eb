/* The tables, options and result columns that graph algorithms share. */
#ifndef GPUGRAPH_GRAPH_DESCRIPTOR_H
#define GPUGRAPH_GRAPH_DESCRIPTOR_H

#include "common/descriptor.h"
#include "common/direction.h"
#include "common/handshake.h"
#include "common/schema.h"

/* The arguments are its value columns. */
#define EDGE_TABLE(...)                                                                                      \
    {                                                                                                        \
        TABLE_EDGES, "edges",                                                                                \
        {                                                                                                    \
            {ROLE_SOURCE, SPACE_NODES, true}, {ROLE_TARGET, SPACE_NODES, true}, __VA_ARGS__                  \
        }                                                                                                    \
    }
#define ISOLATED_NODE_TABLE                                                                                  \
    {                                                                                                        \
        TABLE_ISOLATED_NODES, nullptr,                                                                       \
        {                                                                                                    \
            {                                                                                                \
                ROLE_NODE, SPACE_NODES, true                                                                 \
            }                                                                                                \
        }                                                                                                    \
    }
#define START_TABLE                                                                                          \
    {                                                                                                        \
        TABLE_STARTS, nullptr,                                                                               \
        {                                                                                                    \
            {                                                                                                \
                ROLE_NODE, SPACE_NODES, true                                                                 \
            }                                                                                                \
        }                                                                                                    \
    }

/* The optional value columns of the edges, in this order. */
#define LENGTH_COLUMN {ROLE_LENGTH, SPACE_NONE, false}
#define WEIGHT_COLUMN {ROLE_WEIGHT, SPACE_NONE, false}
#define EDGE_ID_COLUMN {ROLE_EDGE_ID, SPACE_NONE, false}
#define TIME_COLUMN {ROLE_TIME, SPACE_NONE, false}

#define DIRECTION_OPTION(Struct)                                                                             \
    FIELD_OPTION(Struct, direction, OPTION_DIRECTION, "'out'", DIRECTION_OUT, DIRECTION_BOTH)

#define EDGE_ID_RESULT {"edge_id", RESULT_INT64, SPACE_NONE, true}
#define NODE_RESULT(name) KEY_RESULT(name, SPACE_NODES)

#endif
