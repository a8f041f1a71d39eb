#include "pg/ipc/shared_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "storage/fd.h"

static void close_shared_file(void *argument)
{
    const SharedFile *file = argument;
    if (file->mapping)
        munmap(file->mapping, file->bytes);
    if (file->descriptor >= 0)
        close(file->descriptor);
    ReleaseExternalFD();
}

static SharedFile *allocate_shared_file(void)
{
    SharedFile *file = palloc(sizeof *file);
    MemoryContextCallback *callback = palloc(sizeof *callback);
    *file = (SharedFile){.owner_pid = MyProcPid, .descriptor = -1};
    *callback = (MemoryContextCallback){.func = close_shared_file, .arg = file};
    ReserveExternalFD();
    MemoryContextRegisterResetCallback(CurrentMemoryContext, callback);
    return file;
}

SharedFile *create_shared_file(void)
{
    SharedFile *file = allocate_shared_file();
    file->descriptor = memfd_create("gpugraph result", MFD_CLOEXEC);
    if (file->descriptor < 0)
        ereport(ERROR, errcode_for_file_access(), errmsg("could not create shared memory for a result: %m"));
    return file;
}

SharedFile *attach_shared_file(const SharedFile *leader_file)
{
    SharedFile *file = allocate_shared_file();
    char *path = psprintf("/proc/%d/fd/%d", leader_file->owner_pid, leader_file->descriptor);
    file->is_writable = leader_file->is_writable;
    file->descriptor = open(path, (file->is_writable ? O_RDWR : O_RDONLY) | O_CLOEXEC);
    if (file->descriptor < 0)
        ereport(ERROR, errcode(ERRCODE_SYSTEM_ERROR),
                errmsg("a parallel worker could not open the result \"%s\": %m", path),
                errhint("Workers need /proc. To run without them, SET max_parallel_workers_per_gather = 0."));
    file->bytes = leader_file->bytes;
    map_shared_file(file);
    return file;
}

/* Writing, unlike storing through a mapping, reports a lack of memory as an error and not as SIGBUS. */
void append_to_shared_file(SharedFile *file, const void *bytes, size_t byte_count)
{
    errno = ENOSPC;
    if (pwrite(file->descriptor, bytes, byte_count, (off_t)file->bytes) != (ssize_t)byte_count)
        ereport(ERROR, errcode(ERRCODE_OUT_OF_MEMORY),
                errmsg("could not extend a shared result to %zu bytes: %m", file->bytes + byte_count));
    file->bytes += byte_count;
}

size_t align_shared_file(SharedFile *file)
{
    append_to_shared_file(file, (char[MAXIMUM_ALIGNOF]){}, MAXALIGN(file->bytes) - file->bytes);
    return file->bytes;
}

char *map_shared_file(SharedFile *file)
{
    if (file->bytes == 0) /* cannot be mapped */
        append_to_shared_file(file, "", 1);
    char *mapping = mmap(nullptr, file->bytes, PROT_READ | (file->is_writable ? PROT_WRITE : 0), MAP_SHARED,
                         file->descriptor, 0);
    if (mapping == MAP_FAILED)
        ereport(ERROR, errcode(ERRCODE_OUT_OF_MEMORY),
                errmsg("could not map a shared result of %zu bytes: %m", file->bytes));
    file->mapping = mapping;
    return mapping;
}
