#include "engine/resource_table.h"

#include "common/error_code.h"
#include "common/protocol.h"
#include "runtime/clock.h"
#include "runtime/error.h"
#include "runtime/memory.h"
#include "runtime/result_limit.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* The locked bytes: one for each usage entry, one for each GPU slot, then one for wait_for_memory(). */
static constexpr int FIRST_GPU_SLOT_LOCK = MAX_USAGE_ENTRIES;
static constexpr int MEMORY_DECISION_LOCK = FIRST_GPU_SLOT_LOCK + MAX_GPU_SLOTS;

static constexpr uint64_t MEGABYTE = 1 << 20;
static constexpr int MEMORY_POLL_MS = 5;
static constexpr int WAITER_TIMEOUT_MS = 300;   /* for a waiting engine to retry, or a killed one to exit */
static constexpr int READER_TIMEOUT_MS = 2000;  /* for an engine whose input the waiting call may block */
static constexpr int EVICTION_TIMEOUT_MS = 800; /* for an evicted engine to exit; it may have become busy */

static ResourceFile file;
static uint64_t held_result_bytes;
static size_t fixed_bytes, block_bytes, backend_bytes;

static bool set_lock(off_t offset, off_t length, short type)
{
    return set_resource_lock(&file, offset, length, type);
}

static uint64_t sum_other_usage(bool should_clear_stale)
{
    uint64_t total_bytes = 0, entry_count = __atomic_load_n(&file.table->entry_count, __ATOMIC_SEQ_CST);
    for (UsageEntry *entry = file.table->entries; entry < file.table->entries + entry_count; entry++) {
        if (entry == file.own_entry)
            continue;
        if (should_clear_stale && set_lock(entry - file.table->entries, 1, F_WRLCK)) {
            *entry = (UsageEntry){};
            set_lock(entry - file.table->entries, 1, F_UNLCK);
        }
        total_bytes += __atomic_load_n(&entry->bytes, __ATOMIC_SEQ_CST);
    }
    return total_bytes;
}

/* Stores first and checks second, so that two engines cannot both reserve the last available bytes. */
static bool try_reserve_memory(uint64_t bytes, bool should_clear_stale)
{
    uint64_t previous_bytes = file.own_entry->bytes;
    __atomic_store_n(&file.own_entry->bytes, bytes, __ATOMIC_SEQ_CST);
    if (bytes <= previous_bytes || bytes + sum_other_usage(should_clear_stale) <= host_memory_limit)
        return true;
    __atomic_store_n(&file.own_entry->bytes, previous_bytes, __ATOMIC_SEQ_CST);
    return false;
}

/* Clearing the idle state prevents two engines from waiting for the same eviction. */
static bool evict_if_idle(UsageEntry *entry)
{
    pid_t pid = entry->pid;
    return pid > 0 && __sync_bool_compare_and_swap(&entry->activity, ACTIVITY_IDLE, ACTIVITY_READING) &&
           kill(pid, SIGNAL_YIELD_GPU) == 0;
}

/* The other engines that hold memory and may never release it while this one waits. */
typedef struct Contention {
    uint64_t bytes;
    int waiter_count;
    int larger_waiter_count;
    bool has_reader;
} Contention;

/* An idle engine holds its ring and CUDA context, so one is evicted on each pass. */
static Contention measure_contention(void)
{
    Contention contention = {};
    bool has_evicted = false;
    for (UsageEntry *entry = file.table->entries; entry < file.table->entries + file.table->entry_count;
         entry++) {
        uint64_t bytes = __atomic_load_n(&entry->bytes, __ATOMIC_SEQ_CST);
        uint32_t activity = __atomic_load_n(&entry->activity, __ATOMIC_SEQ_CST);
        if (entry == file.own_entry || bytes == 0 || activity == ACTIVITY_FINISHING)
            continue;
        has_evicted = has_evicted || evict_if_idle(entry);
        contention.bytes += bytes;
        if (activity == ACTIVITY_WAITING) {
            contention.waiter_count++;
            contention.larger_waiter_count +=
                bytes > file.own_entry->bytes || (bytes == file.own_entry->bytes && entry < file.own_entry);
        } else {
            contention.has_reader = true;
        }
    }
    return contention;
}

/*
 * False if this call must fail to end a deadlock. Of the waiting calls only the second largest ever does, so
 * the largest succeeds. Decisions are serialized by a lock, or two calls could each fail for the other.
 */
static bool wait_for_memory(uint64_t bytes)
{
    Activity previous_activity = file.own_entry->activity;
    set_activity(ACTIVITY_WAITING);
    uint64_t contended_bytes = 0;
    for (double last_change_ms = get_time_ms();; usleep(MEMORY_POLL_MS * 1000)) {
        if (!set_lock(MEMORY_DECISION_LOCK, 1, F_WRLCK))
            continue;
        bool is_reserved = try_reserve_memory(bytes, true), must_fail = false;
        if (is_reserved) {
            set_activity(previous_activity);
        } else {
            Contention others = measure_contention();
            if (others.bytes != contended_bytes || bytes + others.bytes <= host_memory_limit)
                last_change_ms = get_time_ms();
            contended_bytes = others.bytes;
            must_fail =
                (others.waiter_count == 0 || others.larger_waiter_count == 1) &&
                get_time_ms() - last_change_ms > (others.has_reader ? READER_TIMEOUT_MS : WAITER_TIMEOUT_MS);
        }
        if (must_fail)
            set_activity(ACTIVITY_FINISHING);
        set_lock(MEMORY_DECISION_LOCK, 1, F_UNLCK);
        if (is_reserved || must_fail)
            return is_reserved;
    }
}

static void reserve_memory(uint64_t bytes, bool can_wait)
{
    if (try_reserve_memory(bytes, false) ||
        (bytes + held_result_bytes <= host_memory_limit &&
         (can_wait ? wait_for_memory(bytes) : try_reserve_memory(bytes, true))))
        return;
    raise_error(
        ERROR_HOST_OUT_OF_MEMORY,
        "the call needs at least %ju MB, other calls hold %ju MB, and gpugraph.memory_limit is %ju MB",
        (uintmax_t)((bytes + MEGABYTE - 1) / MEGABYTE), (uintmax_t)(sum_other_usage(true) / MEGABYTE),
        (uintmax_t)(host_memory_limit / MEGABYTE));
}

static void update_block_usage(size_t bytes)
{
    reserve_memory(fixed_bytes + bytes + backend_bytes, true);
    block_bytes = bytes;
}

void add_fixed_usage(size_t bytes, bool can_wait)
{
    if (can_wait)
        reclaim_host_memory(bytes);
    reserve_memory(fixed_bytes + bytes + block_bytes + backend_bytes, can_wait);
    fixed_bytes += bytes;
}

bool can_reserve_blocks(size_t total_bytes)
{
    uint64_t bytes = fixed_bytes + total_bytes + backend_bytes;
    return bytes <= file.own_entry->bytes || bytes + sum_other_usage(false) <= host_memory_limit ||
           bytes + sum_other_usage(true) <= host_memory_limit;
}

bool has_memory_waiter(void)
{
    for (UsageEntry *entry = file.table->entries; entry < file.table->entries + file.table->entry_count;
         entry++)
        if (__atomic_load_n(&entry->activity, __ATOMIC_SEQ_CST) == ACTIVITY_WAITING) {
            sum_other_usage(true); /* clears the entry of an engine that was killed while it waited */
            if (__atomic_load_n(&entry->activity, __ATOMIC_SEQ_CST) == ACTIVITY_WAITING)
                return true;
        }
    return false;
}

size_t get_fixed_usage(void)
{
    return fixed_bytes;
}

void reserve_backend_memory(size_t bytes)
{
    if (bytes > backend_bytes)
        reclaim_host_memory(bytes - backend_bytes);
    reserve_memory(fixed_bytes + block_bytes + bytes, true);
    backend_bytes = bytes;
}

void open_resource_table(void)
{
    if (!open_resource_file(&file, getpid()))
        raise_error(ERROR_INTERNAL, "could not claim an entry of \"%s\": %s", RESOURCE_FILE, strerror(errno));
    host_usage_callback = update_block_usage;
    host_limit_callback = can_reserve_blocks;
}

void set_memory_limit(uint64_t bytes, uint64_t held_bytes)
{
    host_memory_limit = bytes;
    held_result_bytes = held_bytes;
}

void set_activity(Activity activity)
{
    __atomic_store_n(&file.own_entry->activity, activity, __ATOMIC_SEQ_CST);
}

static bool try_lock_gpu_slot(int slot_count)
{
    for (int slot = 0; slot < slot_count; slot++)
        if (set_lock(FIRST_GPU_SLOT_LOCK + slot, 1, F_WRLCK))
            return true;
    return false;
}

static bool evict_idle_holder(int slot_count)
{
    for (int slot = 0; slot < slot_count; slot++) {
        struct flock holder = {.l_type = F_WRLCK, .l_start = FIRST_GPU_SLOT_LOCK + slot, .l_len = 1};
        if (fcntl(file.descriptor, F_GETLK, &holder) != 0 || holder.l_type == F_UNLCK || holder.l_pid <= 0)
            continue;
        for (UsageEntry *entry = file.table->entries; entry < file.table->entries + file.table->entry_count;
             entry++)
            if (entry->pid == holder.l_pid && evict_if_idle(entry))
                return true;
    }
    return false;
}

bool acquire_gpu_slot(int slot_count, bool can_evict)
{
    if (try_lock_gpu_slot(slot_count))
        return true;
    if (!can_evict || !evict_idle_holder(slot_count))
        return false;
    for (double deadline_ms = get_time_ms() + EVICTION_TIMEOUT_MS; get_time_ms() < deadline_ms; usleep(2000))
        if (try_lock_gpu_slot(slot_count))
            return true;
    return false;
}

void release_gpu_slot(void)
{
    set_lock(FIRST_GPU_SLOT_LOCK, MAX_GPU_SLOTS, F_UNLCK);
}
