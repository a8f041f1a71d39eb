/* A serial definition of CsrProperties. */
#ifndef GPUGRAPH_TEST_CSR_ORACLE_H
#define GPUGRAPH_TEST_CSR_ORACLE_H

#include "backend/csr_matrix.h"
#include "dataset/csr_properties.h"
#include "dataset/edges.h"

#ifdef __cplusplus
extern "C" {
#endif

/* `edges` is in host memory and `csr` in the tested back end's. Sums of the weights must be exact. */
void assert_csr_matches(Csr csr, Edges edges, CsrProperties properties);

#ifdef __cplusplus
}
#endif

#endif
