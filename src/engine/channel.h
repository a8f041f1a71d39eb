/* The engine's end of the pipes and the ring. */
#ifndef GPUGRAPH_ENGINE_CHANNEL_H
#define GPUGRAPH_ENGINE_CHANNEL_H

#include "common/error_code.h"
#include "common/protocol.h"
#include "dataset/operations.h"

/* Maps the Control block, checks the library's build id, and fills the free-slot queue. */
void open_channel(void);

/* Blocks for 1 to `max_count` messages, and returns their count. Exits if the pipe is closed. */
size_t receive_messages(Message *messages, size_t max_count);

void check_message_kind(const Message *message, MessageKind expected_kind);

/* Appends ring slots to the free-slot queue. */
void return_slots(const uint32_t *ring_slots, size_t count);

/* `arrays` has ARRAY_COUNT pointers into the memory of `source_backend`, sized by reply->array_bytes. */
void send_reply(const Reply *reply, const void *const *arrays, const Backend *source_backend);

/* Reports `code` and get_error_message() in the Handshake. */
[[noreturn]] void exit_with_error(ErrorCode code);

#endif
