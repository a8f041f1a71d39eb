#include "pg/reader/pages.h"

#include "common/size_limits.h"
#include "pg/reader/page_batch.h"
#include "pg/reader/record_rows.h"

#include "access/heapam.h"
#include "access/tableam.h"
#include "pgstat.h"
#include "storage/bufmgr.h"
#include "utils/rel.h"

typedef struct AttributeStorage {
    int16 length;
    uint8 alignment; /* in bytes */
} AttributeStorage;

typedef struct PageReader {
    Writer *writer;
    int field_count;
    AttrNumber *attributes;
    AttrNumber last_attribute;

    /* A tuple is read by the fastest applicable method: fixed offsets, computed offsets, or a slot. */
    const char *fixed_tuples[MaxHeapTuplesPerPage];
    FieldView *fixed_views;    /* NULL if offsets vary */
    FieldView *variable_views; /* NULL if every row needs a slot */
    AttributeStorage *storage;
    const char **attribute_addresses;
    bool has_records;
    const char *null_address; /* in a view, of a NULL field; NULL if such a row needs a slot */
    TupleTableSlot *slot;
    Datum *values;
    bool *nulls;
} PageReader;

bool is_unfiltered_scan(const Plan *plan)
{
    if (!IsA(plan, SeqScan) || plan->qual != NIL)
        return false;
    ListCell *cell;
    foreach (cell, plan->targetlist) {
        Expr *expression = lfirst_node(TargetEntry, cell)->expr;
        if (!IsA(expression, Var) || castNode(Var, expression)->varattno <= 0)
            return false;
    }
    return true;
}

static void prepare_views(PageReader *reader, TupleDesc tuple_descriptor)
{
    int *offsets = palloc(reader->last_attribute * sizeof(int));
    bool has_fixed_offsets = true;
    reader->null_address = reader->has_records ? &null_field : nullptr;
    reader->storage = palloc(reader->last_attribute * sizeof(AttributeStorage));
    reader->attribute_addresses = palloc(reader->last_attribute * sizeof(char *));
    for (int a = 0, offset = 0; a < reader->last_attribute; a++) {
        Form_pg_attribute attribute = TupleDescAttr(tuple_descriptor, a);
        reader->storage[a] =
            (AttributeStorage){attribute->attlen, (uint8)att_align_nominal(1, attribute->attalign)};
        has_fixed_offsets &= attribute->attlen > 0;
        offsets[a] = (int)TYPEALIGN(reader->storage[a].alignment, offset);
        offset = offsets[a] + attribute->attlen;
    }
    reader->fixed_views = has_fixed_offsets ? palloc(reader->field_count * sizeof(FieldView)) : nullptr;
    reader->variable_views = palloc(reader->field_count * sizeof(FieldView));
    for (int f = 0; f < reader->field_count; f++) {
        reader->variable_views[f] = (FieldView){palloc(MaxHeapTuplesPerPage * sizeof(char *)), 0};
        if (has_fixed_offsets)
            reader->fixed_views[f] = (FieldView){reader->fixed_tuples, offsets[reader->attributes[f] - 1]};
    }
}

static PageReader *open_page_reader(const Plan *plan, TupleDesc tuple_descriptor, Writer *writer)
{
    MemoryContext caller_memory = MemoryContextSwitchTo(writer->memory);
    int field_count = writer->layout->field_count;
    PageReader *reader = palloc(sizeof(PageReader));
    *reader = (PageReader){.writer = writer,
                           .field_count = field_count,
                           .has_records = writer->algorithm->family == FAMILY_RECORDS,
                           .attributes = palloc(field_count * sizeof(AttrNumber)),
                           .slot = MakeSingleTupleTableSlot(tuple_descriptor, &TTSOpsHeapTuple),
                           .values = palloc(field_count * sizeof(Datum)),
                           .nulls = palloc(field_count * sizeof(bool))};
    for (int f = 0; f < field_count; f++) {
        reader->attributes[f] =
            castNode(Var, list_nth_node(TargetEntry, plan->targetlist, f)->expr)->varattno;
        reader->last_attribute = Max(reader->last_attribute, reader->attributes[f]);
    }
    if (reader->has_records || can_use_page_batches(writer))
        prepare_views(reader, tuple_descriptor);
    MemoryContextSwitchTo(caller_memory);
    return reader;
}

static inline bool is_null_attribute(HeapTupleHeader tuple, int attribute)
{
    return (tuple->t_infomask & HEAP_HASNULL) && att_isnull(attribute, tuple->t_bits);
}

static inline bool has_null_attribute(HeapTupleHeader tuple, int attribute_count)
{
    for (int a = 0; (tuple->t_infomask & HEAP_HASNULL) && a < attribute_count; a++)
        if (is_null_attribute(tuple, a))
            return true;
    return false;
}

/* Stores the field addresses in row `row` of variable_views. False if one is NULL, toasted or too long. */
static inline bool locate_fields(PageReader *reader, HeapTupleHeader tuple, int row)
{
    const char *data = (const char *)tuple + tuple->t_hoff;
    size_t offset = 0;
    for (int a = 0; a < reader->last_attribute; a++) {
        AttributeStorage storage = reader->storage[a];
        bool is_null = is_null_attribute(tuple, a);
        reader->attribute_addresses[a] = is_null ? reader->null_address : nullptr;
        if (is_null)
            continue;
        if (storage.length > 0 || !VARATT_NOT_PAD_BYTE(data + offset))
            offset = TYPEALIGN(storage.alignment, offset);
        const char *field = data + offset;
        size_t length = storage.length > 0 ? (size_t)storage.length : VARSIZE_ANY(field);
        if (storage.length > 0 ||
            (!VARATT_IS_EXTERNAL(field) && !VARATT_IS_COMPRESSED(field) && length <= MAX_KEY_BYTES))
            reader->attribute_addresses[a] = field;
        offset += length;
    }
    bool is_usable = true;
    for (int f = 0; f < reader->field_count; f++)
        is_usable &= (((const char **)reader->variable_views[f].starts)[row] =
                          reader->attribute_addresses[reader->attributes[f] - 1]) != nullptr;
    return is_usable;
}

static void append_tuple(PageReader *reader, Page page, OffsetNumber number)
{
    ItemId item = PageGetItemId(page, number);
    HeapTupleData tuple = {.t_len = ItemIdGetLength(item),
                           .t_data = (HeapTupleHeader)PageGetItem(page, item)};
    TupleTableSlot *slot = ExecStoreHeapTuple(&tuple, reader->slot, false);
    slot_getsomeattrs(slot, reader->last_attribute);
    for (int f = 0; f < reader->field_count; f++) {
        reader->values[f] = slot->tts_values[reader->attributes[f] - 1];
        reader->nulls[f] = slot->tts_isnull[reader->attributes[f] - 1];
    }
    write_row(reader->writer, reader->values, reader->nulls);
}

static void append_field_views(PageReader *reader, const FieldView *views, Page page,
                               const OffsetNumber *items, int tuple_count)
{
    if (tuple_count > 0 && !(reader->has_records ? try_append_record_page
                                                 : try_append_page_rows)(reader->writer, views, tuple_count))
        for (int i = 0; i < tuple_count; i++)
            append_tuple(reader, page, items[i]);
}

static void append_page(PageReader *reader, Page page, const OffsetNumber *visible_items, int tuple_count)
{
    OffsetNumber fixed_items[MaxHeapTuplesPerPage], variable_items[MaxHeapTuplesPerPage];
    int fixed_count = 0, variable_count = 0, attribute_count = reader->last_attribute;
    for (int line = BLCKSZ - 64; line >= ((PageHeader)page)->pd_upper; line -= 64)
        __builtin_prefetch(page + line);
    for (int i = 0; i < tuple_count; i++) {
        HeapTupleHeader tuple = (HeapTupleHeader)PageGetItem(page, PageGetItemId(page, visible_items[i]));
        /* A tuple written before ADD COLUMN lacks that attribute, and only a slot supplies its default. */
        bool has_all_attributes = HeapTupleHeaderGetNatts(tuple) >= attribute_count;
        if (has_all_attributes && reader->fixed_views && !has_null_attribute(tuple, attribute_count)) {
            reader->fixed_tuples[fixed_count] = (const char *)tuple + tuple->t_hoff;
            fixed_items[fixed_count++] = visible_items[i];
        } else if (has_all_attributes && reader->variable_views &&
                   locate_fields(reader, tuple, variable_count)) {
            variable_items[variable_count++] = visible_items[i];
        } else {
            append_tuple(reader, page, visible_items[i]);
        }
    }
    append_field_views(reader, reader->fixed_views, page, fixed_items, fixed_count);
    append_field_views(reader, reader->variable_views, page, variable_items, variable_count);
}

bool try_read_pages(PlanState *node, Writer *writer)
{
    if (!is_unfiltered_scan(node->plan))
        return false;
    ScanState *state = (ScanState *)node;
    Relation relation = state->ss_currentRelation;
    if (relation->rd_tableam != GetHeapamTableAmRoutine())
        return false;
    if (!state->ss_currentScanDesc) /* a parallel scan already has one; the node ends it in both cases */
        state->ss_currentScanDesc = table_beginscan(relation, node->state->es_snapshot, 0, nullptr);
    HeapScanDesc scan = (HeapScanDesc)state->ss_currentScanDesc;
    if (!(scan->rs_base.rs_flags & SO_ALLOW_PAGEMODE))
        return false;

    PageReader *reader = open_page_reader(node->plan, RelationGetDescr(relation), writer);
    while (heap_getnext(&scan->rs_base, ForwardScanDirection)) {
        int tuple_count = (int)scan->rs_ntuples;
        append_page(reader, BufferGetPage(scan->rs_cbuf), scan->rs_vistuples, tuple_count);
        scan->rs_cindex = tuple_count - 1; /* so that the next call advances to the next page */
        if (relation->pgstat_info)
            RETURNED_TUPLE_COUNT(relation) += tuple_count - 1;
        report_writer_progress(writer);
    }
    ExecDropSingleTupleTableSlot(reader->slot);
    return true;
}
