/* Builds a CSR with given properties from an edge list, which it leaves unchanged. */
#ifndef GPUGRAPH_CSR_BUILDER_H
#define GPUGRAPH_CSR_BUILDER_H

#include "backend/csr_matrix.h"
#include "dataset/csr_properties.h"
#include "dataset/edges.h"

Csr build_csr(Edges edges, CsrProperties properties);

#endif
