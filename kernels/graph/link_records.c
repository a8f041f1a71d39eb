/*
 * Clusters of records that share a value. Each record is united with one representative of each of its
 * values, so the work is linear however many records share one.
 *
 * The input is (record, value) rows, which may repeat. Values of different columns have different ids.
 */
#include "backend/bits.h"
#include "backend/device.h"
#include "backend/sort.h"
#include "common/algorithms/link_records_options.h"
#include "common/schema.h"
#include "common/size_limits.h"
#include "dataset/dataset.h"
#include "dataset/job.h"
#include "dataset/operations.h"
#include "graph/components.h"
#include "primitives/arrays.h"
#include "primitives/union_find.h"
#include "runtime/memory.h"

typedef struct Occurrences {
    const uint32_t *records;
    const uint32_t *values;
    uint32_t *representatives; /* for each value, one of its records */
    int record_bit_count;
} Occurrences;

/* A link is value << record_bit_count | record, for each record of a value except its representative. */
typedef struct Links {
    uint64_t *words;
    uint32_t *record_counts; /* of each value's links, exact below max_shared; NULL without max_shared */
    uint32_t max_shared;
} Links;

/* Any of the racing writers may win. */
DEVICE_INLINE void choose_representative(size_t i, Occurrences rows)
{
    uint32_t *representative = &rows.representatives[rows.values[i]];
    if (load_relaxed(representative) == NO_NODE)
        store_relaxed(representative, rows.records[i]);
}

DEVICE_INLINE bool is_link(size_t i, uint64_t *link, Occurrences rows)
{
    *link = (uint64_t)rows.values[i] << rows.record_bit_count | rows.records[i];
    return rows.records[i] != rows.representatives[rows.values[i]];
}

/* The links are sorted, so a repeated one follows its first occurrence. */
DEVICE_INLINE void count_distinct_link(size_t i, Links links, int record_bit_count)
{
    uint32_t *record_count = &links.record_counts[links.words[i] >> record_bit_count];
    if ((i == 0 || links.words[i] != links.words[i - 1]) && load_relaxed(record_count) < links.max_shared)
        atomic_add(record_count, 1U);
}

DEVICE_INLINE void unite_link(size_t i, Links links, Occurrences rows, Forest forest)
{
    uint64_t value = links.words[i] >> rows.record_bit_count;
    if (!links.record_counts || links.record_counts[value] < links.max_shared)
        unite_sets(forest, (uint32_t)(links.words[i] ^ value << rows.record_bit_count),
                   rows.representatives[value]);
}

static void unite_records(const Job *job, TableRole role, KeySpaceId value_space, Forest *forest)
{
    const Table *table = get_table(job, role);
    if (table->row_count == 0)
        return;
    uint32_t value_count = get_id_count(job, value_space);
    int32_t max_shared = ((const LinkRecordsOptions *)job->options)->max_shared;
    Occurrences rows = {get_key_ids(table, ROLE_NODE), get_key_ids(table, ROLE_MATCH_VALUE),
                        NEW_FILLED(uint32_t, value_count, 0xFF),
                        count_id_bits(get_id_count(job, SPACE_NODES))};
    LAUNCH(choose_representative, table->row_count, rows);

    Links links = {NEW(uint64_t, table->row_count), nullptr, (uint32_t)max_shared};
    size_t link_count = FILTER(is_link, table->row_count, links.words, rows);
    if (max_shared != UNLIMITED) {
        uint64_t *no_values = nullptr;
        sort_words(&links.words, &no_values, link_count, 0,
                   rows.record_bit_count + count_id_bits(value_count));
        links.record_counts = NEW_ZEROED(uint32_t, value_count);
        LAUNCH(count_distinct_link, link_count, links, rows.record_bit_count);
    }
    do
        LAUNCH_IN_ORDER(unite_link, link_count, links, rows, *forest);
    while (!compress_and_check_forest(forest));
    RELEASE(rows.representatives, links.words, links.record_counts);
}

static void run_link_records(Job *job)
{
    uint32_t record_count = get_id_count(job, SPACE_NODES);
    Forest forest = allocate_forest(record_count);
    begin_computing(job);
    fill_identity(forest.parents, record_count);
    unite_records(job, TABLE_MATCH_VALUES, SPACE_MATCH_VALUES, &forest);
    unite_records(job, TABLE_RANKED_MATCH_VALUES, SPACE_RANKED_MATCH_VALUES, &forest);
    add_component_columns(job, forest.parents, NEW(uint32_t, record_count));
}

DEFINE_KERNEL(link_records, run_link_records, nullptr);
