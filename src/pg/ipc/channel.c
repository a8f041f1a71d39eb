#include "pg/ipc/channel.h"

#include "pg/base/build_check.h"
#include "pg/ipc/engine_errors.h"
#include "pg/ipc/progress.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "pgstat.h"
#include "storage/latch.h"

constexpr int PROGRESS_CHECK_MS = 50;

static void receive_bytes(Channel *channel, int fd, void *bytes, size_t byte_count)
{
    for (;;) {
        CHECK_FOR_INTERRUPTS();
        ssize_t read_byte_count = read(CHANNEL_FD(channel, fd), bytes, byte_count);
        if (read_byte_count == (ssize_t)byte_count)
            return;
        require_valid_reply(read_byte_count <= 0);
        if (read_byte_count == 0 || (errno != EAGAIN && errno != EINTR))
            report_engine_error(&channel->control->handshake);
        WaitLatchOrSocket(MyLatch, WL_LATCH_SET | WL_SOCKET_READABLE | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH,
                          CHANNEL_FD(channel, fd), PROGRESS_CHECK_MS, PG_WAIT_EXTENSION);
        ResetLatch(MyLatch);
        report_progress(channel->control, fd == FD_FREE_SLOTS);
    }
}

char *acquire_ring_slot(Channel *channel, Message *message)
{
    receive_bytes(channel, FD_FREE_SLOTS, &message->slot, sizeof message->slot);
    require_valid_reply(message->slot < RING_SLOT_COUNT);
    return get_ring(channel->control) + message->slot * RING_SLOT_BYTES;
}

/* Never blocks: the pipe's capacity exceeds the number of messages in flight. */
void send_message(Channel *channel, Message message)
{
    if (write(CHANNEL_FD(channel, FD_COMMANDS), &message, sizeof message) != sizeof message)
        report_engine_error(&channel->control->handshake);
}

uint64 wait_for_window(Channel *channel)
{
    uint64 checksum;
    receive_bytes(channel, FD_REPLIES, &checksum, sizeof checksum);
    return checksum;
}

ChannelAddress get_channel_address(Channel *channel)
{
    ChannelAddress address = {
        .build_id = current_build_id, .leader_channel = channel, .leader_pid = MyProcPid};
    for (int i = 0; i < CHANNEL_FD_COUNT; i++) {
        struct stat status;
        if (fstat(channel->fds[i], &status) != 0)
            ereport(ERROR, errcode(ERRCODE_SYSTEM_ERROR),
                    errmsg("could not stat the gpugraph engine's pipe: %m"));
        address.fds[i] = channel->fds[i];
        address.devices[i] = status.st_dev;
        address.inodes[i] = status.st_ino;
    }
    return address;
}

static int reopen_leader_fd(const ChannelAddress *address, int fd, int mode)
{
    int i = fd - FD_RING;
    struct stat status;
    int new_fd =
        open(psprintf("/proc/%d/fd/%d", address->leader_pid, address->fds[i]), mode | O_NONBLOCK | O_CLOEXEC);
    if (new_fd < 0 || fstat(new_fd, &status) != 0 || status.st_dev != address->devices[i] ||
        status.st_ino != address->inodes[i])
        ereport(
            ERROR, errcode(ERRCODE_SYSTEM_ERROR),
            errmsg("a parallel worker could not connect to the gpugraph engine"),
            errhint(
                "Workers need /proc. To read without them, run: SET max_parallel_workers_per_gather = 0"));
    return new_fd;
}

/* A worker reads one input and then exits, which closes these descriptors. */
Channel *open_channel_at(const ChannelAddress *address)
{
    static Channel worker_channel;
    require_current_build(&address->build_id, "a parallel worker's library");
    if (address->leader_pid == MyProcPid)
        return address->leader_channel;
    if (!worker_channel.control) {
        CHANNEL_FD(&worker_channel, FD_FREE_SLOTS) = reopen_leader_fd(address, FD_FREE_SLOTS, O_RDONLY);
        CHANNEL_FD(&worker_channel, FD_COMMANDS) = reopen_leader_fd(address, FD_COMMANDS, O_WRONLY);
        void *mapping = mmap(nullptr, SHARED_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED,
                             reopen_leader_fd(address, FD_RING, O_RDWR), 0);
        if (mapping == MAP_FAILED)
            ereport(ERROR, errcode(ERRCODE_OUT_OF_MEMORY),
                    errmsg("could not map the gpugraph engine's ring: %m"));
        worker_channel.control = mapping;
        __atomic_fetch_add(&worker_channel.control->input_state.worker_count, 1, __ATOMIC_RELAXED);
    }
    return &worker_channel;
}
