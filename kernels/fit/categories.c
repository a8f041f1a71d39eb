/* Expands category codes to indicator terms. Any values in the two tables are memory-safe. */
#include "fit/categories.h"

#include "backend/device.h"
#include "common/error_code.h"
#include "common/schema.h"
#include "common/size_limits.h"
#include "dataset/dataset.h"
#include "runtime/error.h"
#include "runtime/memory.h"

typedef struct Expansion {
    const double *rows;
    const double *term_indexes;
    size_t term_index_count;
    uint32_t width, expanded_width;
} Expansion;

DEVICE_INLINE bool is_term_index(double value)
{
    return value >= 0 && value < MAX_TERMS;
}

DEVICE_INLINE uint64_t get_term_end(size_t i, const double *term_indexes)
{
    return is_term_index(term_indexes[i]) ? (uint64_t)term_indexes[i] + 1 : 0;
}

uint32_t get_expanded_width(const Job *job)
{
    const Table *categories = get_table(job, TABLE_CATEGORIES);
    uint32_t width = get_table(job, TABLE_OBSERVATIONS)->width;
    if (!has_category_codes(job))
        return width;
    if (categories->row_count + 2 < width)
        raise_error(ERROR_INTERNAL, "the engine received %zu term indexes for rows of width %u",
                    categories->row_count, width);
    return 2 + (uint32_t)REDUCE_MAX(get_term_end, categories->row_count, categories->values);
}

/* `expanded_rows` is zeroed. */
DEVICE_INLINE void expand_row(size_t i, uint32_t lane, Expansion expansion, double *expanded_rows)
{
    const double *row = expansion.rows + i * expansion.width;
    double *expanded_row = expanded_rows + i * expansion.expanded_width;
    uint32_t column_count = expansion.width - 2;
    if (lane == 0) {
        expanded_row[0] = row[0];
        expanded_row[expansion.expanded_width - 1] = row[expansion.width - 1];
    }
    for (uint32_t column = lane; column < column_count; column += LANE_COUNT) {
        double term = expansion.term_indexes[column], value = row[1 + column];
        if (term == NO_TERM && value >= 0 && value < (double)(expansion.term_index_count - column_count)) {
            term = expansion.term_indexes[column_count + (size_t)value];
            value = 1;
        }
        if (is_term_index(term))
            expanded_row[1 + (size_t)term] = value;
    }
}

double *create_expanded_rows(const Job *job, size_t first_row, size_t row_count)
{
    const Table *table = get_table(job, TABLE_OBSERVATIONS), *categories = get_table(job, TABLE_CATEGORIES);
    Expansion expansion = {table->values + first_row * table->width, categories->values,
                           categories->row_count, table->width, get_expanded_width(job)};
    double *expanded_rows = NEW_ZEROED(double, (row_count * expansion.expanded_width));
    LAUNCH_WARPS(expand_row, row_count, expansion, expanded_rows);
    return expanded_rows;
}

void expand_categories(Job *job)
{
    if (!has_category_codes(job))
        return;
    Table *table = get_writable_table(job, TABLE_OBSERVATIONS),
          *categories = get_writable_table(job, TABLE_CATEGORIES);
    uint32_t expanded_width = get_expanded_width(job);
    double *expanded_rows = create_expanded_rows(job, 0, table->row_count);
    RELEASE(table->values);
    table->values = expanded_rows;
    table->width = expanded_width;
    clear_table(categories);
}
