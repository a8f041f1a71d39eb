#include "primitives/csr_host.h"

#include "backend/device.h"
#include "primitives/segments.h"
#include "runtime/memory.h"
#include "runtime/tuning.h"

#include <omp.h>

static constexpr size_t MIN_ENTRIES_PER_COUNTER = 4; /* bounds the size of the private arrays */
static constexpr size_t SCATTER_CHUNK_ENTRIES = 16384;
static constexpr size_t PREFETCH_DISTANCE = 16;

/* For each part of the entries, a cursor for each row of the matrix that is built. */
typedef struct Cursors {
    size_t part_count, row_count;
    uint64_t *positions;
} Cursors;

static size_t choose_part_count(size_t entry_count, size_t counter_count)
{
    return MIN((size_t)choose_thread_count(entry_count, GRAIN),
               1 + entry_count / (MIN_ENTRIES_PER_COUNTER * counter_count + 1));
}

static Cursors create_cursors(size_t part_count, size_t row_count)
{
    return (Cursors){part_count, row_count, NEW_ZEROED(uint64_t, (part_count * row_count))};
}

#define FOR_EACH_PART(part_count)                                                                            \
    PRAGMA(omp parallel for num_threads((int)(part_count)))                                                  \
    for (size_t part = 0; part < (part_count); part++)

/* Converts the counts in `cursors` to positions, and allocates the matrix. */
static Csr allocate_counted_matrix(Cursors cursors, uint32_t column_count)
{
    Csr matrix = {.row_count = (uint32_t)cursors.row_count,
                  .column_count = column_count,
                  .offsets = NEW(uint64_t, cursors.row_count + 1)};
    for (size_t row = 0; row < cursors.row_count; row++) {
        matrix.offsets[row] = matrix.entry_count;
        for (size_t part = 0; part < cursors.part_count; part++) {
            uint64_t *position = &cursors.positions[part * cursors.row_count + row], count = *position;
            *position = matrix.entry_count;
            matrix.entry_count += count;
        }
    }
    matrix.offsets[matrix.row_count] = matrix.entry_count;
    matrix.targets = NEW(uint32_t, matrix.entry_count);
    matrix.values = NEW(double, matrix.entry_count);
    return matrix;
}

/* Stable. A run of one row updates its cursor once, since inputs are often ordered by row. */
static Csr group_by_row(Entries entries, uint32_t row_count, uint32_t column_count)
{
    Cursors cursors = create_cursors(choose_part_count(entries.count, row_count), row_count);
    FOR_EACH_PART(cursors.part_count)
    {
        uint64_t *counts = cursors.positions + part * row_count;
        size_t end = entries.count * (part + 1) / cursors.part_count;
        for (size_t i = entries.count * part / cursors.part_count; i < end;) {
            size_t first = i++;
            while (i < end && entries.rows[i] == entries.rows[first])
                i++;
            counts[entries.rows[first]] += i - first;
        }
    }
    Csr matrix = allocate_counted_matrix(cursors, column_count);
    FOR_EACH_PART(cursors.part_count)
    {
        uint64_t *positions = cursors.positions + part * row_count;
        size_t end = entries.count * (part + 1) / cursors.part_count;
        for (size_t i = entries.count * part / cursors.part_count; i < end;) {
            uint64_t row = entries.rows[i], position = positions[row];
            if (i + 2 * PREFETCH_DISTANCE < end) {
                prefetch(&positions[entries.rows[i + 2 * PREFETCH_DISTANCE]]);
                prefetch(&matrix.targets[positions[entries.rows[i + PREFETCH_DISTANCE]]]);
                prefetch(&matrix.values[positions[entries.rows[i + PREFETCH_DISTANCE]]]);
            }
            for (; i < end && entries.rows[i] == row; i++, position++) {
                matrix.targets[position] = entries.columns[i];
                matrix.values[position] = entries.values[i];
            }
            positions[row] = position;
        }
    }
    RELEASE(cursors.positions);
    return matrix;
}

/* Whole rows, whose entries run from `first_entry` to `end_entry`. */
typedef struct RowPart {
    size_t first_row, end_row;
    uint64_t first_entry, end_entry;
} RowPart;

static RowPart *split_rows(Csr matrix, size_t part_count)
{
    RowPart *parts = NEW(RowPart, part_count);
    for (size_t part = 0, row = 0; part < part_count; part++) {
        size_t end_row = part + 1 == part_count ? matrix.row_count
                                                : find_segment(matrix.offsets, matrix.row_count,
                                                               matrix.entry_count * (part + 1) / part_count);
        parts[part] = (RowPart){row, end_row, matrix.offsets[row], matrix.offsets[end_row]};
        row = end_row;
    }
    return parts;
}

/* Compacts the part toward its first entry. `latest_ends` is zeroed, and has an element for each column. */
static void merge_part(Csr matrix, RowPart *part, uint64_t *restrict latest_ends, uint64_t *restrict counts)
{
    uint64_t end = part->first_entry, entry = end;
    for (size_t row = part->first_row; row < part->end_row; row++) {
        uint64_t row_start = end,
                 row_end = row + 1 < part->end_row ? matrix.offsets[row + 1] : part->end_entry;
        matrix.offsets[row] = row_start;
        for (; entry < row_end; entry++) {
            uint32_t column = matrix.targets[entry];
            if (latest_ends[column] > row_start) {
                matrix.values[latest_ends[column] - 1] += matrix.values[entry];
                continue;
            }
            matrix.targets[end] = column;
            matrix.values[end] = matrix.values[entry];
            latest_ends[column] = ++end;
            counts[column]++;
        }
    }
    part->end_entry = end;
}

/* Closes the gaps that merge_part() leaves between the parts. */
static void join_parts(Csr *matrix, const RowPart *parts, size_t part_count)
{
    uint64_t end = 0;
    for (const RowPart *part = parts; part < parts + part_count; part++) {
        uint64_t gap = part->first_entry - end, count = part->end_entry - part->first_entry;
        if (gap > 0) {
            memmove(matrix->targets + end, matrix->targets + part->first_entry, count * sizeof(uint32_t));
            memmove(matrix->values + end, matrix->values + part->first_entry, count * sizeof(double));
            for (size_t row = part->first_row; row < part->end_row; row++)
                matrix->offsets[row] -= gap;
        }
        end += count;
    }
    matrix->offsets[matrix->row_count] = matrix->entry_count = end;
}

static void transpose_part(Csr forward, RowPart part, uint64_t *restrict positions, Csr backward)
{
    for (size_t row = part.first_row; row < part.end_row; row++)
        for (uint64_t entry = forward.offsets[row]; entry < forward.offsets[row + 1]; entry++) {
            if (entry + PREFETCH_DISTANCE < forward.entry_count) {
                uint64_t later_position = positions[forward.targets[entry + PREFETCH_DISTANCE]];
                prefetch(&backward.targets[later_position]);
                prefetch(&backward.values[later_position]);
            }
            uint64_t position = positions[forward.targets[entry]]++;
            backward.targets[position] = (uint32_t)row;
            backward.values[position] = forward.values[entry];
        }
}

void build_matrix_pair(Entries entries, uint32_t row_count, uint32_t column_count, Csr *forward,
                       Csr *backward)
{
    Csr matrix = group_by_row(entries, row_count, column_count);
    size_t part_count = choose_part_count(entries.count, column_count);
    RowPart *parts = split_rows(matrix, part_count);
    Cursors cursors = create_cursors(part_count, column_count);
    uint64_t *latest_ends = NEW_ZEROED(uint64_t, (part_count * column_count));
    FOR_EACH_PART(part_count)
    merge_part(matrix, &parts[part], latest_ends + part * column_count,
               cursors.positions + part * column_count);
    RELEASE(latest_ends);
    join_parts(&matrix, parts, part_count);

    Csr transpose = allocate_counted_matrix(cursors, row_count);
    FOR_EACH_PART(part_count)
    transpose_part(matrix, parts[part], cursors.positions + part * column_count, transpose);
    RELEASE(parts, cursors.positions);
    *forward = matrix;
    *backward = transpose;
}

/* The random accesses are then to the shorter vector, which is likelier to fit in the cache. */
bool should_scatter(const Csr *matrix)
{
    return 2 * (size_t)matrix->column_count <= matrix->row_count &&
           choose_part_count(matrix->entry_count, matrix->column_count) ==
               (size_t)choose_thread_count(matrix->entry_count, GRAIN);
}

static inline void scatter_row(Csr matrix, size_t row, double factor, double *restrict sums)
{
    uint64_t entry = matrix.offsets[row], end = matrix.offsets[row + 1];
    for (; entry + 4 <= end; entry += 4) {
        prefetch(matrix.values + entry + 256);
        prefetch(matrix.targets + entry + 512);
        for (size_t k = 0; k < 4; k++)
            sums[matrix.targets[entry + k]] += matrix.values[entry + k] * factor;
    }
    for (; entry < end; entry++)
        sums[matrix.targets[entry]] += matrix.values[entry] * factor;
}

DEVICE_INLINE void add_private_sums(size_t column, const double *sums, size_t array_count, size_t count,
                                    double *y)
{
    for (size_t array = 0; array < array_count; array++)
        y[column] += sums[array * count + column];
}

void scatter_sparse_vector(const Csr *matrix, const double *x, double *y)
{
    size_t count = matrix->column_count,
           thread_count = (size_t)choose_thread_count(matrix->entry_count, GRAIN);
    size_t chunk_rows = 1 + SCATTER_CHUNK_ENTRIES * matrix->row_count / (matrix->entry_count + 1);
    double *private_sums = NEW_ZEROED(double, ((thread_count - 1) * count));
    fill_memory(y, 0, count * sizeof(double));
#pragma omp parallel num_threads((int)thread_count)
    {
        size_t thread = (size_t)omp_get_thread_num();
        double *sums = thread == 0 ? y : private_sums + (thread - 1) * count;
        Csr local_matrix = *matrix;
#pragma omp for schedule(dynamic) nowait
        for (size_t first_row = 0; first_row < local_matrix.row_count; first_row += chunk_rows)
            for (size_t row = first_row; row < MIN(first_row + chunk_rows, local_matrix.row_count); row++)
                scatter_row(local_matrix, row, x[row], sums);
    }
    LAUNCH(add_private_sums, count, private_sums, thread_count - 1, count, y);
    RELEASE(private_sums);
}
