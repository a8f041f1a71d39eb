/* Linear algebra on CPU threads. LAPACK runs single-threaded, once per thread, on separate parts. */
#include "backend/algebra.h"
#include "backend/cpu/narrow_qr.h"
#include "backend/cpu/row_selection.h"
#include "backend/csr_matrix.h"
#include "backend/device.h"
#include "runtime/memory.h"
#include "runtime/tuning.h"

#include <lapacke.h>

static constexpr size_t PANEL_WIDTH = 16; /* columns that LAPACK reflects together */
static constexpr size_t TILE_ROWS = 8;
static constexpr size_t MAX_EXTRA_FACTOR_BYTES = (size_t)128 << 20; /* for the parts beyond the first */
static constexpr size_t MAX_PARTS = 64; /* OpenBLAS limits its concurrent callers */

DEVICE_INLINE void multiply_row(size_t row, Csr matrix, const double *x, double *y)
{
    double sums[2] = {0, 0};
    uint64_t entry = matrix.offsets[row], end = matrix.offsets[row + 1];
    for (; entry + 2 <= end; entry += 2) {
        /* The random reads of x make hardware prefetching ineffective. */
        prefetch(matrix.values + entry + 256);
        prefetch(matrix.targets + entry + 512);
        sums[0] += matrix.values[entry] * x[matrix.targets[entry]];
        sums[1] += matrix.values[entry + 1] * x[matrix.targets[entry + 1]];
    }
    y[row] = sums[0] + sums[1] + (entry < end ? matrix.values[entry] * x[matrix.targets[entry]] : 0);
}

void multiply_sparse_vector(Csr *matrix, const double *x, double *y)
{
    size_t rows_per_grain = 1 + GRAIN * matrix->row_count / (matrix->entry_count + matrix->row_count + 1);
    PARALLEL_FOR(matrix->row_count, 4 * rows_per_grain, , FOR_EACH_INDEX multiply_row(i_, *matrix, x, y));
}

/*
 * A block of rows should fit in cache, yet amortize a pass over the R factor. Every call into OpenBLAS takes
 * a global lock, so more threads need larger blocks and fewer calls.
 */
static size_t get_block_row_count(size_t width)
{
    return MAX(49152 * (size_t)MIN(1 + cpu_thread_count / 3, 6) / width, 256);
}

static size_t get_scratch_length(size_t width)
{
    return MAX((get_block_row_count(width) + 2 * PANEL_WIDTH) * width, NARROW_QR_SCRATCH_LENGTH);
}

static void transpose_square(double *matrix, size_t width)
{
    for (size_t i = 0; i < width; i++)
        for (size_t j = 0; j < i; j++)
            SWAP(matrix[i * width + j], matrix[j * width + i]);
}

/* Writes `row_count` weighted rows, from `first_column` on, into a column-major block of `height` rows. */
DEVICE_INLINE void transpose_tile(double *restrict block, size_t height, const double *const *rows,
                                  size_t row_count, size_t width, size_t first_column,
                                  const double *restrict origin)
{
    double root_weights[TILE_ROWS];
    for (size_t i = 0; i < row_count; i++)
        root_weights[i] = origin ? get_row_root_weight(rows[i]) : 1;
    for (size_t j = first_column; j < width; j++)
        for (size_t i = 0; i < row_count; i++)
            block[(j - first_column) * height + i] = get_weighted_value(rows[i], root_weights[i], origin, j);
}

/* Takes the next `height` selected rows. A tile's rows stay in the L1 cache. */
static void transpose_rows(double *restrict block, RowSelection *selection, size_t height, size_t width,
                           size_t first_column)
{
    for (size_t first_row = 0; first_row < height; first_row += TILE_ROWS) {
        const double *rows[TILE_ROWS];
        size_t row_count = MIN(TILE_ROWS, height - first_row);
        take_selected_rows(selection, width, rows, row_count);
        if (row_count == TILE_ROWS) /* a constant unrolls the loops */
            transpose_tile(block + first_row, height, rows, TILE_ROWS, width, first_column,
                           selection->origin);
        else
            transpose_tile(block + first_row, height, rows, row_count, width, first_column,
                           selection->origin);
    }
}

static void update_qr_serially(double *r_factor, size_t width, RowSelection selection, double *scratch)
{
    update_narrow_qr(r_factor, width, &selection, scratch);
    size_t row_count = count_selected_rows(&selection);
    if (row_count == 0)
        return;
    double *block = scratch + 2 * PANEL_WIDTH * width;
    size_t block_count = (row_count + get_block_row_count(width) - 1) / get_block_row_count(width);
    transpose_square(r_factor, width);
    for (size_t b = 0; b < block_count; b++) {
        size_t height = row_count * (b + 1) / block_count - row_count * b / block_count;
        size_t first_column = selection.is_triangular ? selection.next_row : 0,
               column_count = width - first_column;
        transpose_rows(block, &selection, height, width, first_column);
        lapack_int panel_width = (lapack_int)MIN(column_count, width < 128 ? PANEL_WIDTH / 4 : PANEL_WIDTH);
        LAPACKE_dtpqrt_work(LAPACK_COL_MAJOR, (lapack_int)height, (lapack_int)column_count, 0, panel_width,
                            r_factor + first_column * (width + 1), (lapack_int)width, block,
                            (lapack_int)height, scratch, panel_width, scratch + PANEL_WIDTH * width);
    }
    transpose_square(r_factor, width);
}

/* Each thread takes a range of rows, and has a part for each fold. */
void update_fold_qr(QrFactor *factor, const double *rows, size_t row_count, const uint8_t *fold_ids,
                    uint32_t fold_count)
{
    size_t width = factor->width, factor_length = width * width;
    size_t thread_count = MIN((size_t)cpu_thread_count,
                              1 + MAX_EXTRA_FACTOR_BYTES / (fold_count * factor_length * sizeof(double)));
    thread_count =
        MIN(MIN(thread_count, MAX_PARTS), 1 + row_count / select_threshold(get_block_row_count(width), 4));
    size_t part_count = thread_count * fold_count;
    if (part_count > factor->part_count) {
        factor->r_factors =
            resize_block(MEMORY_HOST, factor->r_factors, part_count * factor_length, sizeof(double));
        fill_memory(factor->r_factors + factor->part_count * factor_length, 0,
                    (part_count - factor->part_count) * factor_length * sizeof(double));
        factor->part_count = (uint32_t)part_count;
    }
    double *scratch = NEW(double, (thread_count * get_scratch_length(width)));
#pragma omp parallel for num_threads((int)thread_count)
    for (size_t thread = 0; thread < thread_count; thread++) {
        size_t first = row_count * thread / thread_count, end = row_count * (thread + 1) / thread_count;
        RowSelection selection = {.rows = rows + first * width,
                                  .row_count = end - first,
                                  .fold_ids = fold_ids ? fold_ids + first : nullptr,
                                  .origin = factor->origin};
        for (; selection.fold < fold_count; selection.fold++)
            update_qr_serially(factor->r_factors + (thread * fold_count + selection.fold) * factor_length,
                               width, selection, scratch + thread * get_scratch_length(width));
    }
    RELEASE(scratch);
}

size_t get_qr_batch_rows(uint32_t width)
{
    return select_threshold(MAX((size_t)cpu_thread_count * get_block_row_count(width),
                                ((size_t)4 << 20) / sizeof(double) / width),
                            1);
}

void merge_fold_qr(QrFactor *factor, uint32_t fold_count)
{
    size_t width = factor->width, factor_length = width * width;
    double *scratch = NEW(double, factor->part_count / fold_count / 2 * get_scratch_length(width));
    while (factor->part_count > fold_count) {
        size_t thread_count = factor->part_count / fold_count / 2,
               remaining_count = factor->part_count - thread_count * fold_count;
#pragma omp parallel for num_threads((int)thread_count)
        for (size_t thread = 0; thread < thread_count; thread++)
            for (size_t part = thread * fold_count; part < (thread + 1) * fold_count; part++) {
                RowSelection selection = {.rows =
                                              factor->r_factors + (remaining_count + part) * factor_length,
                                          .row_count = width,
                                          .is_triangular = true};
                update_qr_serially(factor->r_factors + part * factor_length, width, selection,
                                   scratch + thread * get_scratch_length(width));
            }
        factor->part_count = (uint32_t)remaining_count;
    }
    RELEASE(scratch);
}
