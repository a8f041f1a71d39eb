#include "pg/keys/ranking.h"

#include "common/key_format.h"
#include "common/protocol.h"
#include "pg/ipc/engine_errors.h"
#include "pg/keys/match_values.h"

#include "utils/memutils.h"
#include "utils/numeric.h"
#include "utils/sortsupport.h"
#include "utils/typcache.h"

typedef struct SortEntry {
    Datum abbreviation; /* the value itself, if its type has none */
    Datum value;
    uint32 index;
} SortEntry;

/* `words` starts with the key's header, combined with `header_mask` by exclusive or. */
static Datum decode_checked_key(const uint64 *words, uint64 word_count, uint64 header_mask,
                                const TypeCacheEntry *type)
{
    require_valid_reply(word_count > 0);
    size_t length = (uint32)words[0];
    require_valid_reply(length <= (word_count - 1) * sizeof(uint64) &&
                        (words[0] ^ header_mask) == compute_key_header(words + 1, length));
    if (type->typbyval)
        return (Datum)words[1];
    if (type->typlen > 0)
        return PointerGetDatum(words + 1);
    struct varlena *value = palloc(VARHDRSZ + length);
    SET_VARSIZE(value, VARHDRSZ + length);
    memcpy(VARDATA(value), words + 1, length);
    return PointerGetDatum(value);
}

static Datum decode_ranked_key(const Keys *keys, uint64 i, const TypeCacheEntry *type)
{
    const uint64 *words = keys->words + keys->starts[i];
    uint64 word_count = keys->starts[i + 1] - keys->starts[i];
    if (keys->match_types)
        return decode_checked_key(words + 1, word_count - 1, compute_bucket_checksum(words[0]), type);
    if (word_count == 1 && keys->type.format == KEYS_NUMERIC)
        return NumericGetDatum(int64_to_numeric(decode_integer_key(words[0])));
    return decode_checked_key(words, word_count, 0, type);
}

static inline int compare_entries(const SortEntry *a, const SortEntry *b, SortSupport sort_support)
{
    int comparison = ApplySortComparator(a->abbreviation, false, b->abbreviation, false, sort_support);
    return comparison != 0 || !sort_support->abbrev_converter
               ? comparison
               : ApplySortAbbrevFullComparator(a->value, false, b->value, false, sort_support);
}

#define ST_SORT sort_entries
#define ST_ELEMENT_TYPE SortEntry
#define ST_COMPARE compare_entries
#define ST_COMPARE_ARG_TYPE SortSupportData
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

static bool has_smaller_text(Datum a, Datum b, Oid type)
{
    char *a_text = format_datum(a, type), *b_text = format_datum(b, type);
    bool is_smaller = strcmp(a_text, b_text) < 0;
    pfree(a_text);
    pfree(b_text);
    return is_smaller;
}

static void send_ranks(Channel *channel, int space, const uint32 *ranks, uint64 key_count)
{
    for (uint64 sent_count = 0; sent_count < key_count;) {
        Message message = {.kind = MESSAGE_RANKS, .table = (uint32)space};
        message.row_count = (uint32)Min(key_count - sent_count, RING_SLOT_BYTES / sizeof(uint32));
        memcpy(acquire_ring_slot(channel, &message), ranks + sent_count, message.row_count * sizeof(uint32));
        send_message(channel, message);
        sent_count += message.row_count;
    }
}

typedef struct KeySorter {
    const TypeCacheEntry *type;
    SortSupportData sort_support;
} KeySorter;

static void prepare_sorter(KeySorter *sorter, KeyType type)
{
    *sorter =
        (KeySorter){lookup_type_cache(type.type, TYPECACHE_LT_OPR),
                    {.ssup_cxt = CurrentMemoryContext, .ssup_collation = type.collation, .abbreviate = true}};
    PrepareSortSupportFromOrderingOp(sorter->type->lt_opr, &sorter->sort_support);
}

/* Decodes and sorts the `count` keys from index `first`. */
static SortEntry *sort_keys(const Keys *keys, uint64 first, uint64 count, KeySorter *sorter)
{
    SortSupport sort_support = &sorter->sort_support;
    SortEntry *entries = MemoryContextAllocHuge(CurrentMemoryContext, count * sizeof(SortEntry));
    for (uint64 i = 0; i < count; i++) {
        CHECK_FOR_INTERRUPTS();
        Datum value = decode_ranked_key(keys, first + i, sorter->type);
        entries[i] = (SortEntry){
            sort_support->abbrev_converter ? sort_support->abbrev_converter(value, sort_support) : value,
            value, (uint32)(first + i)};
    }
    sort_entries(entries, count, sort_support);
    return entries;
}

static bool is_first_of_equal_keys(const SortEntry *entries, uint64 i, KeySorter *sorter)
{
    CHECK_FOR_INTERRUPTS();
    return i == 0 || compare_entries(&entries[i - 1], &entries[i], &sorter->sort_support) != 0;
}

static void rank_in_key_order(Keys *keys, uint32 *ranks)
{
    KeySorter sorter;
    prepare_sorter(&sorter, keys->type);
    uint64 key_count = keys->count;
    SortEntry *entries = sort_keys(keys, 0, key_count, &sorter);
    Datum *datums = MemoryContextAllocHuge(CurrentMemoryContext, key_count * sizeof(Datum));
    keys->count = 0;
    for (uint64 i = 0; i < key_count; i++) {
        if (is_first_of_equal_keys(entries, i, &sorter))
            datums[keys->count++] = entries[i].value;
        else if (has_smaller_text(entries[i].value, datums[keys->count - 1], keys->type.type))
            datums[keys->count - 1] = entries[i].value;
        ranks[entries[i].index] = (uint32)keys->count - 1;
    }
    keys->datums = datums;
    pfree(entries);
}

static uint64 get_bucket_word(const Keys *keys, uint64 i)
{
    require_valid_reply(keys->starts[i + 1] > keys->starts[i]);
    return keys->words[keys->starts[i]];
}

/* The engine sorts keys by their bytes, so each bucket is a range, and only its values can be equal. */
static void rank_match_values(const Keys *keys, uint32 *ranks)
{
    MemoryContext memory =
        AllocSetContextCreate(CurrentMemoryContext, "gpugraph match values", ALLOCSET_DEFAULT_SIZES);
    MemoryContext caller_memory = MemoryContextSwitchTo(memory);
    KeySorter *sorters = palloc0(list_length(keys->match_types) * sizeof(KeySorter));
    uint32 rank_count = 0;
    for (uint64 first = 0, end; first < keys->count; first = end) {
        CHECK_FOR_INTERRUPTS();
        uint64 bucket_word = get_bucket_word(keys, first);
        for (end = first + 1; end < keys->count && get_bucket_word(keys, end) == bucket_word; end++)
            CHECK_FOR_INTERRUPTS();
        if (end == first + 1) {
            ranks[first] = rank_count++;
            continue;
        }
        uint32 column = get_bucket_column(bucket_word);
        require_valid_reply(column < (uint32)list_length(keys->match_types));
        KeySorter *sorter = &sorters[column];
        if (!sorter->type)
            prepare_sorter(sorter, *(const KeyType *)list_nth(keys->match_types, (int)column));
        SortEntry *entries = sort_keys(keys, first, end - first, sorter);
        for (uint64 i = 0; i < end - first; i++) {
            rank_count += is_first_of_equal_keys(entries, i, sorter);
            ranks[entries[i].index] = rank_count - 1;
        }
        pfree(entries);
    }
    MemoryContextSwitchTo(caller_memory);
    MemoryContextDelete(memory);
}

void rank_keys(Keys *keys, Channel *channel, int space)
{
    uint64 key_count = keys->count;
    uint32 *ranks = MemoryContextAllocHuge(CurrentMemoryContext, key_count * sizeof(uint32));
    if (keys->match_types)
        rank_match_values(keys, ranks);
    else
        rank_in_key_order(keys, ranks);
    send_ranks(channel, space, ranks, key_count);
    pfree(ranks);
}
