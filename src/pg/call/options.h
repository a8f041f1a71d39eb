/* Validates a call's options against its descriptor. */
#ifndef GPUGRAPH_PG_OPTIONS_H
#define GPUGRAPH_PG_OPTIONS_H

#include "pg/base/compat.h"

#include "pg/call/call.h"

/* Fills in `options`, the algorithm's options struct, which the caller has zeroed. */
void read_options(const Call *call, void *options);

#endif
