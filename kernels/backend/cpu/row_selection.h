/* The rows that one thread adds to one R factor. */
#ifndef GPUGRAPH_ROW_SELECTION_H
#define GPUGRAPH_ROW_SELECTION_H

#include <stddef.h>
#include <stdint.h>

/* The rows of one fold, among those from `next_row` to `row_count`. They are row-major. */
typedef struct RowSelection {
    const double *rows;
    size_t next_row, row_count;
    const uint8_t *fold_ids; /* NULL for all rows */
    size_t fold;
    const double *origin; /* as in a QrFactor */
    bool is_triangular;   /* row i is zero left of column i, so the work on those zeros can be skipped */
} RowSelection;

static inline bool is_selected(const RowSelection *selection, size_t row)
{
    return !selection->fold_ids || selection->fold_ids[row] == selection->fold;
}

static inline size_t count_selected_rows(const RowSelection *selection)
{
    size_t count = 0;
    for (size_t row = selection->next_row; row < selection->row_count; row++)
        count += is_selected(selection, row);
    return count;
}

/* Advances past the next `count` selected rows, which must exist, and stores their addresses. */
static inline void take_selected_rows(RowSelection *selection, size_t width, const double **rows,
                                      size_t count)
{
    size_t row = selection->next_row;
    for (size_t i = 0; i < count; i++) {
        while (!is_selected(selection, row))
            row++;
        rows[i] = selection->rows + row++ * width;
    }
    selection->next_row = row;
}

#endif
