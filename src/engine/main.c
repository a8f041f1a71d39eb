/* The engine's main loop: it serves calls until gpugraph.idle_timeout expires or another engine evicts it. */
#include "common/error_code.h"
#include "common/protocol.h"
#include "common/resource_file.h"
#include "engine/call.h"
#include "engine/channel.h"
#include "engine/control.h"
#include "engine/devices.h"
#include "engine/gpu_start.h"
#include "engine/graph_store.h"
#include "engine/resource_table.h"
#include "runtime/error.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

static constexpr int TRIM_DELAY_MS = 2000; /* GPU memory is cached this long for the next call */

/* Only interrupts ppoll(). */
static void handle_yield_signal(int)
{
}

static void detach_from_server(void)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}); /* a core dump would go to the data directory */
    int score_fd = open("/proc/self/oom_score_adj", O_WRONLY);
    dprintf(score_fd, "1000");
    close(score_fd);

    sigset_t blocked_signals;
    sigemptyset(&blocked_signals);
    sigaddset(&blocked_signals, SIGNAL_YIELD_GPU);
    sigprocmask(SIG_BLOCK, &blocked_signals, nullptr);
    signal(SIGNAL_YIELD_GPU, handle_yield_signal);
}

/* As poll(), with SIGNAL_YIELD_GPU unblocked. A `timeout_ms` of 0 means no timeout. */
static int poll_commands(int timeout_ms)
{
    sigset_t empty_mask;
    sigemptyset(&empty_mask);
    struct timespec timeout = {timeout_ms / 1000, timeout_ms % 1000 * 1000000L};
    return ppoll(&(struct pollfd){FD_COMMANDS, POLLIN, 0}, 1, timeout_ms ? &timeout : nullptr, &empty_mask);
}

static void wait_for_request(int timeout_ms)
{
    set_activity(ACTIVITY_IDLE);
    bool should_trim = timeout_ms == 0 || timeout_ms > TRIM_DELAY_MS;
    int poll_result = poll_commands(should_trim ? TRIM_DELAY_MS : timeout_ms);
    if (poll_result == 0 && should_trim) {
        move_graphs_to_host();
        trim_idle_gpu();
        poll_result = poll_commands(timeout_ms ? timeout_ms - TRIM_DELAY_MS : 0);
    }
    /* The backend sets ENGINE_IDLE after it has read the reply, which may not have happened yet. */
    while (poll_result <= 0) {
        if (__sync_bool_compare_and_swap(&control->state, ENGINE_IDLE, ENGINE_RETIRED))
            _exit(EXIT_SUCCESS);
        poll_result = poll_commands(10);
    }
    set_activity(ACTIVITY_READING);
}

static void serve_requests(void *)
{
    open_resource_table();
    for (;;) {
        Message message;
        receive_messages(&message, 1);
        int idle_timeout_ms = control->request.settings.idle_timeout_ms;

        if (message.kind == MESSAGE_BEGIN)
            serve_call();
        else if (message.kind == MESSAGE_LIST_DEVICES)
            list_devices();
        else
            raise_error(ERROR_INTERNAL, "unexpected message type %u, expected %u or %u", message.kind,
                        MESSAGE_BEGIN, MESSAGE_LIST_DEVICES);
        wait_for_request(idle_timeout_ms);
    }
}

int main(void)
{
    open_channel();
    detach_from_server();
    exit_with_error(run_with_error_handler(serve_requests, nullptr));
}
