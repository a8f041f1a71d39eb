/* What an algorithm requires of a CSR view of the edges. */
#ifndef GPUGRAPH_CSR_PROPERTIES_H
#define GPUGRAPH_CSR_PROPERTIES_H

#include "common/direction.h"
#include "primitives/csr.h"

typedef enum SelfLoopPolicy {
    SELF_LOOPS_KEEP,
    SELF_LOOPS_DROP
} SelfLoopPolicy;

/* An input without weights has the weight 1. */
typedef enum WeightPolicy {
    WEIGHTS_NONE,
    WEIGHTS_INPUT,
    WEIGHTS_RELATIVE /* divided by the source's largest weight, so that no sum can overflow */
} WeightPolicy;

/*
 * A row's targets are sorted unless duplicates are kept. DIRECTION_BOTH has each edge twice, self-loops too.
 * DUPLICATES_SUM and DUPLICATES_MIN require weights, and DUPLICATES_DROP excludes them.
 */
typedef struct CsrProperties {
    Direction direction;
    DuplicatePolicy duplicates;
    SelfLoopPolicy self_loops;
    WeightPolicy weights;
    /* Indexes into get_edges(). Of the edges with its weight, a merged entry has the one with the smallest
     * id. */
    bool has_edge_ids;
} CsrProperties;

static constexpr CsrProperties OUTGOING_EDGES = {DIRECTION_OUT, DUPLICATES_KEEP, SELF_LOOPS_KEEP,
                                                 WEIGHTS_NONE, false};
static constexpr CsrProperties INCOMING_EDGES = {DIRECTION_IN, DUPLICATES_KEEP, SELF_LOOPS_KEEP, WEIGHTS_NONE,
                                                 false};

/* Undirected, with one edge for each pair of different nodes that any row joins. */
static constexpr CsrProperties SIMPLE_GRAPH = {DIRECTION_BOTH, DUPLICATES_DROP, SELF_LOOPS_DROP, WEIGHTS_NONE,
                                               false};

/* The edges that a search follows. Of parallel edges with lengths, only the shortest matters. */
static inline CsrProperties get_search_properties(Direction direction, bool has_lengths)
{
    CsrProperties properties = {direction, has_lengths ? DUPLICATES_MIN : DUPLICATES_KEEP, SELF_LOOPS_KEEP,
                                has_lengths ? WEIGHTS_INPUT : WEIGHTS_NONE, false};
    return properties;
}

#endif
