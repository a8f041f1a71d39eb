/*
 * Batched tall-and-skinny QR, for groups of any sizes. Groups are split into row blocks, one thread reduces
 * each block to an R factor, and those are the rows of the next pass, until each group is one block. The
 * table has at most UINT32_MAX rows, in any order.
 */
#include "fit/group_factors.h"

#include "backend/algebra.h"
#include "backend/counting.h"
#include "backend/csr_matrix.h"
#include "backend/device.h"
#include "common/error_code.h"
#include "common/schema.h"
#include "fit/row_statistics.h"
#include "primitives/arrays.h"
#include "primitives/csr.h"
#include "primitives/householder.h"
#include "runtime/error.h"
#include "runtime/memory.h"
#include "runtime/tuning.h"

typedef struct RowBlocks {
    size_t block_count;
    size_t max_row_count;    /* rows in a full block */
    uint64_t *first_blocks;  /* of each group */
    uint64_t *output_starts; /* for each block, the first row of its R factor in the next pass */
} RowBlocks;

typedef struct RowRange {
    uint64_t first_row;
    size_t row_count;
} RowRange;

DEVICE_INLINE void copy_origin(size_t i, const double *values, Groups groups)
{
    groups.origins[i] =
        values[get_origin_row(groups.statistics[i / groups.width]) * groups.width + i % groups.width];
}

/* A GPU thread copies one value, so that accesses coalesce. A CPU thread copies a row, without a division. */
HOST_DEVICE size_t get_run_width(size_t width)
{
    return BACKEND_MEMORY_SPACE == MEMORY_GPU ? 1 : width;
}

/* Without an intercept, all groups share one origin of zeros. */
DEVICE_INLINE void gather_values(size_t run, const double *values, const uint32_t *order,
                                 const uint32_t *group_ids, size_t origin_stride, Groups groups)
{
    size_t run_width = get_run_width(groups.width),
           row = BACKEND_MEMORY_SPACE == MEMORY_GPU ? run / groups.width : run;
    size_t first_column = run * run_width - row * groups.width;
    const double *source_row = values + (size_t)order[row] * groups.width;
    const double *origin = groups.origins + group_ids[row] * origin_stride;
    double root_weight = get_row_root_weight(source_row);
    for (size_t j = first_column; j < first_column + run_width; j++)
        groups.rows[row * groups.width + j] = get_weighted_value(source_row, root_weight, origin, j);
}

static Groups sort_rows_by_group(const Table *table, uint32_t group_count, bool intercept)
{
    if (table->row_count > UINT32_MAX)
        raise_error(ERROR_LIMIT_EXCEEDED, "row count is %zu, but the maximum for a grouped fit is %u",
                    (size_t)table->row_count, UINT32_MAX);
    uint32_t *keys = NEW_COPY(uint32_t, get_key_ids(table, ROLE_GROUP), table->row_count),
             *order = create_identity(table->row_count);
    Csr group_rows = group_into_csr(&keys, &order, table->row_count, group_count);
    size_t origin_stride = intercept ? table->width : 0,
           origin_size = MAX(group_count * origin_stride, table->width);
    Groups groups = {group_count,
                     table->width,
                     group_rows.offsets,
                     NEW(double, table->row_count * table->width),
                     NEW_ZEROED(double, origin_size),
                     NEW_ZEROED(RowStatistics, group_count)};
    update_row_statistics(table->values, table->row_count, table->width, get_key_ids(table, ROLE_GROUP),
                          intercept, groups.statistics);
    LAUNCH(copy_origin, group_count * origin_stride, table->values, groups);
    LAUNCH(gather_values, table->row_count * table->width / get_run_width(table->width), table->values, order,
           keys, origin_stride, groups);
    RELEASE(keys, order);
    return groups;
}

DEVICE_INLINE void count_row_blocks(size_t group, Groups groups, size_t max_row_count, uint32_t *counts)
{
    counts[group] = (uint32_t)((get_group_row_count(group, groups) + max_row_count - 1) / max_row_count);
}

DEVICE_INLINE RowRange get_block_rows(size_t block, Groups groups, RowBlocks blocks)
{
    uint32_t group = find_segment(blocks.first_blocks, groups.group_count, block);
    uint64_t first_row = groups.starts[group] + (block - blocks.first_blocks[group]) * blocks.max_row_count;
    RowRange range = {first_row, MIN(blocks.max_row_count, groups.starts[group + 1] - first_row)};
    return range;
}

DEVICE_INLINE void count_output_rows(size_t block, Groups groups, RowBlocks blocks, uint32_t *counts)
{
    size_t row_count = get_block_rows(block, groups, blocks).row_count;
    counts[block] = (uint32_t)MIN(row_count, groups.width);
}

DEVICE_FUNCTION void factor_row_block(size_t block, Groups groups, RowBlocks blocks, double *next_rows)
{
    RowRange range = get_block_rows(block, groups, blocks);
    size_t width = groups.width, output_row_count = MIN(range.row_count, width);
    double *rows = groups.rows + range.first_row * width,
           *output = next_rows + blocks.output_starts[block] * width;
    for (size_t j = 0; j < output_row_count; j++)
        apply_reflection(rows + j * width, range.row_count - j, width, j, j + 1, output);
    for (size_t i = 0; i < output_row_count * width; i++)
        output[i] = rows[i];
}

DEVICE_INLINE void update_group_start(size_t group, RowBlocks blocks, uint64_t *starts)
{
    starts[group] = blocks.output_starts[blocks.first_blocks[group]];
}

/* Runs one pass, and returns its block count. */
static size_t factor_row_blocks(Groups *groups)
{
    RowBlocks blocks = {0, MAX(4 * (size_t)groups->width, select_threshold(128, 0)),
                        NEW(uint64_t, groups->group_count + 1), nullptr};
    uint32_t *counts = NEW(uint32_t, groups->group_count);
    LAUNCH(count_row_blocks, groups->group_count, *groups, blocks.max_row_count, counts);
    blocks.block_count = scan_counts(counts, blocks.first_blocks, groups->group_count);
    RESERVE(counts, blocks.block_count);
    blocks.output_starts = NEW(uint64_t, blocks.block_count + 1);
    LAUNCH(count_output_rows, blocks.block_count, *groups, blocks, counts);
    size_t output_row_count = scan_counts(counts, blocks.output_starts, blocks.block_count);

    double *next_rows = NEW(double, (output_row_count * groups->width));
    LAUNCH_HEAVY(factor_row_block, blocks.block_count, *groups, blocks, next_rows);
    LAUNCH(update_group_start, groups->group_count + 1, blocks, groups->starts);
    RELEASE(counts, blocks.first_blocks, blocks.output_starts, groups->rows);
    groups->rows = next_rows;
    return blocks.block_count;
}

Groups factor_groups(const Table *table, uint32_t group_count, bool intercept)
{
    Groups groups = sort_rows_by_group(table, group_count, intercept);
    while (factor_row_blocks(&groups) > group_count) {
    }
    return groups;
}
