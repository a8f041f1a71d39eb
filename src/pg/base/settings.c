#include "pg/base/settings.h"

#include "pg/base/machine.h"

#include <limits.h>

#include "utils/guc.h"

int progress_interval_ms = 10000;

static int device = DEVICE_AUTO;
static int gpu_index = -1;
static int thread_count;
static int memory_limit_kb;
static int cache_size_kb = -1;
static int gpu_slot_count = 4;
static int idle_timeout_ms = 60000;
static bool debug_kernels;
#ifdef GPUGRAPH_FAULTS
static char *fault;
#endif

constexpr int MIN_MEMORY_LIMIT_KB = 1024;

static int compute_default_memory_limit_kb(void)
{
    double available_bytes = (double)get_machine_memory() - (double)NBuffers * BLCKSZ;
    return (int)Min(INT_MAX, Max(MIN_MEMORY_LIMIT_KB, available_bytes / 2 / (1 << 20) * 1024)) / 1024 * 1024;
}

static void define_integer_setting(const char *name, const char *short_description, int *value, int min_value,
                                   int max_value, GucContext context, int unit)
{
    DefineCustomIntVariable(name, short_description, nullptr, value, *value, min_value, max_value, context,
                            unit, nullptr, nullptr, nullptr);
}

void define_settings(void)
{
    static const struct config_enum_entry devices[] = {{"auto", DEVICE_AUTO, false},
                                                       {"cpu", DEVICE_CPU, false},
                                                       {"gpu", DEVICE_GPU, false},
                                                       {nullptr, 0, false}};
    DefineCustomEnumVariable("gpugraph.device", "Device to compute on; auto selects the faster one.", nullptr,
                             &device, DEVICE_AUTO, devices, PGC_USERSET, 0, nullptr, nullptr, nullptr);
    memory_limit_kb = compute_default_memory_limit_kb();
    define_integer_setting("gpugraph.gpu_index",
                           "Index of the GPU to use; -1 selects the one with the most free memory.",
                           &gpu_index, -1, 1023, PGC_USERSET, 0);
    define_integer_setting("gpugraph.threads", "CPU threads per call; 0 uses the available CPUs.",
                           &thread_count, 0, MAX_THREADS, PGC_SUSET, 0);
    define_integer_setting("gpugraph.memory_limit", "Maximum total host memory of the server's engines.",
                           &memory_limit_kb, MIN_MEMORY_LIMIT_KB, INT_MAX, PGC_SUSET, GUC_UNIT_KB);
    define_integer_setting("gpugraph.cache_size",
                           "Memory that a connection may keep for graphs that it has read; 0 disables the "
                           "cache, and -1 is an eighth of gpugraph.memory_limit.",
                           &cache_size_kb, -1, INT_MAX, PGC_USERSET, GUC_UNIT_KB);
    define_integer_setting("gpugraph.max_gpu_connections",
                           "Maximum number of connections that use a GPU concurrently.", &gpu_slot_count, 0,
                           MAX_GPU_SLOTS, PGC_SUSET, 0);
    define_integer_setting("gpugraph.idle_timeout",
                           "Time after which an idle engine exits; 0 disables the timeout.", &idle_timeout_ms,
                           0, INT_MAX, PGC_USERSET, GUC_UNIT_MS);
    define_integer_setting("gpugraph.progress_interval",
                           "Time between progress notices of a long call; 0 disables them.",
                           &progress_interval_ms, 0, INT_MAX, PGC_USERSET, GUC_UNIT_MS);
    DefineCustomBoolVariable(
        "gpugraph.debug_kernels", "Lowers size thresholds so that small inputs use the parallel code paths.",
        nullptr, &debug_kernels, false, PGC_USERSET, GUC_NOT_IN_SAMPLE, nullptr, nullptr, nullptr);
#ifdef GPUGRAPH_FAULTS
    DefineCustomStringVariable("gpugraph.fault", "A fault to inject, as phase:action.", nullptr, &fault, "",
                               PGC_USERSET, GUC_NOT_IN_SAMPLE, nullptr, nullptr, nullptr);
#endif
    MarkGUCPrefixReserved("gpugraph");
}

uint64 get_cache_size(void)
{
    return (uint64)(cache_size_kb < 0 ? memory_limit_kb / 8 : Min(cache_size_kb, memory_limit_kb)) * 1024;
}

Settings get_current_settings(void)
{
    int default_thread_count = Max(1, Min(get_cpu_count(), max_parallel_workers));
    Settings settings = {.device = (uint32)device,
                         .gpu_index = gpu_index,
                         .thread_count = thread_count > 0 ? thread_count : default_thread_count,
                         .gpu_slot_count = gpu_slot_count,
                         .idle_timeout_ms = idle_timeout_ms,
                         .memory_limit = (uint64)memory_limit_kb * 1024,
                         .cache_size = get_cache_size(),
                         .debug_kernels = debug_kernels};
#ifdef GPUGRAPH_FAULTS
    strlcpy(settings.fault, fault, sizeof settings.fault);
#endif
    return settings;
}
