/* The registry of every block in host and GPU memory. For the main thread only. */
#ifndef GPUGRAPH_MEMORY_H
#define GPUGRAPH_MEMORY_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum MemorySpace {
    MEMORY_HOST,
    MEMORY_GPU
} MemorySpace;

typedef struct GpuAllocator {
    void *(*allocate)(size_t bytes);
    void (*release)(void *block);
    /* Synchronous. `host_block` is whichever of the two blocks is in host memory, or nullptr. */
    void (*copy)(void *destination, const void *source, size_t bytes, void *host_block);
} GpuAllocator;

extern const GpuAllocator *gpu_allocator;

/* Called with the host total before it grows, when it may raise_error(), and after it shrinks. */
extern void (*host_usage_callback)(size_t bytes);

/* Whether the host total could grow to `total_bytes` without waiting. May be nullptr. */
extern bool (*host_limit_callback)(size_t total_bytes);

/* For sizing optional buffers. Retained blocks are not evicted, and another process may allocate first. */
bool can_allocate_host_bytes(size_t bytes);

/* Gives up retained blocks when an allocation would otherwise wait or fail. */
typedef struct MemoryReclaimer {
    bool (*can_reserve)(size_t total_host_bytes);
    bool (*evict)(MemorySpace space); /* false if nothing is left; may raise_error() */
} MemoryReclaimer;

extern const MemoryReclaimer *memory_reclaimer; /* may be nullptr */

/* Evicts until the host blocks can grow by `added_bytes`, or nothing is left. */
void reclaim_host_memory(size_t added_bytes);

/* Unmaps the released host blocks that are kept for reuse. */
void release_free_list(void);

/* Blocks are tracked, so that an error leaks nothing. nullptr is a valid, empty block. */
void *allocate_block(MemorySpace space, size_t count, size_t item_size);

/* Both return the new address and keep the contents. After an error, `block` is still valid. */
void *resize_block(MemorySpace space, void *block, size_t count, size_t item_size);
void *move_block(MemorySpace space, void *block);

void *copy_block(MemorySpace space, void *block);
size_t get_block_size(const void *block);
size_t get_block_footprint(const void *block); /* with rounding to huge pages */

/* release_all_blocks() skips a retained block. */
void set_block_retained(const void *block, bool is_retained);
size_t count_retained_bytes(MemorySpace space);
void release_blocks(const void *const *blocks, size_t count);
void release_all_blocks(MemorySpace space);

/* Returns the peak usage since the previous call, and resets the peak to the current usage. */
size_t reset_peak_bytes(MemorySpace space);

#define RELEASE(...)                                                                                         \
    do {                                                                                                     \
        const void *blocks_[] = {__VA_ARGS__};                                                               \
        release_blocks(blocks_, sizeof blocks_ / sizeof blocks_[0]);                                         \
    } while (0)

#ifdef __cplusplus
}
#endif

#endif
