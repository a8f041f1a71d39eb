/* Filters, sorts and limits a result's rows. Key ids are in key order, so no comparison reads a key. */
#include "dataset/select_rows.h"

#include "backend/device.h"
#include "backend/sort.h"
#include "common/result_format.h"
#include "common/schema.h"
#include "dataset/key_list.h"
#include "dataset/result.h"
#include "primitives/csr.h"
#include "runtime/memory.h"

#define NULL_CODE 0 /* no value has it: INT64_MIN marks NULL */

DEVICE_INLINE uint64_t encode_key_order(uint32_t id)
{
    return 2 * (uint64_t)id + 2;
}

DEVICE_INLINE uint64_t load_order_code(Column column, size_t row)
{
    if (column.encoding == ENCODING_FLOAT64) {
        double value = ((const double *)column.data)[row];
        return column.is_nullable && value != value ? NULL_CODE : encode_double_order(value);
    }
    if (column.encoding == ENCODING_INT64)
        return encode_integer_order(((const int64_t *)column.data)[row]);
    if (column.encoding == ENCODING_BOOL) {
        uint8_t value = ((const uint8_t *)column.data)[row];
        return column.is_nullable && value == UINT8_MAX ? NULL_CODE : encode_integer_order(value != 0);
    }
    uint32_t value =
        column.encoding == ENCODING_ROW_INDEX ? (uint32_t)row : ((const uint32_t *)column.data)[row];
    return column.is_nullable && value == UINT32_MAX ? NULL_CODE
           : column.key_space == SPACE_NONE          ? encode_integer_order(value)
                                                     : encode_key_order(value);
}

DEVICE_INLINE int compare_keys(Key a, Key b)
{
    for (uint32_t w = 0; w < MAX(a.length, b.length); w++) {
        uint64_t first = w < a.length ? swap_bytes(a.words[w]) : 0,
                 second = w < b.length ? swap_bytes(b.words[w]) : 0;
        if (first != second)
            return first < second ? -1 : 1;
    }
    return 0;
}

/* A key that is absent gets the odd code between its neighbors' codes. */
DEVICE_INLINE void encode_operand(size_t i, const uint16_t *starts, const uint64_t *words, bool is_key,
                                  KeyList keys, uint64_t *codes)
{
    Key operand = {words + starts[i], (uint32_t)(starts[i + 1] - starts[i])};
    if (!is_key) {
        codes[i] = operand.length > 0 ? operand.words[0] : NULL_CODE;
        return;
    }
    size_t low = 0, high = keys.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (compare_keys(get_key(keys, middle), operand) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    bool is_present = low < keys.count && compare_keys(get_key(keys, low), operand) == 0;
    codes[i] = encode_key_order((uint32_t)low) - !is_present;
}

typedef struct Comparison {
    Column column, other_column;
    unsigned outcomes;
    bool has_other_column;
    uint64_t *operands; /* sorted order codes */
    size_t operand_count;
} Comparison;

static Comparison prepare_comparison(const Job *job, const Selection *selection, Predicate predicate)
{
    const Column *columns = job->result.columns;
    Column column = columns[predicate.column];
    Comparison comparison = {column,
                             column,
                             predicate.outcomes,
                             predicate.other_column != NO_COLUMN,
                             nullptr,
                             predicate.operand_count};
    if (comparison.has_other_column) {
        comparison.other_column = columns[predicate.other_column];
        return comparison;
    }
    const uint16_t *host_starts = selection->operand_starts + predicate.first_operand;
    uint16_t *starts = NEW_COPY(uint16_t, host_starts, comparison.operand_count + 1);
    uint64_t *words = NEW_COPY(uint64_t, selection->operand_words, host_starts[comparison.operand_count]);
    uint64_t *no_values = nullptr;
    bool is_key = column.key_space != SPACE_NONE;
    KeyList keys = job->dataset->spaces[is_key ? column.key_space : SPACE_NODES].keys;
    comparison.operands = NEW(uint64_t, comparison.operand_count);
    LAUNCH(encode_operand, comparison.operand_count, starts, words, is_key, keys, comparison.operands);
    if (comparison.operand_count > 1)
        sort_words(&comparison.operands, &no_values, comparison.operand_count, 0, 64);
    RELEASE(starts, words);
    return comparison;
}

DEVICE_INLINE uint64_t get_row(RowList rows, size_t i)
{
    return rows.indexes ? rows.indexes[i] : i;
}

DEVICE_INLINE bool satisfies_comparison(size_t i, uint64_t *row, RowList rows, Comparison comparison)
{
    *row = get_row(rows, i);
    uint64_t code = load_order_code(comparison.column, *row), other_code;
    if (!comparison.has_other_column) {
        other_code =
            comparison.operands[find_segment(comparison.operands, (uint32_t)comparison.operand_count, code)];
    } else {
        other_code = load_order_code(comparison.other_column, *row);
        if (other_code == NULL_CODE)
            return false;
    }
    unsigned outcome = code < other_code    ? OUTCOME_LESS
                       : code == other_code ? OUTCOME_EQUAL
                                            : OUTCOME_GREATER;
    return code != NULL_CODE && (comparison.outcomes & outcome);
}

static RowList filter_rows(RowList rows, Comparison comparison)
{
    RowList kept = {0, NEW(uint64_t, rows.count)};
    if (comparison.has_other_column || comparison.operand_count > 0)
        kept.count = FILTER(satisfies_comparison, rows.count, kept.indexes, rows, comparison);
    RELEASE(rows.indexes, comparison.operands);
    return kept;
}

/* Ascending in the order that `key` requests. */
DEVICE_INLINE uint64_t load_sort_code(Column column, SortKey key, size_t row)
{
    uint64_t code = load_order_code(column, row);
    if (code == NULL_CODE)
        return key.has_nulls_first ? 0 : UINT64_MAX;
    return (key.is_descending ? ~code : code - 1) + (key.has_nulls_first != 0);
}

DEVICE_INLINE void store_sort_code(size_t i, RowList rows, size_t stride, Column column, SortKey key,
                                   uint64_t *codes)
{
    codes[i] = load_sort_code(column, key, get_row(rows, i * stride));
}

DEVICE_INLINE uint64_t get_differing_bits(size_t i, const uint64_t *codes)
{
    return codes[i] ^ codes[0];
}

/* Only the bits below the highest one that varies need a radix pass. `*values` may be NULL. */
static void sort_codes(uint64_t **codes, uint64_t **values, size_t count)
{
    uint64_t differing_bits = REDUCE_MAX(get_differing_bits, count, *codes);
    if (differing_bits)
        sort_words(codes, values, count, 0, 64 - __builtin_clzll(differing_bits));
}

DEVICE_INLINE bool is_within_threshold(size_t i, uint64_t *row, RowList rows, Column column, SortKey key,
                                       uint64_t threshold)
{
    *row = get_row(rows, i);
    return load_sort_code(column, key, *row) <= threshold;
}

/* The limit-th code of any sample is at least that of all rows, so no row beyond it can be among the first.
 */
static RowList prune_by_sample(RowList rows, Column column, SortKey key, size_t limit)
{
    size_t stride = (size_t)sqrt((double)rows.count / (double)limit), sample_count = rows.count / stride;
    uint64_t *codes = NEW(uint64_t, sample_count), *no_values = nullptr, threshold;
    LAUNCH(store_sort_code, sample_count, rows, stride, column, key, codes);
    sort_codes(&codes, &no_values, sample_count);
    download_memory(&threshold, codes + limit - 1, sizeof threshold);
    RowList kept = {0, NEW(uint64_t, rows.count)};
    kept.count = FILTER(is_within_threshold, rows.count, kept.indexes, rows, column, key, threshold);
    RELEASE(codes, rows.indexes);
    return kept;
}

DEVICE_INLINE void store_row_index(size_t i, uint64_t *indexes)
{
    indexes[i] = i;
}

static void sort_rows(RowList *rows, const Result *result, const SortKey *keys, uint32_t key_count)
{
    if (!rows->indexes) {
        rows->indexes = NEW(uint64_t, rows->count);
        LAUNCH(store_row_index, rows->count, rows->indexes);
    }
    uint64_t *codes = NEW(uint64_t, rows->count);
    for (uint32_t k = key_count; k-- > 0;) {
        LAUNCH(store_sort_code, rows->count, *rows, (size_t)1, result->columns[keys[k].column], keys[k],
               codes);
        sort_codes(&codes, &rows->indexes, rows->count);
    }
    RELEASE(codes);
}

RowList select_rows(const Job *job, const Selection *selection)
{
    const Result *result = &job->result;
    RowList rows = {result->row_count, nullptr};
    for (uint32_t p = 0; p < selection->predicate_count; p++)
        rows = filter_rows(rows, prepare_comparison(job, selection, selection->predicates[p]));

    size_t limit = selection->max_row_count ? selection->max_row_count : SIZE_MAX;
    SortKey first_key = selection->sort_keys[0];
    Column first_column = result->columns[selection->sort_key_count > 0 ? first_key.column : 0];
    bool needs_sort = selection->sort_key_count > 0 &&
                      (first_column.encoding != ENCODING_ROW_INDEX || first_key.is_descending);
    if (needs_sort && limit < rows.count / 16)
        rows = prune_by_sample(rows, first_column, first_key, limit);
    /* FILTER's order varies, and ties must not depend on it. */
    uint64_t *no_values = nullptr;
    if (rows.indexes && (selection->sort_key_count > 0 || limit < rows.count))
        sort_codes(&rows.indexes, &no_values, rows.count);
    if (needs_sort)
        sort_rows(&rows, result, selection->sort_keys, selection->sort_key_count);
    rows.count = MIN(rows.count, limit);
    return rows;
}
