/* The GPU libraries that an algorithm can require. Each takes 0.1 s or more to load. */
#ifndef GPUGRAPH_LIBRARIES_H
#define GPUGRAPH_LIBRARIES_H

typedef unsigned LibrarySet;

#define LIBRARY_SPARSE 1U /* multiply_sparse_vector() */
#define LIBRARY_QR 2U     /* update_qr() */

#endif
