/* Reserves host memory and GPU slots in the resource file, and waits for them or evicts their holders. */
#ifndef GPUGRAPH_ENGINE_RESOURCE_TABLE_H
#define GPUGRAPH_ENGINE_RESOURCE_TABLE_H

#include "common/resource_file.h"

#include <signal.h>
#include <stddef.h>
#include <stdint.h>

#define SIGNAL_YIELD_GPU SIGURG /* ignored by default, so harmless if the engine has just exited */

/* Claims a usage entry, and from then on counts the engine's host allocations in it. */
void open_resource_table(void);

/* `bytes` limits the sum over all entries, and `held_bytes` of it are results of this engine's backend. */
void set_memory_limit(uint64_t bytes, uint64_t held_bytes);

void set_activity(Activity activity);

/* Counts memory that allocate_block() does not. At the limit it waits if `can_wait`, or raises an error. */
void add_fixed_usage(size_t bytes, bool can_wait);
size_t get_fixed_usage(void);

/* Whether the engine's blocks could grow to `total_bytes` without waiting. */
bool can_reserve_blocks(size_t total_bytes);
bool has_memory_waiter(void);

/* Replaces the reservation for what the backend is about to allocate, until its own entry counts that. */
void reserve_backend_memory(size_t bytes);

/* False if all `slot_count` slots are held. With `can_evict`, it first asks an idle holder to exit. */
[[nodiscard]] bool acquire_gpu_slot(int slot_count, bool can_evict);
void release_gpu_slot(void);

#endif
