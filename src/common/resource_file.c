#include "common/resource_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

bool set_resource_lock(const ResourceFile *file, off_t offset, off_t length, short type)
{
    return fcntl(file->descriptor, F_SETLK,
                 &(struct flock){.l_type = type, .l_start = offset, .l_len = length}) == 0;
}

static bool claim_entry(ResourceFile *file, pid_t engine_pid)
{
    off_t index = 0;
    while (!set_resource_lock(file, index, 1, F_WRLCK))
        if (++index == MAX_USAGE_ENTRIES)
            return false;
    errno = posix_fallocate(file->descriptor, 0, sizeof(ResourceTable));
    ResourceTable *table =
        errno ? MAP_FAILED
              : mmap(nullptr, sizeof *table, PROT_READ | PROT_WRITE, MAP_SHARED, file->descriptor, 0);
    if (table == MAP_FAILED)
        return false;
    file->table = table;
    file->own_entry = &table->entries[index];
    *file->own_entry = (UsageEntry){.pid = engine_pid};
    for (uint64_t entry_count; (entry_count = table->entry_count) <= (uint64_t)index;)
        __sync_bool_compare_and_swap(&table->entry_count, entry_count, (uint64_t)index + 1);
    return true;
}

bool open_resource_file(ResourceFile *file, pid_t engine_pid)
{
    file->descriptor = open(RESOURCE_FILE, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (file->descriptor < 0)
        return false;
    if (claim_entry(file, engine_pid))
        return true;
    close(file->descriptor);
    return false;
}
