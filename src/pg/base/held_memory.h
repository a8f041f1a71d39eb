/* Counts the results in a backend's memory toward gpugraph.memory_limit. */
#ifndef GPUGRAPH_PG_HELD_MEMORY_H
#define GPUGRAPH_PG_HELD_MEMORY_H

#include "pg/base/compat.h"

/* Counts `bytes` until the current memory context is reset. */
void hold_result_memory(size_t bytes);

uint64 get_held_result_bytes(void);

#endif
