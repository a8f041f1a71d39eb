/* The current call's settings that affect speed, and never the result. */
#ifndef GPUGRAPH_TUNING_H
#define GPUGRAPH_TUNING_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

extern int cpu_thread_count;

/* For tests: lowers size thresholds, and selects the GPU's algorithms on the CPU. */
extern bool debug_kernels;

static inline size_t select_threshold(size_t default_value, size_t debug_value)
{
    return debug_kernels ? debug_value : default_value;
}

#ifdef __cplusplus
}
#endif

#endif
