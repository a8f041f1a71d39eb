/* The operations that the engine calls on a back end, and those that each algorithm provides. */
#ifndef GPUGRAPH_OPERATIONS_H
#define GPUGRAPH_OPERATIONS_H

#include "backend/device.h"
#include "common/selection.h"
#include "dataset/dataset.h"
#include "dataset/job.h"
#include "dataset/numbering.h"
#include "dataset/reduce_result.h"
#include "runtime/memory.h"

typedef struct Kernel {
    void (*run)(Job *job);
    void (*reduce)(Job *job); /* optional: the streaming reduction of the rows received so far */
} Kernel;

/* Ends the kernel file of the algorithm that src/common/algorithms/<name>.c describes. */
#define DEFINE_KERNEL(name, run, reduce)                                                                     \
    extern const Kernel BACKEND_SYMBOL(name##_kernel);                                                       \
    const Kernel BACKEND_SYMBOL(name##_kernel) = {run, reduce}

typedef struct Backend {
    MemorySpace memory_space;
    /* May read the chunk until the next synchronize(). */
    void (*append_chunk)(Dataset *dataset, const Chunk *chunk);
    void (*number_keys)(Dataset *dataset);
    void (*merge_equal_keys)(Dataset *dataset, int space_id, const uint32_t *host_ranks);
    void (*separate_groups)(Dataset *dataset);
    const Kernel *const *kernels; /* by algorithm id */
    void (*reduce_result)(Job *job, const Selection *selection, bool can_replace_keys);
    void (*download)(void *host_destination, const void *source, size_t bytes);
    void (*synchronize)(void);
} Backend;

extern const Backend cpu_backend;
[[gnu::weak]] extern const Backend cuda_backend; /* absent from a build without CUDA */

#endif
