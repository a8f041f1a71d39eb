/*
 * Appends a record as one row for each of its values, or as an isolated node if it has none. The fields are
 * the id, then the columns of match_on.
 */
#ifndef GPUGRAPH_PG_RECORD_ROWS_H
#define GPUGRAPH_PG_RECORD_ROWS_H

#include "pg/base/compat.h"

#include "pg/reader/page_batch.h"
#include "pg/reader/writer.h"

void append_record_row(Writer *writer, const Datum *values, const bool *nulls);

/* Its address marks a NULL in the views of try_append_record_page(). */
extern const char null_field;

/* As try_append_page_rows(), except that fields may be NULL. */
[[nodiscard]] bool try_append_record_page(Writer *writer, const FieldView *views, int row_count);

#endif
