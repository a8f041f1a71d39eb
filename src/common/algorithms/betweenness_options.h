/* The options of gpu_betweenness. */
#ifndef GPUGRAPH_BETWEENNESS_OPTIONS_H
#define GPUGRAPH_BETWEENNESS_OPTIONS_H

#include "common/direction.h"

typedef struct BetweennessOptions {
    int32_t samples;
    Direction direction;
} BetweennessOptions;

#endif
