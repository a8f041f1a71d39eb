#include "engine/gpu_start.h"

#include "backend/gpu.h"
#include "engine/control.h"
#include "engine/resource_table.h"
#include "runtime/clock.h"
#include "runtime/error.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* Measured on an H200 with CUDA 13. */
static constexpr int CONTEXT_MS = 180;
static constexpr int SPARSE_LIBRARY_MS = 100;
static constexpr int QR_LIBRARY_MS = 200;
static constexpr size_t CONTEXT_HOST_BYTES = (size_t)80 << 20;

/* The startup thread owns this while `is_thread_running`. */
static struct {
    Settings settings;
    LibrarySet libraries;
    SlotWaitPolicy wait_policy;
    bool is_opening, is_open, is_absent;
    LibrarySet loaded_libraries;
    ErrorCode error_code;
    char error_message[TEXT_BYTES];
} gpu;

static pthread_t startup_thread;
static bool is_thread_running, is_context_reserved;
static double expected_ready_ms;

static void wait_for_gpu_slot(void)
{
    if (gpu.settings.gpu_slot_count == 0)
        raise_error(ERROR_GPU_UNAVAILABLE, "gpugraph.max_gpu_connections is 0");
    while (!acquire_gpu_slot(gpu.settings.gpu_slot_count, gpu.wait_policy != SLOT_NO_WAIT)) {
        if (gpu.wait_policy != SLOT_WAIT)
            raise_error(ERROR_GPU_UNAVAILABLE,
                        "gpugraph.max_gpu_connections is %d, and other connections hold all GPU slots",
                        gpu.settings.gpu_slot_count);
        if (gpu.settings.is_nested)
            return;
        usleep(5000);
    }
}

static void initialize_gpu(void *)
{
    if (!gpu.is_open) {
        wait_for_gpu_slot();
        gpu.is_absent = true;
        count_gpus();
        gpu.is_absent = false;
        gpu.is_opening = true;
        open_gpu(gpu.settings.gpu_index, get_ring(control), RING_BYTES);
        gpu.is_opening = false;
        gpu.is_open = true;
    }
    set_current_gpu();
    load_gpu_libraries(gpu.libraries);
    gpu.loaded_libraries |= gpu.libraries;
}

static void record_gpu_error(ErrorCode error_code)
{
    gpu.error_code = error_code;
    if (error_code != ERROR_NONE)
        snprintf(gpu.error_message, sizeof gpu.error_message, "%s", get_error_message());
}

static void *run_startup_thread(void *)
{
    record_gpu_error(run_with_error_handler(initialize_gpu, nullptr));
    if (gpu.is_opening)
        close_gpu();
    gpu.is_opening = false;
    if (!gpu.is_open)
        release_gpu_slot();
    return nullptr;
}

/* A call that can use the CPU instead does not wait for the context's memory. */
static void reserve_context_memory(void *wait_policy)
{
    add_fixed_usage(CONTEXT_HOST_BYTES, *(SlotWaitPolicy *)wait_policy == SLOT_WAIT);
    is_context_reserved = true;
}

static bool is_gpu_ready(LibrarySet libraries)
{
    return gpu.is_open && !(libraries & ~gpu.loaded_libraries);
}

GpuState get_gpu_state(LibrarySet libraries, bool should_wait)
{
    if (is_thread_running) {
        if ((should_wait ? pthread_join(startup_thread, nullptr)
                         : pthread_tryjoin_np(startup_thread, nullptr)) != 0)
            return GPU_STARTING;
        is_thread_running = false;
        if (gpu.is_open) {
            set_current_gpu();
        } else {
            add_fixed_usage(-CONTEXT_HOST_BYTES, false);
            is_context_reserved = false;
        }
        /* An error from a warm-up, or for other libraries, does not apply to this call. */
        if (!gpu.is_absent && (gpu.wait_policy == SLOT_NO_WAIT || gpu.libraries != libraries))
            gpu.error_code = ERROR_NONE;
    }
    return is_gpu_ready(libraries) ? GPU_READY : gpu.error_code != ERROR_NONE ? GPU_FAILED : GPU_NOT_STARTED;
}

void reset_gpu_error(void)
{
    if (!is_thread_running && !gpu.is_absent)
        gpu.error_code = ERROR_NONE;
}

double estimate_gpu_start_ms(LibrarySet libraries)
{
    if (is_thread_running)
        return expected_ready_ms - get_time_ms();
    libraries &= ~gpu.loaded_libraries;
    return (gpu.is_open ? 0 : CONTEXT_MS) + (libraries & LIBRARY_SPARSE ? SPARSE_LIBRARY_MS : 0) +
           (libraries & LIBRARY_QR ? QR_LIBRARY_MS : 0);
}

void start_gpu(const Settings *settings, LibrarySet libraries, SlotWaitPolicy wait_policy)
{
    if (get_gpu_state(libraries, false) != GPU_NOT_STARTED)
        return;
    if (!is_context_reserved)
        record_gpu_error(run_with_error_handler(reserve_context_memory, &wait_policy));
    if (!is_context_reserved)
        return;
    gpu.settings = *settings;
    gpu.libraries = libraries;
    gpu.wait_policy = wait_policy;
    expected_ready_ms = get_time_ms() + estimate_gpu_start_ms(libraries);
    int error = pthread_create(&startup_thread, nullptr, run_startup_thread, nullptr);
    if (error != 0)
        raise_error(ERROR_HOST_OUT_OF_MEMORY, "could not create the GPU startup thread: %s", strerror(error));
    is_thread_running = true;
}

ErrorCode get_gpu_error(const char **message)
{
    *message = gpu.error_message;
    return gpu.error_code;
}

void trim_idle_gpu(void)
{
    if (get_gpu_state(0, false) == GPU_READY)
        trim_gpu_memory();
}
