#include "pg/cache/table_version.h"

#include "access/heapam.h"
#include "access/visibilitymap.h"
#include "port/pg_bitutils.h"
#include "storage/bufmgr.h"
#include "storage/predicate.h"
#include "utils/datum.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

/* The layout of visibilitymap.c, which pg_upgrade preserves. */
#define MAP_PAGE_BYTES (BLCKSZ - MAXALIGN(SizeOfPageHeaderData))
#define MAP_PAGE_WORDS (MAP_PAGE_BYTES / sizeof(uint64))
#define BLOCKS_PER_BYTE 4
#define BLOCKS_PER_WORD (BLOCKS_PER_BYTE * sizeof(uint64))
#define BLOCKS_PER_MAP_PAGE (MAP_PAGE_BYTES * BLOCKS_PER_BYTE)
#define ALL_VISIBLE_BITS UINT64CONST(0x5555555555555555)

static_assert(BITS_PER_HEAPBLOCK == 2 && VISIBILITYMAP_ALL_VISIBLE == 1 &&
              MAP_PAGE_BYTES % sizeof(uint64) == 0);

static size_t count_map_pages(const TableVersion *version)
{
    return (version->block_count + BLOCKS_PER_MAP_PAGE - 1) / BLOCKS_PER_MAP_PAGE;
}

static size_t count_map_words(const TableVersion *version)
{
    return (version->block_count + BLOCKS_PER_WORD - 1) / BLOCKS_PER_WORD;
}

/* The all-visible bits of the blocks of `word` that the table has. */
static uint64 get_block_mask(const TableVersion *version, size_t word)
{
    size_t remaining_count = version->block_count - word * BLOCKS_PER_WORD;
    return remaining_count >= BLOCKS_PER_WORD ? ALL_VISIBLE_BITS
                                              : ALL_VISIBLE_BITS & (((uint64)1 << 2 * remaining_count) - 1);
}

/* A column that is added, rolled back and added again has the same number, but can have another default. */
static void append_missing_values(StringInfo storage, TupleDesc descriptor)
{
    for (int index = 0; index < descriptor->natts; index++) {
        Form_pg_attribute attribute = TupleDescAttr(descriptor, index);
        if (!attribute->atthasmissing)
            continue;
        bool is_null;
        Datum value = getmissingattr(descriptor, index + 1, &is_null);
        size_t size = datumEstimateSpace(value, is_null, attribute->attbyval, attribute->attlen);
        char *bytes = palloc0(size), *end = bytes;
        datumSerialize(value, is_null, attribute->attbyval, attribute->attlen, &end);
        appendBinaryStringInfo(storage, (char *)&index, sizeof index);
        appendBinaryStringInfo(storage, bytes, (int)size);
        pfree(bytes);
    }
}

/* In a file of this transaction, COPY FREEZE appends to an all-visible block without touching the map. */
static bool can_trust_map(Relation relation)
{
    return RelationIsPermanent(relation) && !has_uncommitted_file(relation);
}

static void read_map(TableVersion *version, Relation relation)
{
    Buffer buffer = InvalidBuffer;
    for (size_t page = 0; page < count_map_pages(version); page++) {
        visibilitymap_get_status(relation, (BlockNumber)(page * BLOCKS_PER_MAP_PAGE), &buffer);
        if (!BufferIsValid(buffer))
            break;
        size_t first = page * MAP_PAGE_WORDS,
               word_count = Min(MAP_PAGE_WORDS, count_map_words(version) - first);
        LockBuffer(buffer, BUFFER_LOCK_SHARE);
        version->map_lsns[page] = PageGetLSN(BufferGetPage(buffer));
        if (version->map_lsns[page] != InvalidXLogRecPtr)
            memcpy(version->trusted_bits + first, PageGetContents(BufferGetPage(buffer)),
                   word_count * sizeof(uint64));
        LockBuffer(buffer, BUFFER_LOCK_UNLOCK);
    }
    if (BufferIsValid(buffer))
        ReleaseBuffer(buffer);
}

TableVersion *read_table_version(Oid table)
{
    Relation relation = table_open(table, NoLock);
    TableVersion *version = palloc0(sizeof(TableVersion));
    version->table = table;
    version->block_count = version->untrusted_block_count = RelationGetNumberOfBlocks(relation);
    initStringInfo(&version->storage);
    appendBinaryStringInfo(&version->storage, (char *)&RELATION_FILE(relation),
                           sizeof RELATION_FILE(relation));
    appendBinaryStringInfo(&version->storage, (char *)&version->block_count, sizeof version->block_count);
    append_missing_values(&version->storage, RelationGetDescr(relation));

    version->map_lsns = palloc0(count_map_pages(version) * sizeof(XLogRecPtr));
    version->trusted_bits = palloc0(count_map_words(version) * sizeof(uint64));
    if (can_trust_map(relation))
        read_map(version, relation);
    table_close(relation, NoLock);
    for (size_t word = 0; word < count_map_words(version); word++) {
        uint64 *bits = &version->trusted_bits[word];
#ifdef WORDS_BIGENDIAN
        *bits = __builtin_bswap64(*bits);
#endif
        *bits &= get_block_mask(version, word);
        version->untrusted_block_count -=
            *bits == ALL_VISIBLE_BITS ? BLOCKS_PER_WORD : (size_t)pg_popcount64(*bits);
    }
    return version;
}

/* With the inserting transaction, two equal TOAST pointers refer to one value even after OID wraparound. */
static void append_tuple(StringInfo tuples, const HeapTupleData *tuple)
{
    HeapTupleHeader header = tuple->t_data;
    uint32 prefix[] = {tuple->t_len, HeapTupleHeaderGetRawXmin(header),
                       HeapTupleHeaderGetNatts(header) << 1 | (header->t_infomask & HEAP_HASNULL)};
    size_t offset = offsetof(HeapTupleHeaderData, t_hoff);
    appendBinaryStringInfoNT(tuples, (char *)prefix, sizeof prefix);
    appendBinaryStringInfoNT(tuples, (char *)header + offset, (int)(tuple->t_len - offset));
}

/* Checks for serialization conflicts as a sequential scan does. Returns the number of visible tuples. */
static int append_visible_tuples(StringInfo tuples, Relation relation, BlockNumber block)
{
    Snapshot snapshot = GetActiveSnapshot();
    int visible_count = 0;
    Buffer buffer = ReadBuffer(relation, block);
    LockBuffer(buffer, BUFFER_LOCK_SHARE);
    Page page = BufferGetPage(buffer);
    OffsetNumber last_number = PageGetMaxOffsetNumber(page);
    for (OffsetNumber number = FirstOffsetNumber; number <= last_number; number++) {
        ItemId item = PageGetItemId(page, number);
        if (!ItemIdIsNormal(item))
            continue;
        HeapTupleData tuple = {.t_len = ItemIdGetLength(item),
                               .t_tableOid = RelationGetRelid(relation),
                               .t_data = (HeapTupleHeader)PageGetItem(page, item)};
        ItemPointerSet(&tuple.t_self, block, number);
        bool is_visible = HeapTupleSatisfiesVisibility(&tuple, snapshot, buffer);
        HeapCheckForSerializableConflictOut(is_visible, relation, &tuple, buffer, snapshot);
        if (is_visible)
            append_tuple(tuples, &tuple);
        visible_count += is_visible;
    }
    UnlockReleaseBuffer(buffer);
    return visible_count;
}

/* The first untrusted block from `block` on, or the block count. */
static BlockNumber find_untrusted_block(const TableVersion *version, size_t block)
{
    for (size_t word = block / BLOCKS_PER_WORD; word < count_map_words(version); word++) {
        uint64 bits = ~version->trusted_bits[word] & get_block_mask(version, word);
        if (word == block / BLOCKS_PER_WORD)
            bits &= PG_UINT64_MAX << 2 * (block % BLOCKS_PER_WORD);
        if (bits)
            return (BlockNumber)(word * BLOCKS_PER_WORD + pg_rightmost_one_pos64(bits) / 2);
    }
    return version->block_count;
}

#define FOR_EACH_UNTRUSTED_BLOCK(block, version)                                                             \
    for (BlockNumber block = find_untrusted_block(version, 0); (block) < (version)->block_count;             \
         (block) = find_untrusted_block(version, (size_t)(block) + 1))

void record_untrusted_tuples(TableVersion *version)
{
    Relation relation = table_open(version->table, NoLock);
    initStringInfo(&version->tuples);
    FOR_EACH_UNTRUSTED_BLOCK(block, version)
    {
        CHECK_FOR_INTERRUPTS();
        append_visible_tuples(&version->tuples, relation, block);
    }
    table_close(relation, NoLock);
}

static bool have_equal_storage(const TableVersion *a, const TableVersion *b)
{
    return a->table == b->table && a->storage.len == b->storage.len &&
           memcmp(a->storage.data, b->storage.data, a->storage.len) == 0;
}

bool have_equal_maps(const TableVersion *a, const TableVersion *b)
{
    return have_equal_storage(a, b) &&
           memcmp(a->map_lsns, b->map_lsns, count_map_pages(a) * sizeof(XLogRecPtr)) == 0 &&
           memcmp(a->trusted_bits, b->trusted_bits, count_map_words(a) * sizeof(uint64)) == 0;
}

static bool are_trusted_blocks_unchanged(const TableVersion *recorded, const TableVersion *current)
{
    uint64 doubtful_bits = 0;
    for (size_t page = 0; page < count_map_pages(recorded); page++) {
        uint64 lsn_mask = recorded->map_lsns[page] == current->map_lsns[page] ? PG_UINT64_MAX : 0;
        size_t end = Min((page + 1) * MAP_PAGE_WORDS, count_map_words(recorded));
        for (size_t word = page * MAP_PAGE_WORDS; word < end; word++)
            doubtful_bits |= recorded->trusted_bits[word] & ~(current->trusted_bits[word] & lsn_mask);
    }
    return doubtful_bits == 0;
}

static bool are_untrusted_tuples_unchanged(const TableVersion *recorded, uint64 *row_count)
{
    Relation relation = table_open(recorded->table, NoLock);
    StringInfoData tuples;
    initStringInfo(&tuples);
    int position = 0;
    bool is_equal = true;
    FOR_EACH_UNTRUSTED_BLOCK(block, recorded)
    {
        CHECK_FOR_INTERRUPTS();
        resetStringInfo(&tuples);
        *row_count += append_visible_tuples(&tuples, relation, block);
        is_equal = tuples.len <= recorded->tuples.len - position &&
                   memcmp(tuples.data, recorded->tuples.data + position, tuples.len) == 0;
        if (!is_equal)
            break;
        position += tuples.len;
    }
    pfree(tuples.data);
    table_close(relation, NoLock);
    return is_equal && position == recorded->tuples.len;
}

bool is_table_unchanged(const TableVersion *recorded, const TableVersion *current, uint64 *row_count)
{
    return have_equal_storage(recorded, current) && are_trusted_blocks_unchanged(recorded, current) &&
           (recorded->untrusted_block_count == 0 || are_untrusted_tuples_unchanged(recorded, row_count));
}

void lock_table_predicate(Oid table)
{
    Relation relation = table_open(table, NoLock);
    PredicateLockRelation(relation, GetActiveSnapshot());
    table_close(relation, NoLock);
}
