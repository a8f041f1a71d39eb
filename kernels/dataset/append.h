/* Appends a chunk of input rows to its table. */
#ifndef GPUGRAPH_APPEND_H
#define GPUGRAPH_APPEND_H

#include "dataset/dataset.h"

/* May still read the chunk until the next synchronize_device(). */
void append_chunk(Dataset *dataset, const Chunk *chunk);

#endif
