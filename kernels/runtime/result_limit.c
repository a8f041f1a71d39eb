#include "runtime/result_limit.h"

#include "common/error_code.h"
#include "runtime/error.h"

uint64_t host_memory_limit = UINT64_MAX;

uint64_t get_max_result_rows(size_t row_bytes)
{
    return host_memory_limit / (2 * row_bytes);
}

void check_result_rows(uint64_t min_row_count, size_t row_bytes)
{
    if (min_row_count > get_max_result_rows(row_bytes))
        raise_error(
            ERROR_HOST_OUT_OF_MEMORY,
            "the result has at least %ju rows, and a gpugraph.memory_limit of %ju MB holds at most %ju",
            (uintmax_t)min_row_count, (uintmax_t)(host_memory_limit >> 20),
            (uintmax_t)get_max_result_rows(row_bytes));
}
