/*
 * The host memory usage and GPU slots of a server's processes, in one mapped file. A process owns a usage
 * entry or a GPU slot by locking one byte, so the kernel releases both however the process exits.
 */
#ifndef GPUGRAPH_RESOURCE_FILE_H
#define GPUGRAPH_RESOURCE_FILE_H

#include <stdint.h>
#include <sys/types.h>

/* Relative to the data directory. Base backups skip pg_stat_tmp. */
#define RESOURCE_FILE "pg_stat_tmp/gpugraph.resources"
#define MAX_USAGE_ENTRIES 8192

/* Stored in the shared file, so the values never change. */
typedef enum Activity {
    ACTIVITY_READING, /* depends on its backend, which can block on a lock or a nested call */
    ACTIVITY_IDLE,
    ACTIVITY_FINISHING, /* will release its memory, or wait for more, whatever other backends do */
    ACTIVITY_WAITING    /* for memory */
} Activity;

/* Processes of different builds share the file, so this layout never changes. */
typedef struct UsageEntry {
    uint64_t bytes;
    int32_t pid; /* of an engine, and 0 for a backend's results */
    uint32_t activity;
} UsageEntry;

typedef struct ResourceTable {
    uint64_t entry_count;
    UsageEntry entries[MAX_USAGE_ENTRIES];
} ResourceTable;

typedef struct ResourceFile {
    int descriptor;
    ResourceTable *table;
    UsageEntry *own_entry;
} ResourceFile;

/* Claims an entry until the process exits. False, with errno set, on failure. */
[[nodiscard]] bool open_resource_file(ResourceFile *file, pid_t engine_pid);

/* Does not wait. `type` is F_WRLCK or F_UNLCK. */
bool set_resource_lock(const ResourceFile *file, off_t offset, off_t length, short type);

#endif
