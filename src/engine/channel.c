#include "engine/channel.h"

#include "backend/device.h"
#include "common/build_id.h"
#include "common/handshake.h"
#include "engine/control.h"
#include "runtime/error.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void send_bytes(int fd, const void *data, size_t byte_count)
{
    if (write(fd, data, byte_count) != (ssize_t)byte_count)
        _exit(EXIT_FAILURE);
}

[[noreturn]] static void exit_with_message(uint32_t code, const char *message)
{
    Handshake *handshake = &control->handshake;
    snprintf(handshake->error_text, sizeof handshake->error_text, "%s", message);
    __atomic_store_n(&handshake->error_code, code, __ATOMIC_RELEASE);
    for (int fd = FD_FREE_SLOTS; fd < FD_END; fd++)
        close(fd); /* now, since exiting with gigabytes mapped is slow */
    _exit(EXIT_FAILURE);
}

void open_channel(void)
{
    control = mmap(nullptr, SHARED_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, FD_RING, 0);
    if (control == MAP_FAILED) {
        fputs(ENGINE_PROGRAM " must be started by the gpugraph extension\n", stderr);
        _exit(EXIT_FAILURE);
    }
    control->handshake.engine_build_id = current_build_id;
    if (!is_current_build(&control->handshake.library_build_id))
        exit_with_message(
            BUILD_MISMATCH_ERROR_CODE,
            "this connection has loaded another build of gpugraph than the installed one; reconnect");
    uint32_t ring_slots[RING_SLOT_COUNT];
    for (uint32_t slot = 0; slot < RING_SLOT_COUNT; slot++)
        ring_slots[slot] = slot;
    return_slots(ring_slots, RING_SLOT_COUNT);
}

size_t receive_messages(Message *messages, size_t max_count)
{
    ssize_t bytes = read(FD_COMMANDS, messages, max_count * sizeof(Message));
    if (bytes <= 0)
        _exit(EXIT_SUCCESS);
    if ((size_t)bytes % sizeof(Message) != 0)
        raise_error(ERROR_INTERNAL, "truncated message of %zu bytes, expected %zu",
                    (size_t)bytes % sizeof(Message), sizeof(Message));
    return (size_t)bytes / sizeof(Message);
}

void check_message_kind(const Message *message, MessageKind expected_kind)
{
    if (message->kind != expected_kind)
        raise_error(ERROR_INTERNAL, "unexpected message type %u, expected %u", message->kind, expected_kind);
}

void return_slots(const uint32_t *ring_slots, size_t count)
{
    if (count > 0)
        send_bytes(FD_FREE_SLOTS, ring_slots, count * sizeof *ring_slots);
}

static void wait_for_free_window(size_t window)
{
    if (window < WINDOW_COUNT)
        return;
    Message message;
    receive_messages(&message, 1);
    check_message_kind(&message, MESSAGE_WINDOW_READ);
}

static void publish_window(size_t window, size_t bytes)
{
    uint64_t checksum = compute_window_checksum(control, window, bytes);
    if (is_fault_set("reply:garble"))
        *(bytes > 0 ? get_window(control, window) + bytes / 2 : control->reply.report.reason) ^= 0x10;
    send_bytes(FD_REPLIES, &checksum, is_fault_set("reply:truncate") ? sizeof checksum / 2 : sizeof checksum);
}

void send_reply(const Reply *reply, const void *const *arrays, const Backend *source_backend)
{
    control->reply = *reply;
    size_t window = 0, filled_bytes = 0;
    for (size_t array = 0; array < ARRAY_COUNT; array++) {
        for (size_t sent_bytes = 0; sent_bytes < reply->array_bytes[array];) {
            if (filled_bytes == WINDOW_BYTES) {
                publish_window(window, filled_bytes);
                wait_for_free_window(++window);
                filled_bytes = 0;
            }
            size_t remaining_bytes = reply->array_bytes[array] - sent_bytes;
            size_t bytes = MIN(remaining_bytes, WINDOW_BYTES - filled_bytes);
            source_backend->download(get_window(control, window) + filled_bytes,
                                     (const char *)arrays[array] + sent_bytes, bytes);
            sent_bytes += bytes;
            filled_bytes += bytes;
        }
    }
    publish_window(window, filled_bytes);
}

void exit_with_error(ErrorCode code)
{
    exit_with_message(code, get_error_message());
}
