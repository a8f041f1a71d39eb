/*
 * The fast path, which appends the rows of a page one column at a time. If a value is invalid or needs
 * special handling, the rows go one by one through edge_rows.c or fit_rows.c instead.
 */
#ifndef GPUGRAPH_PG_PAGE_BATCH_H
#define GPUGRAPH_PG_PAGE_BATCH_H

#include "pg/base/compat.h"

#include "pg/reader/writer.h"

/* The address of one field in tuple i of a page is starts[i] + offset. */
typedef struct FieldView {
    const char *const *starts;
    int offset;
} FieldView;

bool can_use_page_batches(const Writer *writer);

/* `views` has one entry per field, none NULL or toasted. Appends all rows, or none and returns false. */
[[nodiscard]] bool try_append_page_rows(Writer *writer, const FieldView *views, int row_count);

#endif
