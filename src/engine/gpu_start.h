/* Initializes CUDA on a separate thread, so that the engine keeps receiving rows. */
#ifndef GPUGRAPH_ENGINE_GPU_START_H
#define GPUGRAPH_ENGINE_GPU_START_H

#include "common/error_code.h"
#include "common/libraries.h"
#include "common/protocol.h"

typedef enum SlotWaitPolicy {
    SLOT_NO_WAIT,    /* takes only a free GPU slot */
    SLOT_EVICT_IDLE, /* also evicts an idle engine */
    SLOT_WAIT        /* also waits for a busy one */
} SlotWaitPolicy;

typedef enum GpuState {
    GPU_NOT_STARTED,
    GPU_STARTING,
    GPU_READY,
    GPU_FAILED
} GpuState;

/* Lets the next start_gpu() retry, unless no GPU was found. */
void reset_gpu_error(void);

/* Returns immediately. Does nothing unless the state for `libraries` is GPU_NOT_STARTED. */
void start_gpu(const Settings *settings, LibrarySet libraries, SlotWaitPolicy wait_policy);

/* With `should_wait`, joins the startup thread, so the result is never GPU_STARTING. */
GpuState get_gpu_state(LibrarySet libraries, bool should_wait);

/* The remaining time until the GPU and `libraries` are ready. */
double estimate_gpu_start_ms(LibrarySet libraries);

/* The cause of GPU_FAILED. */
ErrorCode get_gpu_error(const char **message);

/* Releases the cached GPU memory, if the GPU is ready. */
void trim_idle_gpu(void);

#endif
