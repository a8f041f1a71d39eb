#include "dataset/operations.h"

#include "dataset/append.h"
#include "dataset/groups.h"

#define DECLARE_KERNEL(name) extern const Kernel BACKEND_SYMBOL(name##_kernel);
FOR_EACH_ALGORITHM(DECLARE_KERNEL)

#define LIST_KERNEL(name) &BACKEND_SYMBOL(name##_kernel),
static const Kernel *const kernels[] = {FOR_EACH_ALGORITHM(LIST_KERNEL)};

const Backend BACKEND_SYMBOL(backend) = {
    BACKEND_MEMORY_SPACE, append_chunk,    number_keys,        merge_equal_keys, separate_groups, kernels,
    reduce_result,        download_memory, synchronize_device,
};
