/* Refuses a result that gpugraph.memory_limit could not hold, before its columns are allocated. */
#ifndef GPUGRAPH_RESULT_LIMIT_H
#define GPUGRAPH_RESULT_LIMIT_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* gpugraph.memory_limit, in bytes. */
extern uint64_t host_memory_limit;

/* Counts each row twice, because the engine and the backend both hold it during the reply. */
uint64_t get_max_result_rows(size_t row_bytes);

/* Raises an error if `min_row_count`, a lower bound, exceeds get_max_result_rows(). */
void check_result_rows(uint64_t min_row_count, size_t row_bytes);

#ifdef __cplusplus
}
#endif

#endif
