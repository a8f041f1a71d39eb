/* The options of gpu_reach_counts. */
#ifndef GPUGRAPH_REACH_COUNTS_OPTIONS_H
#define GPUGRAPH_REACH_COUNTS_OPTIONS_H

#include "common/direction.h"

typedef struct ReachCountsOptions {
    Direction direction;
} ReachCountsOptions;

#endif
