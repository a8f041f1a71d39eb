/* Building compressed sparse rows. */
#ifndef GPUGRAPH_CSR_H
#define GPUGRAPH_CSR_H

#include "backend/csr_matrix.h"
#include "backend/device.h"
#include "primitives/segments.h"
#include "runtime/owner.h"

typedef struct Entries {
    size_t count;
    const uint32_t *rows;
    const uint32_t *columns;
    const double *values;  /* nullptr for all ones */
    bool sort_by_row_only; /* so only duplicates that are adjacent within a row are merged */
} Entries;

typedef enum DuplicatePolicy {
    DUPLICATES_KEEP,
    DUPLICATES_DROP, /* one entry without a value */
    DUPLICATES_SUM,
    DUPLICATES_MIN
} DuplicatePolicy;

/* Sorts the two arrays by row. The result keeps duplicates, and its targets are `*targets`. */
Csr group_into_csr(uint32_t **rows, uint32_t **targets, size_t count, uint32_t row_count);

/* Sorts by row and column and merges duplicates. A non-null `entry_rows` receives each entry's row. */
Csr merge_into_csr(Entries entries, uint32_t row_count, uint32_t column_count, DuplicatePolicy duplicates,
                   uint32_t **entry_rows);

/* Registers the arrays of `csr` with `owner`. */
void own_csr(Owner *owner, Csr *csr);
void release_csr(Csr *csr);

DEVICE_INLINE uint64_t get_degree(Csr csr, size_t row)
{
    return csr.offsets[row + 1] - csr.offsets[row];
}

#endif
