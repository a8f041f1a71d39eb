#include "primitives/csr.h"

#include "backend/bits.h"
#include "backend/sort.h"
#include "runtime/memory.h"

static constexpr uint64_t UNKNOWN_OFFSET = UINT64_MAX;
static constexpr size_t MAX_SERIAL_GAP = 64;

/* Long runs of empty rows are left to search_offset(), which processes them in parallel. */
DEVICE_INLINE void write_offsets(size_t i, const uint32_t *rows, Csr csr)
{
    size_t first_row = i == 0 ? 0 : (size_t)rows[i - 1] + 1;
    size_t last_row = i == csr.entry_count ? csr.row_count : rows[i];
    if (last_row + 1 - first_row <= MAX_SERIAL_GAP)
        for (size_t row = first_row; row <= last_row; row++)
            csr.offsets[row] = i;
}

DEVICE_INLINE void search_offset(size_t row, const uint32_t *rows, Csr csr)
{
    if (csr.offsets[row] != UNKNOWN_OFFSET)
        return;
    size_t low = 0, high = csr.entry_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (rows[middle] < row)
            low = middle + 1;
        else
            high = middle;
    }
    csr.offsets[row] = low;
}

static void find_offsets(Csr *csr, const uint32_t *sorted_rows)
{
    csr->offsets = NEW_FILLED(uint64_t, (size_t)csr->row_count + 1, 0xFF);
    LAUNCH(write_offsets, csr->entry_count + 1, sorted_rows, *csr);
    LAUNCH(search_offset, (size_t)csr->row_count + 1, sorted_rows, *csr);
}

Csr group_into_csr(uint32_t **rows, uint32_t **targets, size_t count, uint32_t row_count)
{
    sort_ids(rows, targets, count, count_id_bits(row_count));
    Csr csr = {row_count, row_count, count, nullptr, *targets, nullptr, nullptr, nullptr};
    find_offsets(&csr, *rows);
    return csr;
}

DEVICE_INLINE void pack_entry(size_t i, Entries entries, int shift, uint64_t *keys)
{
    keys[i] = (uint64_t)entries.rows[i] << shift | entries.columns[i];
}

typedef struct Runs {
    size_t count;
    const uint64_t *keys;
    const double *values;
    RunIndex index;
} Runs;

DEVICE_INLINE double merge_run_values(size_t first, Runs runs, DuplicatePolicy duplicates)
{
    if (!runs.values && duplicates == DUPLICATES_MIN)
        return 1;
    if (!runs.values) {
        /* Exponential search finds the end of a long run in logarithmic time. */
        size_t length = 1;
        for (size_t stride = 1; stride > 0;) {
            bool is_in_run = first + length - 1 + stride < runs.count &&
                             runs.keys[first + length - 1 + stride] == runs.keys[first];
            length += is_in_run ? stride : 0;
            stride = is_in_run ? stride * 2 : stride / 2;
        }
        return (double)length;
    }
    double value = runs.values[first];
    for (size_t i = first + 1; i < runs.count && runs.keys[i] == runs.keys[first]; i++)
        value = duplicates == DUPLICATES_SUM ? value + runs.values[i] : MIN(value, runs.values[i]);
    return value;
}

DEVICE_INLINE void merge_run(size_t i, Runs runs, DuplicatePolicy duplicates, int shift, uint32_t *rows,
                             Csr csr)
{
    if (!is_run_start(runs.index, i))
        return;
    size_t entry = get_run_number(runs.index, i);
    rows[entry] = (uint32_t)(runs.keys[i] >> shift);
    csr.targets[entry] = (uint32_t)(runs.keys[i] & ((1ULL << shift) - 1));
    if (csr.values)
        csr.values[entry] = merge_run_values(i, runs, duplicates);
}

Csr merge_into_csr(Entries entries, uint32_t row_count, uint32_t column_count, DuplicatePolicy duplicates,
                   uint32_t **entry_rows)
{
    int shift = count_id_bits(column_count);
    uint64_t *keys = NEW(uint64_t, entries.count);
    uint64_t *values = entries.values ? NEW_COPY(uint64_t, entries.values, entries.count) : nullptr;
    LAUNCH(pack_entry, entries.count, entries, shift, keys);
    sort_words(&keys, &values, entries.count, entries.sort_by_row_only ? shift : 0,
               shift + count_id_bits(row_count));

    Runs runs = {entries.count, keys, (const double *)values, create_run_index(keys, entries.count)};
    size_t unique_count = runs.index.run_count;

    Csr csr = {row_count,
               column_count,
               unique_count,
               nullptr,
               NEW(uint32_t, unique_count),
               duplicates == DUPLICATES_DROP ? nullptr : NEW(double, unique_count),
               nullptr,
               nullptr};
    uint32_t *rows = NEW(uint32_t, unique_count);
    LAUNCH(merge_run, entries.count, runs, duplicates, shift, rows, csr);
    RELEASE(keys, values);
    release_run_index(runs.index);
    find_offsets(&csr, rows);
    if (entry_rows)
        *entry_rows = rows;
    else
        RELEASE(rows);
    return csr;
}

void own_csr(Owner *owner, Csr *csr)
{
    OWN(owner, csr->offsets);
    OWN(owner, csr->targets);
    OWN(owner, csr->values);
    OWN(owner, csr->edge_ids);
    OWN(owner, csr->offsets_int32);
}

void release_csr(Csr *csr)
{
    RELEASE(csr->offsets, csr->targets, csr->values, csr->edge_ids, csr->offsets_int32);
    memset(csr, 0, sizeof *csr);
}
