#include "pg/reader/record_rows.h"

#include "common/key_format.h"
#include "common/protocol.h"
#include "common/schema.h"
#include "common/selection.h"
#include "pg/base/numbers.h"
#include "pg/keys/keys.h"
#include "pg/keys/match_values.h"
#include "pg/reader/batch.h"
#include "pg/reader/layout.h"

#include "access/htup_details.h"
#include "parser/parse_coerce.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/typcache.h"

const char null_field = 0;

typedef struct Matcher {
    const Field *field;
    uint32 column; /* the index in match_on */
    MatchMethod method;
    /* For MATCH_RANKED: */
    TypeCacheEntry *type;
    Datum empty_string; /* 0 unless it is a string type */
    uint32 empty_string_hash;
} Matcher;

/* A type without a hash function has one bucket. */
static uint32 hash_value(const Matcher *matcher, Datum value)
{
    if (!OidIsValid(matcher->type->hash_proc))
        return 0;
    return DatumGetUInt32(
        FunctionCall1Coll(&matcher->type->hash_proc_finfo, matcher->field->collation, value));
}

static void prepare_ranked_matcher(Matcher *matcher)
{
    const Field *field = matcher->field;
    matcher->type = lookup_type_cache(field->type, TYPECACHE_EQ_OPR_FINFO | TYPECACHE_HASH_PROC_FINFO);
    if (field->type == NAMEOID)
        matcher->empty_string = PointerGetDatum(palloc0(NAMEDATALEN));
    else if (field->type == BPCHAROID || IsBinaryCoercible(field->type, TEXTOID)) /* as citext is */
        matcher->empty_string = CStringGetTextDatum("");
    if (matcher->empty_string)
        matcher->empty_string_hash = hash_value(matcher, matcher->empty_string);
}

static const Matcher *get_matchers(Writer *writer)
{
    if (writer->matchers)
        return writer->matchers;
    const Layout *layout = writer->layout;
    MemoryContext caller_memory = MemoryContextSwitchTo(writer->memory);
    writer->matchers = palloc(layout->field_count * sizeof(Matcher));
    for (int f = 1; f < layout->field_count; f++) {
        const Field *field = &layout->fields[f];
        Matcher *matcher = &writer->matchers[f];
        *matcher = (Matcher){.field = field,
                             .column = (uint32)f - 1,
                             .method = choose_match_method(field->type, field->collation)};
        if (matcher->method != MATCH_RANKED)
            continue;
        prepare_ranked_matcher(matcher);
        if (!writer->ranked_batch.channel)
            writer->ranked_batch = create_batch(writer->channel, TABLE_RANKED_MATCH_VALUES);
        writer->has_row_allocations = true; /* a hash function can allocate */
    }
    MemoryContextSwitchTo(caller_memory);
    return writer->matchers;
}

static_assert(MAX_INPUT_COLUMNS * sizeof(uint64) <= PG_UINT16_MAX, "the trailer must fit two bytes");

/*
 * Ends a key of `length` bytes, which is followed by zeros up to words[length / 8]. A trailer in its last two
 * bytes separates the columns, and distinguishes padding from data. Returns the number of words.
 */
static inline uint32 finish_value_key(uint64 *words, size_t length, uint32 column)
{
    uint32 word_count = (uint32)(length + sizeof(uint16) + 7) / 8;
    words[length / 8 + 1] = 0;
    words[word_count - 1] |= pg_hton64((uint64)column * 8 + length % 8);
    return word_count;
}

/* The functions that append a value return false for one that links nothing. */
static bool append_bytes(Writer *writer, const Matcher *matcher, Datum id, const void *bytes, size_t length)
{
    if (length == 0)
        return false;
    check_key_length(length, matcher->field);
    Batch *batch = &writer->batch;
    KeyBuffer *buffer = &batch->keys[1];
    uint64 *words = buffer->words + buffer->word_count;
    words[length / 8] = 0;
    memcpy(words, bytes, length);
    buffer->word_count += buffer->lengths[batch->row_count] =
        finish_value_key(words, length, matcher->column);
    append_key(batch, 0, id, &writer->layout->fields[0]);
    commit_rows(batch, 1);
    return true;
}

static bool append_ranked_value(Writer *writer, const Matcher *matcher, Datum id, Datum value)
{
    uint32 hash = hash_value(matcher, value);
    if (matcher->empty_string && hash == matcher->empty_string_hash &&
        DatumGetBool(FunctionCall2Coll(&matcher->type->eq_opr_finfo, matcher->field->collation, value,
                                       matcher->empty_string)))
        return false;
    Batch *batch = &writer->ranked_batch;
    KeyBuffer *buffer = &batch->keys[1];
    uint64 *words = buffer->words + buffer->word_count++;
    append_wide_key(buffer, batch->row_count, value, matcher->field);
    words[0] = encode_bucket_word(matcher->column, hash);
    words[1] ^= compute_bucket_checksum(words[0]);
    buffer->lengths[batch->row_count]++;
    append_key(batch, 0, id, &writer->layout->fields[0]);
    commit_rows(batch, 1);
    return true;
}

static bool append_value(Writer *writer, const Matcher *matcher, Datum id, Datum value)
{
    const Field *field = matcher->field;
    uint64 word;
    if (matcher->method == MATCH_RANKED)
        return append_ranked_value(writer, matcher, id, value);
    if (matcher->method == MATCH_FLOAT) {
        word = encode_double_order(convert_datum_to_double(value, field->type));
        return append_bytes(writer, matcher, id, &word, sizeof word);
    }
    if (field->is_by_value) {
        store_att_byval(&word, value, field->length);
        return append_bytes(writer, matcher, id, &word, (size_t)field->length);
    }
    if (field->length > 0) {
        const char *bytes = DatumGetPointer(value);
        size_t length = (size_t)field->length;
        return append_bytes(writer, matcher, id, bytes,
                            matcher->method == MATCH_NAME ? strnlen(bytes, length) : length);
    }
    struct varlena *varlena = PG_DETOAST_DATUM_PACKED(
        matcher->method == MATCH_NUMERIC ? DirectFunctionCall1(numeric_trim_scale, value) : value);
    int length = (int)VARSIZE_ANY_EXHDR(varlena);
    if (matcher->method == MATCH_BPCHAR)
        length = bpchartruelen(VARDATA_ANY(varlena), length);
    return append_bytes(writer, matcher, id, VARDATA_ANY(varlena), (size_t)length);
}

static bool append_field(Writer *writer, const Matcher *matcher, Datum id, Datum value)
{
    const Field *field = matcher->field;
    if (!field->is_array)
        return append_value(writer, matcher, id, value);
    ArrayMetaState storage = {
        .typlen = field->length, .typbyval = field->is_by_value, .typalign = field->alignment};
    ArrayType *array = DatumGetArrayTypeP(value);
    storage.element_type = ARR_ELEMTYPE(array);
    ArrayIterator elements = array_create_iterator(array, 0, &storage);
    bool has_value = false, is_null;
    for (Datum element; array_iterate(elements, &element, &is_null);) {
        CHECK_FOR_INTERRUPTS();
        has_value |= !is_null && append_value(writer, matcher, id, element);
    }
    array_free_iterator(elements);
    return has_value;
}

void append_record_row(Writer *writer, const Datum *values, const bool *nulls)
{
    const Layout *layout = writer->layout;
    const Matcher *matchers = get_matchers(writer);
    if (nulls[0]) {
        writer->null_row_count++;
        return;
    }
    /* Detoasted once, and not for each value. */
    Datum id = layout->fields[0].length < 0 ? PointerGetDatum(PG_DETOAST_DATUM_PACKED(values[0])) : values[0];
    bool has_value = false;
    for (int f = 1; f < layout->field_count; f++)
        has_value |= !nulls[f] && append_field(writer, &matchers[f], id, values[f]);
    if (!has_value)
        write_key_row(writer, TABLE_ISOLATED_NODES, &id, 0);
}

/* The records of a page. */
typedef struct PageRecords {
    int count;
    Datum ids[MaxHeapTuplesPerPage];
    bool has_values[MaxHeapTuplesPerPage];
} PageRecords;

/* The last word is loaded so that it ends with the text. The tuple header keeps that load inside the page. */
static void append_text_column(Writer *writer, const Matcher *matcher, FieldView view, PageRecords *records)
{
    Batch *batch = &writer->batch;
    KeyBuffer *buffer = &batch->keys[1];
    uint64 *words = buffer->words + buffer->word_count;
    for (int i = 0; i < records->count; i++) {
        if (view.starts[i] == &null_field)
            continue;
        const char *text = VARDATA_ANY(view.starts[i] + view.offset);
        size_t length = VARSIZE_ANY_EXHDR(view.starts[i] + view.offset);
        if (length == 0)
            continue;
        uint64 last_word;
        for (size_t w = 0; w < length / 8; w++)
            memcpy(&words[w], text + 8 * w, sizeof last_word);
        memcpy(&last_word, text + length - sizeof last_word, sizeof last_word);
        words[length / 8] = pg_hton64(pg_ntoh64(last_word) << 8 << (7 - length % 8) * 8);
        words += buffer->lengths[batch->row_count] = finish_value_key(words, length, matcher->column);
        append_key(batch, 0, records->ids[i], &writer->layout->fields[0]);
        batch->row_count++;
        records->has_values[i] = true;
    }
    buffer->word_count = (uint32)(words - buffer->words);
    commit_rows(batch, 0);
}

static inline Datum fetch_field(FieldView view, int row, const Field *field)
{
    const char *address = view.starts[row] + view.offset;
    return field->is_array ? PointerGetDatum(address) : fetch_att(address, field->is_by_value, field->length);
}

bool try_append_record_page(Writer *writer, const FieldView *views, int row_count)
{
    const Layout *layout = writer->layout;
    const Matcher *matchers = get_matchers(writer);
    /* For one column, each of the two keys takes at most its stored bytes and three words. */
    if (2 * ((size_t)row_count * 3 * sizeof(uint64) + BLCKSZ) > BATCH_MARGIN)
        return false;
    PageRecords records;
    records.count = row_count;
    for (int i = 0; i < row_count; i++) {
        if (views[0].starts[i] == &null_field)
            return false;
        records.ids[i] = fetch_field(views[0], i, &layout->fields[0]);
        records.has_values[i] = false;
    }
    MemoryContext caller_memory = MemoryContextSwitchTo(writer->row_memory);
    for (int f = 1; f < layout->field_count; f++) {
        const Field *field = &layout->fields[f];
        if (matchers[f].method == MATCH_BYTES && field->length < 0 && !field->is_array) {
            append_text_column(writer, &matchers[f], views[f], &records);
            continue;
        }
        for (int i = 0; i < row_count; i++)
            if (views[f].starts[i] != &null_field)
                records.has_values[i] |=
                    append_field(writer, &matchers[f], records.ids[i], fetch_field(views[f], i, field));
    }
    for (int i = 0; i < row_count; i++)
        if (!records.has_values[i])
            write_key_row(writer, TABLE_ISOLATED_NODES, &records.ids[i], 0);
    MemoryContextSwitchTo(caller_memory);
    MemoryContextReset(writer->row_memory);
    writer->read_row_count += row_count;
    return true;
}
