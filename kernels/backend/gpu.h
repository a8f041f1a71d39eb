/* Finding, opening and closing a GPU. Errors are reported with raise_error(). */
#ifndef GPUGRAPH_GPU_H
#define GPUGRAPH_GPU_H

#include "common/libraries.h"

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct GpuInfo {
    char name[256];
    size_t bytes;
    char unusable_reason[128]; /* empty if the GPU is usable */
} GpuInfo;

/* Neither allocates GPU memory. */
int count_gpus(void);
GpuInfo describe_gpu(int index);

/*
 * May run on a separate thread. An `index` of -1 selects the GPU with the most free memory. `ring` is the
 * host buffer that input is copied from; it is pinned.
 */
void open_gpu(int index, void *ring, size_t ring_bytes);
void close_gpu(void); /* after open_gpu() raised an error */
void load_gpu_libraries(LibrarySet libraries);

/* Makes the open GPU the calling thread's current device. */
void set_current_gpu(void);

/* Returns the memory pool's unused memory to the driver. */
void trim_gpu_memory(void);

#ifdef GPUGRAPH_FAULTS
extern bool simulate_gpu_out_of_memory;
void write_illegal_gpu_address(void);
#endif

#ifdef __cplusplus
}
#endif

#endif
