/* The table that the functions of a fitted model share. */
#ifndef GPUGRAPH_MODEL_DESCRIPTOR_H
#define GPUGRAPH_MODEL_DESCRIPTOR_H

#include "common/descriptor.h"
#include "common/schema.h"

#define MODEL_TABLE                                                                                          \
    {                                                                                                        \
        TABLE_MODEL, "model",                                                                                \
        {                                                                                                    \
            {                                                                                                \
                ROLE_VALUE, SPACE_NONE, true                                                                 \
            }                                                                                                \
        }                                                                                                    \
    }

#endif
