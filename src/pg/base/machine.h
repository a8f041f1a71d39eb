/* The memory and CPUs that are available to the server. */
#ifndef GPUGRAPH_PG_MACHINE_H
#define GPUGRAPH_PG_MACHINE_H

#include "pg/base/compat.h"

/* Both apply the cgroup's limit if it is lower than the machine's. Memory is in bytes. */
uint64 get_machine_memory(void);
int get_cpu_count(void);

#endif
