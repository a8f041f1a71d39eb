/* A backend's or parallel worker's connection to an engine. Every wait is interruptible. */
#ifndef GPUGRAPH_PG_CHANNEL_H
#define GPUGRAPH_PG_CHANNEL_H

#include "pg/base/compat.h"

#include "common/build_id.h"
#include "common/protocol.h"

#define CHANNEL_FD_COUNT (FD_END - FD_RING)
#define CHANNEL_FD(channel, fd) ((channel)->fds[(fd) - FD_RING])

typedef struct Channel {
    Control *control;
    int fds[CHANNEL_FD_COUNT];
} Channel;

/* Lets a worker open the leader's channel. The inodes detect descriptor numbers that were reused. */
typedef struct ChannelAddress {
    BuildId build_id; /* first in every build: a worker loads the installed library, not the leader's */
    Channel *leader_channel;
    pid_t leader_pid;
    int fds[CHANNEL_FD_COUNT];
    uint64 devices[CHANNEL_FD_COUNT];
    uint64 inodes[CHANNEL_FD_COUNT];
} ChannelAddress;

ChannelAddress get_channel_address(Channel *channel);
Channel *open_channel_at(const ChannelAddress *address);

/* Waits for a free ring slot, stores its index in `message`, and returns its address. */
char *acquire_ring_slot(Channel *channel, Message *message);
void send_message(Channel *channel, Message message);

/* Waits for the next window of a reply, and returns its checksum. */
uint64 wait_for_window(Channel *channel);

#endif
