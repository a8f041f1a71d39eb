/* The serial fallback that bounds the running time of the parallel algorithm for strong components. */
#ifndef GPUGRAPH_TARJAN_HOST_H
#define GPUGRAPH_TARJAN_HOST_H

#include "backend/csr_matrix.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Each node's representative: one member of its strong component. `graph` is in host memory. */
uint32_t *run_tarjan(Csr graph);

#ifdef __cplusplus
}
#endif

#endif
