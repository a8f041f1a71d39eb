/* The options of gpu_simple_cycles. */
#ifndef GPUGRAPH_SIMPLE_CYCLES_OPTIONS_H
#define GPUGRAPH_SIMPLE_CYCLES_OPTIONS_H

#include <stdint.h>

#define MAX_CYCLE_LENGTH 1000 /* the search recurses once for each edge */

typedef struct SimpleCyclesOptions {
    double max_duration; /* in microseconds, or UNLIMITED */
    int32_t min_length;
    int32_t max_length;
    int32_t max_cycles; /* or UNLIMITED */
} SimpleCyclesOptions;

#endif
