/* The CSR view of gpu_distances and gpu_route. */
#ifndef GPUGRAPH_PATH_VIEW_H
#define GPUGRAPH_PATH_VIEW_H

#include "common/direction.h"
#include "dataset/csr_properties.h"
#include "primitives/csr.h"

/* Parallel edges are kept, because merging them takes longer than a search that ends at its targets. */
static inline CsrProperties get_path_properties(Direction direction, bool has_edge_ids)
{
    CsrProperties properties = {direction, DUPLICATES_KEEP, SELF_LOOPS_KEEP, WEIGHTS_INPUT, has_edge_ids};
    return properties;
}

#endif
