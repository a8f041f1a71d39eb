#include "pg/ipc/engine_errors.h"

#include "common/error_code.h"
#include "common/protocol.h"
#include "pg/base/build_check.h"

void report_engine_error(const Handshake *handshake)
{
    CHECK_FOR_INTERRUPTS();
    ErrorCode error_code = __atomic_load_n(&handshake->error_code, __ATOMIC_ACQUIRE);
    if (error_code != ERROR_NONE)
        require_current_build(&handshake->engine_build_id, ENGINE_PROGRAM);
    char *text = pnstrdup(handshake->error_text, sizeof handshake->error_text);
    switch (error_code) {
    case ERROR_HOST_OUT_OF_MEMORY:
        ereport(ERROR, errcode(ERRCODE_OUT_OF_MEMORY), errmsg("out of memory: %s", text),
                errhint("Pass a smaller input, or have a superuser raise gpugraph.memory_limit."));
    case ERROR_GPU_OUT_OF_MEMORY:
    case ERROR_GPU_UNAVAILABLE:
        ereport(ERROR,
                errcode(error_code == ERROR_GPU_UNAVAILABLE ? ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE
                                                            : ERRCODE_OUT_OF_MEMORY),
                errmsg("could not run on a GPU: %s", text),
                errhint("To use the CPU in such cases, run: SET gpugraph.device = auto"));
    case ERROR_GPU_FAULT:
        ereport(ERROR, errcode(ERRCODE_SYSTEM_ERROR), errmsg("the GPU failed: %s", text),
                errhint("Try again, or first run: SET gpugraph.device = cpu"));
    case ERROR_LIMIT_EXCEEDED:
        ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED), errmsg("%s", text));
    case ERROR_OVERFLOW:
        ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE), errmsg("%s", text),
                errhint("Rescale the columns."));
    case ERROR_INVALID_INPUT:
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("%s", text));
    case ERROR_NONE:
        ereport(ERROR, errcode(ERRCODE_SYSTEM_ERROR), errmsg("the gpugraph engine ended unexpectedly"),
                errdetail("It was killed or stopped, perhaps because the machine ran out of memory."),
                errhint("Try again: the next call starts a new engine."));
    default:
        ereport(ERROR, errcode(ERRCODE_SYSTEM_ERROR), errmsg("the gpugraph engine failed: %s", text));
    }
}

void require_valid_reply(bool condition)
{
    if (!condition)
        ereport(ERROR, errcode(ERRCODE_SYSTEM_ERROR), errmsg("the gpugraph engine sent a malformed reply"),
                errhint("Try again: the next call starts a new engine."));
}
