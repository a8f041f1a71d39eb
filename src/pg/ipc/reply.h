/* Receives a reply into the backend's own memory, where the engine cannot change it once it is checked. */
#ifndef GPUGRAPH_PG_REPLY_H
#define GPUGRAPH_PG_REPLY_H

#include "pg/base/compat.h"

#include "common/protocol.h"
#include "pg/ipc/channel.h"
#include "pg/ipc/shared_file.h"

/* Allocates the ARRAY_COUNT `arrays` in the current memory context. */
/* With a `file`, the arrays of a final reply are written to it, and it is mapped. */
Reply receive_reply(Channel *channel, void **arrays, SharedFile *file);

#endif
