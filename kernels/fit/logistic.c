/*
 * Logistic regression on dense rows (weight, x..., y). Newton's method costs the square of the term count for
 * each row, so an ungrouped fit with many terms becomes a sparse fit, whose categories need no expansion.
 */
#include "backend/counting.h"
#include "backend/device.h"
#include "common/error_code.h"
#include "common/schema.h"
#include "common/size_limits.h"
#include "dataset/dataset.h"
#include "dataset/operations.h"
#include "fit/categories.h"
#include "fit/dense.h"
#include "fit/fit_state.h"
#include "fit/result_columns.h"
#include "fit/solvers/log_loss.h"
#include "fit/solvers/newton.h"
#include "fit/sparse.h"
#include "fit/sparse_input.h"
#include "primitives/csr.h"
#include "runtime/error.h"
#include "runtime/memory.h"

/* Between these widths, the choice depends on the shape of the input. */
static constexpr uint32_t MIN_SPARSE_WIDTH = 128;
static constexpr uint32_t MAX_NEWTON_WIDTH = 1024;

static bool should_fit_as_sparse(const Table *table, uint32_t expanded_width)
{
    return expanded_width > MAX_NEWTON_WIDTH ||
           (expanded_width >= MIN_SPARSE_WIDTH &&
            (table->row_count < 2 * (size_t)expanded_width || 4 * table->width < expanded_width));
}

typedef struct EntryArrays {
    uint32_t *rows, *columns;
    double *values;
} EntryArrays;

/* Returns the count of the row's nonzero terms, and stores them from `offset` if `entries` has arrays. */
DEVICE_INLINE uint32_t visit_terms(size_t row, Expansion expansion, EntryArrays entries, uint64_t offset)
{
    uint32_t count = 0;
    for (uint32_t column = 0; column + 2 < expansion.width; column++) {
        double value = expansion.rows[row * expansion.width + 1 + column];
        double term = expansion.term_indexes ? find_term(expansion, column, &value) : column;
        if (value == 0 || !is_term_index(term))
            continue;
        if (entries.rows) {
            entries.rows[offset + count] = (uint32_t)row;
            entries.columns[offset + count] = (uint32_t)term;
            entries.values[offset + count] = value;
        }
        count++;
    }
    return count;
}

DEVICE_INLINE void count_row_entries(size_t row, Expansion expansion, uint32_t *counts)
{
    EntryArrays no_entries = {};
    counts[row] = visit_terms(row, expansion, no_entries, 0);
}

DEVICE_INLINE void store_row(size_t row, Expansion expansion, const uint64_t *offsets, EntryArrays entries,
                             SparseFit fit)
{
    visit_terms(row, expansion, entries, offsets[row]);
    fit.root_weights[row] = sqrt(expansion.rows[row * expansion.width]);
    fit.y[row] = expansion.rows[(row + 1) * expansion.width - 1];
}

static void convert_to_sparse(Job *job)
{
    Expansion expansion = describe_expansion(job, 0);
    size_t row_count = get_table(job, TABLE_OBSERVATIONS)->row_count;
    if (row_count > MAX_NODES)
        raise_error(ERROR_LIMIT_EXCEEDED,
                    "row count is %zu, but the maximum for a logistic fit of %u terms is %d", row_count,
                    expansion.expanded_width - 2, MAX_NODES);
    uint32_t *counts = NEW(uint32_t, row_count);
    uint64_t *offsets = NEW(uint64_t, row_count + 1);
    LAUNCH(count_row_entries, row_count, expansion, counts);
    size_t entry_count = scan_counts(counts, offsets, row_count);
    EntryArrays arrays = {NEW(uint32_t, entry_count), NEW(uint32_t, entry_count), NEW(double, entry_count)};
    SparseFit fit = {};
    fit.y = NEW(double, row_count);
    fit.root_weights = NEW(double, row_count);
    LAUNCH(store_row, row_count, expansion, offsets, arrays, fit);
    Entries entries = {entry_count, arrays.rows, arrays.columns, arrays.values, true};
    if (!get_fit_state(job)->forward.offsets)
        build_sparse_matrices(job, entries, (uint32_t)row_count, expansion.expanded_width - 2);
    RELEASE(counts, offsets, arrays.rows, arrays.columns, arrays.values);
    finish_sparse_input(job, fit);
    discard_table(job, TABLE_OBSERVATIONS);
}

static Fits solve_logistic_fit(Job *job, bool is_grouped)
{
    own_fit_state(job);
    if (get_fit_state(job)->sparse.y)
        return solve_sparse_fit(job, get_fit_state(job)->forward.column_count);
    const Table *table = get_table(job, TABLE_OBSERVATIONS);
    if (!is_grouped && should_fit_as_sparse(table, get_expanded_width(job))) {
        convert_to_sparse(job);
        return solve_sparse_fit(job, get_fit_state(job)->forward.column_count);
    }
    require_binary_response(table->values + table->width - 1, table->width, table->row_count);
    if (is_grouped)
        check_gpu_term_limit(get_expanded_width(job));
    expand_categories(job);
    begin_computing(job);
    return solve_by_newton(job, get_table(job, TABLE_OBSERVATIONS));
}

static void run_logistic_fit(Job *job)
{
    bool is_grouped = has_column(&get_table(job, TABLE_OBSERVATIONS)->schema, ROLE_GROUP);
    add_dense_fit_columns(job, solve_logistic_fit(job, is_grouped), is_grouped);
}

DEFINE_KERNEL(logistic, run_logistic_fit, nullptr);
