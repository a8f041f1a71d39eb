#include "fit/weighted_rows.h"

#include "backend/algebra.h"
#include "backend/device.h"
#include "fit/folds.h"
#include "fit/row_statistics.h"
#include "primitives/householder.h"
#include "runtime/memory.h"

Groups create_weighted_rows(const Table *table, uint32_t fold_count, bool intercept)
{
    size_t width = table->width;
    Groups folds = {.group_count = fold_count,
                    .width = table->width,
                    .starts = NEW_ZEROED(uint64_t, fold_count + 1),
                    .rows = NEW(double, (table->row_count * width)),
                    .origins = NEW_ZEROED(double, width),
                    .statistics = NEW_ZEROED(RowStatistics, 1)};
    update_row_statistics(table->values, table->row_count, table->width, nullptr, intercept,
                          folds.statistics);
    if (intercept)
        memcpy(folds.origins, table->values + get_origin_row(*folds.statistics) * width,
               width * sizeof(double));
    uint8_t *fold_ids = assign_folds(table->values, table->row_count, table->width, fold_count);
    for (size_t fold = 0, row_count = 0; fold < fold_count; folds.starts[++fold] = row_count)
        for (size_t i = 0; i < table->row_count; i++) {
            if (fold_ids && fold_ids[i] != fold)
                continue;
            const double *row = table->values + i * width;
            double root_weight = get_row_root_weight(row), *weighted_row = folds.rows + row_count++ * width;
            for (size_t j = 0; j < width; j++)
                weighted_row[j] = get_weighted_value(row, root_weight, folds.origins, j);
        }
    RELEASE(fold_ids);
    return folds;
}

void eliminate_constant(double *rows, size_t row_count, uint32_t width)
{
    double *scratch = NEW(double, width);
    apply_reflection(rows, row_count, width, 0, 1, scratch);
    RELEASE(scratch);
}
