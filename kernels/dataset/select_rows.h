/* Chooses the rows of a result that a Selection requests. */
#ifndef GPUGRAPH_SELECT_ROWS_H
#define GPUGRAPH_SELECT_ROWS_H

#include "common/selection.h"
#include "dataset/job.h"

typedef struct RowList {
    size_t count;
    uint64_t *indexes; /* NULL for the first `count` rows */
} RowList;

RowList select_rows(const Job *job, const Selection *selection);

#endif
