#include "engine/faults.h"

#include "backend/gpu.h"
#include "engine/control.h"
#include "engine/gpu_start.h"
#include "engine/resource_table.h"
#include "runtime/memory.h"

#ifdef GPUGRAPH_FAULTS

#include <stdio.h>
#include <string.h>
#include <unistd.h>

static bool should_inject_fault(Phase phase, const char *action)
{
    static const char *const phase_names[PHASE_COUNT] = {"start", "read", "build", "compute", "reply"};
    char fault[64];
    snprintf(fault, sizeof fault, "%s:%s", phase_names[phase], action);
    return is_fault_set(fault);
}

void inject_fault(Phase phase)
{
    if (should_inject_fault(phase, "kill"))
        raise(SIGKILL);
    if (should_inject_fault(phase, "stop"))
        raise(SIGSTOP);
    while (should_inject_fault(phase, "hang"))
        pause();
    if (should_inject_fault(phase, "host_full")) {
        set_memory_limit(0, 0);
        allocate_block(MEMORY_HOST, 1, 1);
    }
    simulate_gpu_out_of_memory =
        should_inject_fault(phase, "device_full") || (simulate_gpu_out_of_memory && phase != PHASE_START);
    if (should_inject_fault(phase, "illegal_address") && get_gpu_state(0, true) == GPU_READY)
        write_illegal_gpu_address();
}

#endif
