/* The Gram matrix on the GPU. Each thread sums one tile over a run of rows, which its neighbors also read. */
#include "fit/solvers/gram.h"

#include "backend/device.h"
#include "runtime/memory.h"
#include "runtime/tuning.h"

static constexpr size_t TILE_WIDTH = 4;
static constexpr size_t MIN_RUN_ROWS = 256;
static constexpr size_t MAX_THREAD_COUNT = (size_t)1 << 19; /* bounds the atomic additions */

DEVICE_INLINE double load_column(GramRows rows, size_t row, size_t column)
{
    return column == 0 ? 1 : column < rows.column_count ? rows.values[row * rows.stride + column] : 0;
}

DEVICE_INLINE double load_origin(GramRows rows, size_t column)
{
    return column > 0 && column < rows.column_count ? rows.origin[column] : 0;
}

DEVICE_INLINE void add_tile(size_t i, GramRows rows, size_t tile_count, size_t run_rows, double *gram)
{
    size_t tile = i % tile_count, first_row = i / tile_count * run_rows;
    size_t right = (size_t)((sqrt(8.0 * (double)tile + 1) - 1) / 2); /* tiles are numbered by columns */
    size_t left = (tile - right * (right + 1) / 2) * TILE_WIDTH;
    right *= TILE_WIDTH;
    double sums[TILE_WIDTH][TILE_WIDTH] = {}, left_origin[TILE_WIDTH], right_origin[TILE_WIDTH];
    for (size_t j = 0; j < TILE_WIDTH; j++) {
        left_origin[j] = load_origin(rows, left + j);
        right_origin[j] = load_origin(rows, right + j);
    }
    for (size_t row = first_row; row < MIN(first_row + run_rows, rows.row_count); row++) {
        double weighted[TILE_WIDTH];
        for (size_t k = 0; k < TILE_WIDTH; k++)
            weighted[k] = (load_column(rows, row, right + k) - right_origin[k]) * rows.weights[row];
        for (size_t j = 0; j < TILE_WIDTH; j++) {
            double value = load_column(rows, row, left + j) - left_origin[j];
            for (size_t k = 0; k < TILE_WIDTH; k++)
                sums[j][k] += value * weighted[k];
        }
    }
    for (size_t j = 0; j < TILE_WIDTH; j++)
        for (size_t k = 0; k < TILE_WIDTH; k++)
            if (left + j <= right + k && right + k < rows.column_count)
                atomic_add_double(&gram[(left + j) * rows.column_count + right + k], sums[j][k]);
}

double *compute_gram_matrix(GramRows rows)
{
    if (BACKEND_MEMORY_SPACE == MEMORY_HOST && !debug_kernels)
        return compute_gram_matrix_on_host(rows);
    size_t side = (rows.column_count + TILE_WIDTH - 1) / TILE_WIDTH, tile_count = side * (side + 1) / 2;
    size_t run_rows = MAX(MIN_RUN_ROWS, rows.row_count / (1 + MAX_THREAD_COUNT / tile_count));
    double *gram = NEW_ZEROED(double, (rows.column_count * rows.column_count));
    LAUNCH(add_tile, (rows.row_count + run_rows - 1) / run_rows * tile_count, rows, tile_count, run_rows,
           gram);
    return (double *)move_block(MEMORY_HOST, gram);
}
