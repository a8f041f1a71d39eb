/* The options of gpu_bfs, gpu_shortest_paths, gpu_distances and gpu_route. */
#ifndef GPUGRAPH_SEARCH_OPTIONS_H
#define GPUGRAPH_SEARCH_OPTIONS_H

#include "common/direction.h"

typedef struct SearchOptions {
    double max_distance; /* infinity for no limit */
    int32_t max_depth;
    Direction direction;
    uint8_t nearest; /* one search leaves from all starts together */
} SearchOptions;

#endif
