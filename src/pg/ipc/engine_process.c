#include "pg/ipc/engine_process.h"

#include "common/build_id.h"
#include "common/cache_protocol.h"
#include "pg/base/held_memory.h"
#include "pg/base/settings.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "storage/fd.h"
#include "storage/ipc.h"

constexpr int MAX_ENGINES = 32;
constexpr int EXIT_TIMEOUT_MS = 40; /* an engine with gigabytes of memory takes longer, and is reaped later */

typedef struct Engine {
    volatile pid_t pid; /* 0 once reaped */
    volatile bool is_in_use;
    bool has_reserved_fds;
    bool may_have_graphs;
    int gpu_index;
    Channel channel; /* open if it has a control block */
} Engine;

static Engine engines[MAX_ENGINES];

static void close_descriptors(int *fds)
{
    for (int i = 0; i < CHANNEL_FD_COUNT; i++) {
        if (fds[i] >= 0)
            close(fds[i]);
        fds[i] = -1;
    }
}

static void close_channel(Channel *channel)
{
    if (!channel->control)
        return;
    munmap(channel->control, SHARED_BYTES);
    channel->control = nullptr;
    close_descriptors(channel->fds);
}

static void reap_engines(int)
{
    int saved_errno = errno, status = 0;
    for (Engine *engine = engines; engine < engines + MAX_ENGINES; engine++) {
        pid_t waited_pid = engine->pid ? waitpid(engine->pid, &status, WNOHANG | WUNTRACED) : 0;
        if (waited_pid > 0 && WIFSTOPPED(status))
            kill(engine->pid, SIGKILL); /* a stopped engine would block its call forever */
        else if (waited_pid != 0)
            engine->pid = 0;
        if (!engine->pid && !engine->is_in_use)
            close_channel(&engine->channel);
    }
    errno = saved_errno;
}

static void set_sigchld_blocked(bool is_blocked)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    sigprocmask(is_blocked ? SIG_BLOCK : SIG_UNBLOCK, &signals, nullptr);
}

static void kill_engine(Engine *engine)
{
    set_sigchld_blocked(true);
    if (engine->pid)
        kill(engine->pid, SIGKILL);
    close_channel(&engine->channel);
    engine->is_in_use = false;
    set_sigchld_blocked(false);
}

static void stop_engines(int, Datum)
{
    for (Engine *engine = engines; engine < engines + MAX_ENGINES; engine++)
        kill_engine(engine);
    set_sigchld_blocked(true);
    for (Engine *engine = engines; engine < engines + MAX_ENGINES; engine++)
        while (engine->pid && waitpid(engine->pid, nullptr, 0) < 0 && errno == EINTR) {
        }
}

static void install_sigchld_handler(void)
{
    static bool is_installed;
    if (is_installed)
        return;
    on_proc_exit(stop_engines, 0);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = reap_engines, .sa_flags = SA_RESTART}, nullptr);
    is_installed = true;
}

/* `engine_fds` are at least FD_END, so that dup2() to their final numbers cannot overwrite one of them. */
static bool open_descriptors(int *backend_fds, int *engine_fds)
{
    backend_fds[0] = memfd_create("gpugraph", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (backend_fds[0] < 0 || ftruncate(backend_fds[0], SHARED_BYTES) != 0 ||
        fcntl(backend_fds[0], F_ADD_SEALS, F_SEAL_SHRINK) != 0)
        return false;
    engine_fds[0] = fcntl(backend_fds[0], F_DUPFD_CLOEXEC, FD_END);
    if (engine_fds[0] < 0)
        return false;
    for (int i = 1; i < CHANNEL_FD_COUNT; i++) {
        int pipe_fds[2], is_engine_writer = FD_RING + i != FD_COMMANDS;
        if (pipe2(pipe_fds, O_CLOEXEC) != 0)
            return false;
        backend_fds[i] = pipe_fds[!is_engine_writer];
        engine_fds[i] = fcntl(pipe_fds[is_engine_writer], F_DUPFD_CLOEXEC, FD_END);
        close(pipe_fds[is_engine_writer]);
        if (engine_fds[i] < 0 || fcntl(backend_fds[i], F_SETFL, O_NONBLOCK) != 0)
            return false;
    }
    return true;
}

/* getenv() returns the first definition of a name, so the overrides come first. */
static char **build_engine_environment(void)
{
    static char *const overrides[] = {
        "OPENBLAS_NUM_THREADS=1",        /* the engine calls OpenBLAS from several threads */
        "GOMP_SPINCOUNT=4000",           /* idle threads must soon yield their CPUs to the readers */
        "CUDA_DEVICE_MAX_CONNECTIONS=1", /* enough for one stream, and halves context creation time */
    };
    int variable_count = 0;
    while (environ[variable_count])
        variable_count++;
    char **variables = (char **)palloc(sizeof overrides + (variable_count + 1) * sizeof(char *));
    memcpy((void *)variables, (const void *)overrides, sizeof overrides);
    memcpy((void *)(variables + lengthof(overrides)), (const void *)environ,
           (variable_count + 1) * sizeof(char *));
    return variables;
}

/* In a new process group, since a cancel signal is sent to the backend's process group. */
static int spawn_engine(pid_t *pid, char *path, char **environment, const int *engine_fds)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int i = 0; i < CHANNEL_FD_COUNT; i++)
        posix_spawn_file_actions_adddup2(&actions, engine_fds[i], FD_RING + i);
    posix_spawn_file_actions_addclosefrom_np(&actions, FD_END);

    posix_spawnattr_t attributes;
    sigset_t no_signals, all_signals;
    sigemptyset(&no_signals);
    sigfillset(&all_signals);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &no_signals);
    posix_spawnattr_setsigdefault(&attributes, &all_signals);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP);

    int error = posix_spawn(pid, path, &actions, &attributes, (char *[]){path, nullptr}, environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

static void start_engine(Engine *engine)
{
    char *path = psprintf("%s/" ENGINE_PROGRAM, pkglib_path), **environment = build_engine_environment();
    for (int i = 0; i < CHANNEL_FD_COUNT && !engine->has_reserved_fds; i++)
        ReserveExternalFD();
    engine->has_reserved_fds = true;

    Channel channel = {MAP_FAILED, {-1, -1, -1, -1}};
    int engine_fds[CHANNEL_FD_COUNT] = {-1, -1, -1, -1};
    pid_t pid = 0;
    set_sigchld_blocked(true);
    if (open_descriptors(channel.fds, engine_fds))
        channel.control = mmap(nullptr, SHARED_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, channel.fds[0], 0);
    int error = errno;
    if (channel.control != MAP_FAILED) {
        channel.control->handshake.library_build_id = current_build_id;
        error = spawn_engine(&pid, path, environment, engine_fds);
    }
    close_descriptors(engine_fds);
    if (error == 0) {
        engine->pid = pid;
        engine->channel = channel;
        engine->may_have_graphs = false;
        engine->is_in_use = true;
    } else {
        close_channel(&channel);
    }
    set_sigchld_blocked(false);
    errno = error;
    if (error != 0)
        ereport(ERROR, errcode(ERRCODE_SYSTEM_ERROR), errmsg("could not start \"%s\": %m", path));
}

static bool try_claim_engine(Engine *engine, int gpu_index)
{
    set_sigchld_blocked(true);
    reap_engines(SIGCHLD);
    bool is_idle = engine->channel.control && !engine->is_in_use;
    engine->is_in_use |= is_idle;
    set_sigchld_blocked(false);
    if (!is_idle)
        return false;
    if (engine->gpu_index == gpu_index &&
        __sync_bool_compare_and_swap(&engine->channel.control->state, ENGINE_IDLE, ENGINE_BUSY))
        return true;
    kill_engine(engine);
    return false;
}

static pg_noinline Engine *acquire_engine(int gpu_index)
{
    install_sigchld_handler();
    for (Engine *engine = engines; engine < engines + MAX_ENGINES; engine++)
        if (engine->pid && try_claim_engine(engine, gpu_index))
            return engine;
    for (;; pg_usleep(1000)) {
        bool has_exiting_engine = false;
        for (Engine *engine = engines; engine < engines + MAX_ENGINES; engine++) {
            if (!engine->pid && !engine->is_in_use) {
                start_engine(engine);
                engine->gpu_index = gpu_index;
                return engine;
            }
            has_exiting_engine |= !engine->is_in_use;
        }
        if (!has_exiting_engine)
            ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                    errmsg("the nesting depth of gpugraph calls exceeds the limit of %d", MAX_ENGINES));
        CHECK_FOR_INTERRUPTS();
    }
}

void run_with_engine(Request request, void (*callback)(Channel *, void *), void *argument)
{
    request.settings = get_current_settings();
    request.settings.held_result_bytes = get_held_result_bytes();
    for (Engine *other = engines; other < engines + MAX_ENGINES; other++)
        request.settings.is_nested |= other->is_in_use;

    Engine *const engine = acquire_engine(request.settings.gpu_index);
    Control *control = engine->channel.control;
    control->request = request;
    engine->may_have_graphs |= request.cache.action == CACHE_STORE;
    memset(&control->input_state, 0, sizeof control->input_state);
    control->is_computing = false;
    control->iteration_count = 0;
    PG_TRY();
    {
        callback(&engine->channel, argument);
    }
    PG_CATCH();
    {
        kill_engine(engine);
        for (int elapsed_ms = 0; engine->pid && elapsed_ms < EXIT_TIMEOUT_MS; elapsed_ms++)
            pg_usleep(1000);
        PG_RE_THROW();
    }
    PG_END_TRY();
    __atomic_store_n(&control->state, ENGINE_IDLE, __ATOMIC_SEQ_CST);
    engine->is_in_use = false;
    if (!engine->pid)
        kill_engine(engine);
}

void stop_engines_with_graphs(void)
{
    for (Engine *engine = engines; engine < engines + MAX_ENGINES; engine++)
        if (engine->may_have_graphs && !engine->is_in_use)
            kill_engine(engine);
}
