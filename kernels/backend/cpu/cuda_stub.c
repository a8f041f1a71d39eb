/* Replaces backend/cuda in a build without CUDA. open_gpu() raises an error, so the rest is unreachable. */
#include "backend/gpu.h"
#include "common/error_code.h"
#include "common/libraries.h"
#include "runtime/error.h"

int count_gpus(void)
{
    raise_error(ERROR_GPU_UNAVAILABLE, "gpugraph was built without CUDA");
}

GpuInfo describe_gpu(int)
{
    return (GpuInfo){.bytes = (size_t)count_gpus()};
}

void open_gpu(int, void *, size_t)
{
    count_gpus();
}

void load_gpu_libraries(LibrarySet)
{
}

void close_gpu(void)
{
}

void set_current_gpu(void)
{
}

void trim_gpu_memory(void)
{
}

#ifdef GPUGRAPH_FAULTS
bool simulate_gpu_out_of_memory;

void write_illegal_gpu_address(void)
{
}
#endif
