/* The options of gpu_spanning_forest. */
#ifndef GPUGRAPH_SPANNING_FOREST_OPTIONS_H
#define GPUGRAPH_SPANNING_FOREST_OPTIONS_H

#include <stdint.h>

typedef struct SpanningForestOptions {
    uint8_t maximum;
} SpanningForestOptions;

#endif
