#include "engine/device_choice.h"

#include "common/descriptor.h"
#include "common/error_code.h"
#include "common/libraries.h"
#include "common/schema.h"
#include "dataset/dataset.h"
#include "engine/gpu_start.h"
#include "runtime/error.h"
#include "runtime/memory.h"
#include "runtime/tuning.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

static constexpr double INTERN_KEY_NS = 30;
static constexpr double GPU_OVERHEAD_MS = 0.7; /* the minimum time of a job on a GPU that is ready */

/* Once a ready GPU would have saved a connection's calls this much, CUDA is started for later ones. */
static constexpr double WARM_UP_THRESHOLD_MS = 3;

const Backend *backend = &cpu_backend;

static Job *job;
static const Request *request;
static bool can_move_to_gpu, has_used_gpu;
static char reason[TEXT_BYTES];

[[gnu::format(printf, 1, 2)]] static void set_reason(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    /* NOLINTNEXTLINE(clang-analyzer-security.VAList): the analyzer does not model C23's va_start */
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
}

/* The table that determines the amount of work. */
static const Table *get_main_table(void)
{
    return &job->dataset->tables[algorithms[job->algorithm_id]->tables[0].role];
}

/* Groups are factored without cuSOLVER. */
static LibrarySet get_required_libraries(void)
{
    bool is_grouped = has_column(&get_main_table()->schema, ROLE_GROUP);
    return algorithms[job->algorithm_id]->libraries & ~(is_grouped ? LIBRARY_QR : 0);
}

/* The work is memory-bound, so threads help by the square root of their count. */
static double estimate_cpu_ms(double row_count)
{
    const Table *table = get_main_table();
    /* Each category becomes a term. */
    uint32_t width = MAX(table->width, (uint32_t)job->dataset->tables[TABLE_CATEGORIES].row_count);
    InputSize size = {row_count, width, has_column(&table->schema, ROLE_GROUP),
                      (double)job->dataset->tables[TABLE_STARTS].row_count, job->options};
    double nanoseconds = algorithms[job->algorithm_id]->estimate_cpu_ns(size);
    for (int c = 0; c < table->schema.key_count; c++)
        if (job->dataset->spaces[table->schema.key_spaces[c]].is_interned)
            nanoseconds += INTERN_KEY_NS * row_count;
    double serial_ms = nanoseconds / 1e6;
    return serial_ms / (1 + (sqrt(cpu_thread_count) - 1) * fmin(1, serial_ms / 50));
}

static void move_to_cpu(void)
{
    move_job(job, MEMORY_HOST);
    release_all_blocks(MEMORY_GPU);
    backend = &cpu_backend;
}

void run_with_cpu_fallback(void (*operation)(void *), void *argument)
{
    ErrorCode code = run_with_error_handler(operation, argument);
    if (code == ERROR_NONE)
        return;
    char message[TEXT_BYTES];
    snprintf(message, sizeof message, "%s", get_error_message());
    bool is_gpu_unusable = code == ERROR_GPU_OUT_OF_MEMORY || code == ERROR_GPU_UNAVAILABLE;
    if (code != ERROR_CPU_FALLBACK && !(is_gpu_unusable && request->settings.device == DEVICE_AUTO))
        raise_error(code, "%s", message);
    /* The message of request_cpu_fallback() already has the prefix. */
    set_reason("%s%s", is_gpu_unusable ? "CPU fallback: " : "", message);
    has_used_gpu = !is_gpu_unusable;
    move_to_cpu();
    operation(argument);
}

static void move_to_backend(void *)
{
    move_job(job, backend->memory_space);
}

static void move_to_gpu(void)
{
    can_move_to_gpu = false;
    has_used_gpu = true;
    backend = &cuda_backend;
    run_with_cpu_fallback(move_to_backend, nullptr);
}

static void require_gpu(bool is_input_complete)
{
    GpuState state;
    do {
        start_gpu(&request->settings, get_required_libraries(), SLOT_WAIT);
        state = get_gpu_state(get_required_libraries(), is_input_complete);
    } while (state == GPU_NOT_STARTED);
    if (state == GPU_FAILED) {
        const char *message;
        ErrorCode code = get_gpu_error(&message);
        raise_error(code == ERROR_GPU_FAULT ? ERROR_GPU_UNAVAILABLE : code, "%s", message);
    }
    if (state == GPU_READY) {
        set_reason("gpugraph.device is gpu");
        move_to_gpu();
    }
}

/* An input that far exceeds the planner's estimate is likely to keep growing. */
static double estimate_final_row_count(double received_row_count)
{
    return received_row_count > 2 * request->expected_row_count
               ? 4 * received_row_count
               : fmax(received_row_count, request->expected_row_count);
}

static void choose_device_by_cost(bool is_input_complete)
{
    /* Once the input is complete, only the rows that the streaming reduction kept need work. */
    double row_count =
        is_input_complete ? (double)get_main_table()->row_count : (double)job->dataset->received_row_count;
    double expected_row_count = is_input_complete ? row_count : estimate_final_row_count(row_count);
    double cpu_ms = estimate_cpu_ms(row_count);
    bool should_start_gpu = estimate_cpu_ms(expected_row_count) >
                            estimate_gpu_start_ms(get_required_libraries()) + GPU_OVERHEAD_MS;
    if (should_start_gpu)
        start_gpu(&request->settings, get_required_libraries(), SLOT_EVICT_IDLE);
    GpuState state = get_gpu_state(get_required_libraries(),
                                   is_input_complete && should_start_gpu && cpu_ms > GPU_OVERHEAD_MS);

    double total_cpu_ms = estimate_cpu_ms((double)job->dataset->received_row_count);
    if (state == GPU_FAILED) {
        const char *message;
        can_move_to_gpu = get_gpu_error(&message) == ERROR_NONE;
        set_reason("%s", message);
    } else if (state == GPU_READY && cpu_ms > GPU_OVERHEAD_MS) {
        set_reason("the estimated CPU time exceeds the GPU overhead of %g ms", GPU_OVERHEAD_MS);
        move_to_gpu();
    } else if (total_cpu_ms <= GPU_OVERHEAD_MS) {
        set_reason("the estimated CPU time is below the GPU overhead of %g ms", GPU_OVERHEAD_MS);
    } else {
        set_reason("the estimated remaining CPU time of %.1f ms is below the GPU overhead and startup time",
                   cpu_ms);
    }
}

void update_device_choice(bool is_input_complete)
{
    if (can_move_to_gpu && request->settings.device == DEVICE_GPU)
        require_gpu(is_input_complete);
    else if (can_move_to_gpu)
        choose_device_by_cost(is_input_complete);
}

/* A streaming reduction on the CPU delays the read, and is unnecessary if the GPU is starting. */
bool should_defer_reduction(void)
{
    size_t edge_bytes = get_main_table()->row_count * 2 * sizeof(uint32_t);
    return can_move_to_gpu && algorithms[job->algorithm_id]->family == FAMILY_GRAPH &&
           edge_bytes < request->settings.memory_limit / 16 &&
           get_gpu_state(get_required_libraries(), false) == GPU_STARTING;
}

void begin_device_choice(Job *new_job, const Request *new_request)
{
    job = new_job;
    request = new_request;
    backend = &cpu_backend;
    has_used_gpu = false;
    can_move_to_gpu = request->settings.device != DEVICE_CPU;
    set_reason("gpugraph.device is cpu");
    reset_gpu_error();
}

void report_device_choice(Report *report)
{
    report->is_on_gpu = has_used_gpu;
    snprintf(report->reason, sizeof report->reason, "%s%.200s",
             request->cache.action == CACHE_LOAD ? "the graph is cached; " : "", reason);
}

/* A call that would have been faster on a ready GPU is likely to be followed by another. */
void end_device_choice(void)
{
    static double total_excess_ms;
    double excess_ms =
        can_move_to_gpu ? fmax(0, estimate_cpu_ms((double)job->dataset->received_row_count) - GPU_OVERHEAD_MS)
                        : 0;
    total_excess_ms += excess_ms;
    if (excess_ms > 0 && total_excess_ms > WARM_UP_THRESHOLD_MS)
        start_gpu(&request->settings, get_required_libraries(), SLOT_NO_WAIT);
}
