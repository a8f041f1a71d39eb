#include "pg/base/machine.h"

#include <sched.h>
#include <unistd.h>

#include "storage/fd.h"

#define CGROUP_ROOT "/sys/fs/cgroup"

/* The first number in a file, divided by the second if there is one; infinite for "max" or no file. */
static double read_limit(const char *directory, const char *name)
{
    char path[2 * MAXPGPATH], line[64] = "";
    snprintf(path, sizeof path, CGROUP_ROOT "%s/%s", directory, name);
    FILE *file = AllocateFile(path, "r");
    if (file) {
        if (!fgets(line, sizeof line, file))
            line[0] = '\0';
        FreeFile(file);
    }
    char *number_end;
    double limit = strtod(line, &number_end), period = strtod(number_end, nullptr);
    return limit <= 0 ? __builtin_inf() : period > 0 ? limit / period : limit;
}

/* The minimum of the limit `name` over this process's cgroup and its ancestors. */
static double read_cgroup_limit(const char *name)
{
    char line[MAXPGPATH], directory[MAXPGPATH] = "";
    FILE *file = AllocateFile("/proc/self/cgroup", "r");
    while (file && fgets(line, sizeof line, file))
        if (strncmp(line, "0::", 3) == 0)
            strlcpy(directory, line + 3, strcspn(line + 3, "\n") + 1);
    if (file)
        FreeFile(file);

    double min_limit = read_limit(directory, name);
    for (char *slash; (slash = strrchr(directory, '/'));) {
        *slash = '\0';
        double limit = read_limit(directory, name);
        min_limit = Min(min_limit, limit);
    }
    return min_limit;
}

uint64 get_machine_memory(void)
{
    double physical_bytes = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    double v2_limit = read_cgroup_limit("memory.max"),
           v1_limit = read_limit("/memory", "memory.limit_in_bytes");
    return (uint64)Min(physical_bytes, Min(v1_limit, v2_limit));
}

int get_cpu_count(void)
{
    static int cpu_count;
    if (cpu_count == 0) {
        cpu_set_t affinity;
        double affinity_count =
            sched_getaffinity(0, sizeof affinity, &affinity) == 0 ? CPU_COUNT(&affinity) : CPU_SETSIZE;
        double quota = read_cgroup_limit("cpu.max") + 0.5;
        cpu_count = (int)Max(1, Min(affinity_count, quota));
    }
    return cpu_count;
}
