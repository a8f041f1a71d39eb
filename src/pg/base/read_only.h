/* Prevents an input from writing, even through a volatile function. */
#ifndef GPUGRAPH_PG_READ_ONLY_H
#define GPUGRAPH_PG_READ_ONLY_H

#include "pg/base/compat.h"

void install_read_only_hook(void);

/* Calls callback(argument). Any write during the call raises an error. */
void run_read_only(void (*callback)(void *), void *argument);

#endif
