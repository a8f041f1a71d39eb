/* A traversal that keeps its levels, for algorithms that process them again, such as in reverse order. */
#ifndef GPUGRAPH_LEVELS_H
#define GPUGRAPH_LEVELS_H

#include "backend/csr_matrix.h"
#include "primitives/frontier.h"

/*
 * Returns a CSR whose row d lists the nodes of depth d in ascending order. Each depth is either below
 * `level_count` or NO_NODE; the nodes of depth NO_NODE are omitted.
 */
Csr group_nodes_by_depth(const uint32_t *depths, uint32_t node_count, uint32_t level_count);

/*
 * Runs TRAVERSE until the frontier, which must have no work budget, is empty, and returns the levels as
 * group_nodes_by_depth() does. `depths` starts as 0 for the frontier's nodes and NO_NODE for the others, and
 * `visit` sets it for each node that it returns, for example with claim_depth().
 */
#define TRAVERSE_LEVELS(visit, frontier, csr, depths, ...)                                                   \
    ({                                                                                                       \
        TRAVERSE_ALL(false, visit, frontier, csr, __VA_ARGS__);                                              \
        group_nodes_by_depth(depths, (csr).row_count, (frontier)->level);                                    \
    })

#endif
