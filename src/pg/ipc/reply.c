#include "pg/ipc/reply.h"

#include "common/cache_protocol.h"
#include "common/size_limits.h"
#include "pg/base/held_memory.h"
#include "pg/ipc/engine_errors.h"

#include <sys/mman.h>

#include "utils/memutils.h"

constexpr size_t HUGE_PAGE_BYTES = 2 << 20;

/* Huge pages avoid most of the page faults of a large result. */
static void *allocate_array(size_t bytes)
{
    char *array = MemoryContextAllocHuge(CurrentMemoryContext, bytes);
    size_t unaligned_bytes = -(uintptr_t)array % HUGE_PAGE_BYTES;
    if (bytes >= unaligned_bytes + HUGE_PAGE_BYTES)
        madvise(array + unaligned_bytes, (bytes - unaligned_bytes) / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES,
                MADV_HUGEPAGE);
    return array;
}

static void check_window(Channel *channel, uint64 checksum, size_t offset, size_t total_bytes)
{
    require_valid_reply(checksum == compute_window_checksum(channel->control, offset / WINDOW_BYTES,
                                                            Min(WINDOW_BYTES, total_bytes - offset)));
}

Reply receive_reply(Channel *channel, void **arrays, SharedFile *file)
{
    uint64 checksum = wait_for_window(channel);
    Reply reply = channel->control->reply;
    require_valid_reply(reply.column_count <= MAX_RESULT_COLUMNS);
    reply.report.reason[TEXT_BYTES - 1] = '\0';
    size_t total_bytes = 0, offset = 0;
    for (size_t array = 0; array < ARRAY_COUNT; array++) {
        require_valid_reply(reply.array_bytes[array] <= MaxAllocHugeSize / ARRAY_COUNT);
        total_bytes += reply.array_bytes[array];
    }
    check_window(channel, checksum, offset, total_bytes);

    hold_result_memory(total_bytes);
    file = reply.unranked_spaces || !has_result(reply.cache_status) ? nullptr : file;
    size_t file_offsets[ARRAY_COUNT];
    for (size_t array = 0; array < ARRAY_COUNT; array++) {
        size_t array_bytes = reply.array_bytes[array];
        if (file)
            file_offsets[array] = align_shared_file(file);
        else
            arrays[array] = allocate_array(array_bytes);
        for (size_t copied_bytes = 0; copied_bytes < array_bytes;) {
            size_t bytes = Min(array_bytes - copied_bytes, WINDOW_BYTES - offset % WINDOW_BYTES);
            const char *source = get_window(channel->control, offset / WINDOW_BYTES) + offset % WINDOW_BYTES;
            if (file)
                append_to_shared_file(file, source, bytes);
            else
                memcpy((char *)arrays[array] + copied_bytes, source, bytes);
            copied_bytes += bytes;
            offset += bytes;
            if (offset % WINDOW_BYTES != 0 || offset == total_bytes)
                continue;
            if (offset + (WINDOW_COUNT - 1) * WINDOW_BYTES < total_bytes)
                send_message(channel, (Message){.kind = MESSAGE_WINDOW_READ});
            check_window(channel, wait_for_window(channel), offset, total_bytes);
        }
    }
    char *mapping = file ? map_shared_file(file) : nullptr;
    for (size_t array = 0; mapping && array < ARRAY_COUNT; array++)
        arrays[array] = mapping + file_offsets[array];
    return reply;
}
