#include "pg/base/held_memory.h"

#include "common/resource_file.h"

#include "storage/fd.h"

static ResourceFile file;

static void release_result_memory(void *bytes)
{
    __atomic_fetch_sub(&file.own_entry->bytes, *(size_t *)bytes, __ATOMIC_SEQ_CST);
}

void hold_result_memory(size_t bytes)
{
    if (!file.own_entry) {
        if (!open_resource_file(&file, 0))
            ereport(ERROR, errcode_for_file_access(),
                    errmsg("could not claim an entry of \"%s\": %m", RESOURCE_FILE));
        ReserveExternalFD();
    }
    struct {
        MemoryContextCallback callback;
        size_t bytes;
    } *hold = palloc(sizeof *hold);
    hold->callback = (MemoryContextCallback){.func = release_result_memory, .arg = &hold->bytes};
    hold->bytes = bytes;
    __atomic_fetch_add(&file.own_entry->bytes, bytes, __ATOMIC_SEQ_CST);
    MemoryContextRegisterResetCallback(CurrentMemoryContext, &hold->callback);
}

uint64 get_held_result_bytes(void)
{
    return file.own_entry ? file.own_entry->bytes : 0;
}
