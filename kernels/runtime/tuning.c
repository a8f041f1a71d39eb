#include "runtime/tuning.h"

int cpu_thread_count = 1;
bool debug_kernels;
