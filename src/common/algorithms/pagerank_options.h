/* The options of gpu_pagerank and gpu_personalized_pagerank. */
#ifndef GPUGRAPH_PAGERANK_OPTIONS_H
#define GPUGRAPH_PAGERANK_OPTIONS_H

#include <stdint.h>

typedef struct PagerankOptions {
    double damping;
    double tolerance;
    int32_t max_iterations;
} PagerankOptions;

#endif
