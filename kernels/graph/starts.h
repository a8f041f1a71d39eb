/* The starts and the targets of a call. */
#ifndef GPUGRAPH_STARTS_H
#define GPUGRAPH_STARTS_H

#include "backend/csr_matrix.h"
#include "common/schema.h"
#include "dataset/job.h"

typedef struct DistinctNodes {
    uint32_t count;
    uint32_t *nodes;
    uint32_t *bits; /* one for each node of the graph */
} DistinctNodes;

/* Of TABLE_STARTS or TABLE_TARGETS. Both arrays are nullptr if the call has no such table. */
DistinctNodes list_distinct_nodes(const Job *job, TableRole role);

/* Adds findings for the starts and the targets that are in no row of the input. `csr` is any view. */
void find_isolated_keys(Job *job, Csr csr);

#endif
