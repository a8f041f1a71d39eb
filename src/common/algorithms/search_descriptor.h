/* The parts of a descriptor that the weighted searches share. */
#ifndef GPUGRAPH_SEARCH_DESCRIPTOR_H
#define GPUGRAPH_SEARCH_DESCRIPTOR_H

#include "common/algorithms/search_options.h"
#include "common/descriptor.h"
#include "common/schema.h"

#include <math.h>

#define TARGET_TABLE(is_required)                                                                            \
    {                                                                                                        \
        TABLE_TARGETS, nullptr,                                                                              \
        {                                                                                                    \
            {                                                                                                \
                ROLE_NODE, SPACE_NODES, is_required                                                          \
            }                                                                                                \
        }                                                                                                    \
    }

#define MAX_DISTANCE_OPTION(...)                                                                             \
    FIELD_OPTION(SearchOptions, max_distance, OPTION_FLOAT64, "NULL", 0, INFINITY, NULL_MEANS(INFINITY),     \
                 __VA_ARGS__)

/* Building the view, and a search from each start. One with max_distance is assumed to visit 1% of the graph.
 */
static inline double estimate_pair_search_ns(InputSize size)
{
    const SearchOptions *options = size.options;
    double search_count = options->nearest ? 4 : size.start_count * (isinf(options->max_distance) ? 1 : 0.01);
    return (40 + 15 * search_count) * size.row_count;
}

#endif
