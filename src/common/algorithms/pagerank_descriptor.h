/* The parts of a descriptor that gpu_pagerank and gpu_personalized_pagerank share. */
#ifndef GPUGRAPH_PAGERANK_DESCRIPTOR_H
#define GPUGRAPH_PAGERANK_DESCRIPTOR_H

#include "common/algorithms/pagerank_options.h"
#include "common/descriptor.h"
#include "common/graph_descriptor.h"
#include "common/libraries.h"

#include <float.h>

static inline double estimate_pagerank_ns(InputSize size)
{
    return 120 * size.row_count;
}

#define PAGERANK_FIELDS                                                                                      \
    .options = {FLOAT_OPTION(PagerankOptions, damping, 0.85, 0, 1),                                          \
                FLOAT_OPTION(PagerankOptions, tolerance, 1e-10, 0, DBL_MAX),                                 \
                LIMIT_OPTION(PagerankOptions, max_iterations)},                                              \
    .results = {NODE_RESULT("node"), VALUE_RESULT("rank", RESULT_FLOAT64),                                   \
                VALUE_RESULT("converged", RESULT_BOOL)},                                                     \
    .libraries = LIBRARY_SPARSE, .estimate_cpu_ns = estimate_pagerank_ns

#endif
