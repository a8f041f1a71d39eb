/* The Gram matrix on CPU threads. BLAS runs single-threaded, once per thread, on separate parts. */
#include "backend/device.h"
#include "fit/solvers/gram.h"
#include "runtime/memory.h"
#include "runtime/tuning.h"

#include <cblas.h>

static constexpr size_t BLOCK_ROWS = 512;
static constexpr size_t MAX_PARTS = 64; /* OpenBLAS limits its concurrent callers */
static constexpr size_t MAX_EXTRA_BYTES = (size_t)128 << 20;

static void add_part(GramRows rows, size_t first_row, size_t end_row, double *restrict block, double *gram)
{
    size_t width = rows.column_count;
    for (; first_row < end_row; first_row += BLOCK_ROWS) {
        size_t height = MIN(BLOCK_ROWS, end_row - first_row);
        for (size_t i = 0; i < height; i++) {
            const double *row = rows.values + (first_row + i) * rows.stride;
            double root_weight = block[i * width] = sqrt(rows.weights[first_row + i]);
            for (size_t j = 0; j < width; j += 8)
                prefetch(row + 4 * rows.stride + j);
            for (size_t j = 1; j < width; j++)
                block[i * width + j] = (row[j] - rows.origin[j]) * root_weight;
        }
        cblas_dsyrk(CblasRowMajor, CblasUpper, CblasTrans, (int)width, (int)height, 1, block, (int)width, 1,
                    gram, (int)width);
    }
}

double *compute_gram_matrix_on_host(GramRows rows)
{
    size_t length = rows.column_count * rows.column_count, block_length = BLOCK_ROWS * rows.column_count;
    size_t part_count = MIN(MIN((size_t)cpu_thread_count, MAX_PARTS), 1 + rows.row_count / (4 * BLOCK_ROWS));
    part_count = MIN(part_count, 1 + MAX_EXTRA_BYTES / sizeof(double) / length);
    double *grams = NEW_ZEROED(double, (part_count * length)),
           *blocks = NEW(double, (part_count * block_length));
#pragma omp parallel for num_threads((int)part_count)
    for (size_t part = 0; part < part_count; part++)
        add_part(rows, rows.row_count * part / part_count, rows.row_count * (part + 1) / part_count,
                 blocks + part * block_length, grams + part * length);
    for (size_t part = 1; part < part_count; part++)
        for (size_t i = 0; i < length; i++)
            grams[i] += grams[part * length + i];
    RELEASE(blocks);
    return grams;
}
