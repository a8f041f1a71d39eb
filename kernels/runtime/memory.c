#include "runtime/memory.h"

#include "common/error_code.h"
#include "runtime/error.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

static constexpr size_t MAX_BLOCKS = 2048;
static constexpr size_t FREE_LIST_CAPACITY = 16;
static constexpr size_t HUGE_PAGE_BYTES = (size_t)2 << 20;

/* Host blocks of this size or more use mmap(): they get huge pages and grow without a copy. */
#ifdef __SANITIZE_ADDRESS__
static constexpr size_t MIN_MAPPED_BYTES = SIZE_MAX;
#else
static constexpr size_t MIN_MAPPED_BYTES = HUGE_PAGE_BYTES / 2;
#endif

typedef struct Block {
    void *address;
    size_t bytes;
    MemorySpace space;
    bool is_retained;
} Block;

const GpuAllocator *gpu_allocator;
const MemoryReclaimer *memory_reclaimer;
void (*host_usage_callback)(size_t bytes);
bool (*host_limit_callback)(size_t total_bytes);

static Block blocks[MAX_BLOCKS];
static size_t block_count;
static size_t live_bytes[2], peak_bytes[2];

/*
 * Released mappings are reused within a call, since fresh pages must be zeroed. The free list is trimmed
 * so that it and the live blocks together never exceed the peak size of the live blocks.
 */
static Block free_list[FREE_LIST_CAPACITY];
static size_t free_list_count, free_list_bytes;

static bool is_mapped(MemorySpace space, size_t bytes)
{
    return space == MEMORY_HOST && bytes >= MIN_MAPPED_BYTES;
}

static size_t get_footprint(MemorySpace space, size_t bytes)
{
    return is_mapped(space, bytes) ? (bytes + HUGE_PAGE_BYTES - 1) & ~(HUGE_PAGE_BYTES - 1) : bytes;
}

static size_t compute_array_bytes(size_t count, size_t item_size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, item_size, &bytes) || bytes > SIZE_MAX / 4)
        raise_error(ERROR_LIMIT_EXCEEDED, "an array of %zu items of %zu bytes exceeds the limit of %zu bytes",
                    count, item_size, SIZE_MAX / 4);
    return bytes > 0 ? bytes : 1;
}

static Block remove_from_free_list(size_t index)
{
    Block mapping = free_list[index];
    free_list[index] = free_list[--free_list_count];
    free_list_bytes -= mapping.bytes;
    return mapping;
}

static void trim_free_list(size_t max_bytes)
{
    while (free_list_bytes > max_bytes) {
        Block mapping = remove_from_free_list(0);
        munmap(mapping.address, mapping.bytes);
    }
}

static void report_host_usage(MemorySpace space, size_t total_bytes)
{
    if (space != MEMORY_HOST)
        return;
    trim_free_list(total_bytes < peak_bytes[MEMORY_HOST] ? peak_bytes[MEMORY_HOST] - total_bytes : 0);
    if (host_usage_callback)
        host_usage_callback(total_bytes + free_list_bytes);
}

static void record_usage(MemorySpace space, size_t total_bytes)
{
    live_bytes[space] = total_bytes;
    if (total_bytes > peak_bytes[space])
        peak_bytes[space] = total_bytes;
}

static Block *find_block(const void *address)
{
    for (size_t i = block_count; i-- > 0;)
        if (blocks[i].address == address)
            return &blocks[i];
    raise_error(ERROR_INTERNAL, "memory block %p is not registered", address);
}

static void *finish_host_allocation(void *address, size_t bytes)
{
    if (!address || address == MAP_FAILED)
        raise_error(ERROR_HOST_OUT_OF_MEMORY, "could not allocate %zu bytes of host memory", bytes);
    if (is_mapped(MEMORY_HOST, bytes))
        madvise(address, get_footprint(MEMORY_HOST, bytes), MADV_HUGEPAGE);
    return address;
}

/* Returns the free mapping nearest in size among those of at most 4 * bytes, or an empty block. */
static Block remove_best_fit(size_t bytes)
{
    size_t best_index = free_list_count, min_difference = SIZE_MAX;
    for (size_t i = 0; i < free_list_count; i++) {
        size_t size_difference =
            free_list[i].bytes > bytes ? free_list[i].bytes - bytes : bytes - free_list[i].bytes;
        if (size_difference < min_difference && free_list[i].bytes <= 4 * bytes) {
            min_difference = size_difference;
            best_index = i;
        }
    }
    return best_index < free_list_count ? remove_from_free_list(best_index) : (Block){};
}

void release_free_list(void)
{
    trim_free_list(0);
    report_host_usage(MEMORY_HOST, live_bytes[MEMORY_HOST]);
}

void reclaim_host_memory(size_t added_bytes)
{
    while (memory_reclaimer && !memory_reclaimer->can_reserve(live_bytes[MEMORY_HOST] + added_bytes) &&
           memory_reclaimer->evict(MEMORY_HOST))
        release_free_list();
}

bool can_allocate_host_bytes(size_t bytes)
{
    return !host_limit_callback || host_limit_callback(live_bytes[MEMORY_HOST] + bytes + 2 * HUGE_PAGE_BYTES);
}

static void allocate_gpu_address(void *block)
{
    ((Block *)block)->address = gpu_allocator->allocate(((Block *)block)->bytes);
}

static void *allocate_on_gpu(size_t bytes)
{
    Block block = {.bytes = bytes};
    for (ErrorCode code; (code = run_with_error_handler(allocate_gpu_address, &block)) != ERROR_NONE;) {
        char message[256];
        snprintf(message, sizeof message, "%s", get_error_message());
        if (code != ERROR_GPU_OUT_OF_MEMORY || !memory_reclaimer || !memory_reclaimer->evict(MEMORY_GPU))
            raise_error(code, "%s", message);
    }
    return block.address;
}

/* A failed host allocation terminates the engine, so the mapping is not returned to the free list. */
void *allocate_block(MemorySpace space, size_t count, size_t item_size)
{
    size_t bytes = compute_array_bytes(count, item_size), footprint = get_footprint(space, bytes);
    if (block_count == MAX_BLOCKS)
        raise_error(ERROR_INTERNAL, "the memory block count exceeds the limit of %zu", MAX_BLOCKS);
    if (space == MEMORY_HOST)
        reclaim_host_memory(footprint);
    Block mapping = is_mapped(space, bytes) ? remove_best_fit(footprint) : (Block){};
    report_host_usage(space, live_bytes[space] + footprint);

    void *address;
    if (space == MEMORY_GPU)
        address = allocate_on_gpu(bytes);
    else if (mapping.address)
        address =
            finish_host_allocation(mremap(mapping.address, mapping.bytes, footprint, MREMAP_MAYMOVE), bytes);
    else if (is_mapped(space, bytes))
        address = finish_host_allocation(
            mmap(nullptr, footprint, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), bytes);
    else
        address = finish_host_allocation(malloc(bytes), bytes);
    blocks[block_count++] = (Block){address, bytes, space, false};
    record_usage(space, live_bytes[space] + footprint);
    return address;
}

static void release_block(Block *block)
{
    size_t footprint = get_footprint(block->space, block->bytes);
    MemorySpace space = block->space;
    if (space == MEMORY_GPU) {
        gpu_allocator->release(block->address);
    } else if (!is_mapped(space, block->bytes)) {
        free(block->address);
    } else if (free_list_count == FREE_LIST_CAPACITY) {
        munmap(block->address, footprint);
    } else {
        free_list[free_list_count++] = (Block){block->address, footprint, MEMORY_HOST, false};
        free_list_bytes += footprint;
    }
    *block = blocks[--block_count];
    /* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): MemorySpace has only two values. */
    live_bytes[space] -= footprint;
    report_host_usage(space, live_bytes[space]);
}

/* Copies as much of `block` as fits to a new block of `bytes` in `space`. */
static void *copy_to_new_block(MemorySpace space, void *block, size_t bytes)
{
    void *copy = allocate_block(space, bytes, 1);
    Block *old_block = find_block(block);
    size_t copied_bytes = bytes < old_block->bytes ? bytes : old_block->bytes;
    if (space == MEMORY_GPU || old_block->space == MEMORY_GPU)
        gpu_allocator->copy(copy, block, copied_bytes,
                            space == MEMORY_HOST              ? copy
                            : old_block->space == MEMORY_HOST ? block
                                                              : nullptr);
    else
        memcpy(copy, block, copied_bytes);
    return copy;
}

void *copy_block(MemorySpace space, void *block)
{
    return block ? copy_to_new_block(space, block, get_block_size(block)) : nullptr;
}

/* An error leaves `block` valid. */
static void *replace_block(MemorySpace space, void *block, size_t bytes)
{
    void *copy = copy_to_new_block(space, block, bytes);
    release_block(find_block(block));
    return copy;
}

void *resize_block(MemorySpace space, void *block, size_t count, size_t item_size)
{
    if (!block)
        return allocate_block(space, count, item_size);
    size_t bytes = compute_array_bytes(count, item_size);
    Block *old_block = find_block(block);
    if (!is_mapped(old_block->space, old_block->bytes) || !is_mapped(space, bytes))
        return replace_block(space, block, bytes);

    size_t old_footprint = get_footprint(space, old_block->bytes),
           new_footprint = get_footprint(space, bytes);
    if (new_footprint > old_footprint)
        reclaim_host_memory(new_footprint - old_footprint);
    old_block = find_block(block); /* eviction reorders the registry */
    report_host_usage(space, live_bytes[space] - old_footprint + new_footprint);
    old_block->address =
        finish_host_allocation(mremap(block, old_footprint, new_footprint, MREMAP_MAYMOVE), bytes);
    old_block->bytes = bytes;
    record_usage(space, live_bytes[space] - old_footprint + new_footprint);
    return old_block->address;
}

void *move_block(MemorySpace space, void *block)
{
    if (!block || find_block(block)->space == space)
        return block;
    return replace_block(space, block, get_block_size(block));
}

size_t get_block_size(const void *block)
{
    return block ? find_block(block)->bytes : 0;
}

size_t get_block_footprint(const void *block)
{
    const Block *found = find_block(block);
    return get_footprint(found->space, found->bytes);
}

void set_block_retained(const void *block, bool is_retained)
{
    find_block(block)->is_retained = is_retained;
}

size_t count_retained_bytes(MemorySpace space)
{
    size_t bytes = 0;
    for (size_t i = 0; i < block_count; i++)
        bytes +=
            blocks[i].space == space && blocks[i].is_retained ? get_footprint(space, blocks[i].bytes) : 0;
    return bytes;
}

void release_blocks(const void *const *addresses, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (addresses[i])
            release_block(find_block(addresses[i]));
}

void release_all_blocks(MemorySpace space)
{
    for (size_t i = block_count; i-- > 0;)
        if (blocks[i].space == space && !blocks[i].is_retained)
            release_block(&blocks[i]);
}

size_t reset_peak_bytes(MemorySpace space)
{
    size_t previous_peak = peak_bytes[space];
    peak_bytes[space] = live_bytes[space];
    report_host_usage(space, live_bytes[space]); /* empties the free list */
    return previous_peak;
}
