#include "pg/result/shared_result.h"

#include "pg/base/build_check.h"
#include "pg/base/held_memory.h"

#include "utils/datum.h"
#include "utils/memutils.h"

#define BUFFER_BYTES (1 << 20)

static void flush_buffer(SharedFile *file, StringInfo buffer)
{
    CHECK_FOR_INTERRUPTS();
    append_to_shared_file(file, buffer->data, buffer->len);
    resetStringInfo(buffer);
}

/*
 * Writes the keys as values of the output type, so that no worker runs a user's cast. Returns the offset of
 * their datums, each of which is a file offset if the type is passed by reference.
 */
static size_t write_datums(SharedFile *file, const Keys *keys, const FormData_pg_attribute *attribute)
{
    Datum *datums = MemoryContextAllocHuge(CurrentMemoryContext, keys->count * sizeof(Datum));
    StringInfo buffer = makeStringInfo();
    MemoryContext scratch = AllocSetContextCreate(CurrentMemoryContext, "gpugraph key", ALLOCSET_SMALL_SIZES);
    MemoryContext caller_memory = MemoryContextSwitchTo(scratch);
    align_shared_file(file);
    for (uint32 id = 0; id < keys->count; id++) {
        datums[id] = get_key_datum(keys, id);
        if (!attribute->attbyval) {
            size_t size = datumGetSize(datums[id], false, attribute->attlen),
                   offset = file->bytes + buffer->len;
            appendBinaryStringInfo(buffer, DatumGetPointer(datums[id]), (int)size);
            appendStringInfoSpaces(buffer, (int)(MAXALIGN(size) - size));
            datums[id] = (Datum)offset;
        }
        MemoryContextReset(scratch);
        if (buffer->len >= BUFFER_BYTES)
            flush_buffer(file, buffer);
    }
    flush_buffer(file, buffer);
    size_t offset = file->bytes, bytes = keys->count * sizeof(Datum);
    for (size_t written = 0; written < bytes; written += BUFFER_BYTES)
        append_to_shared_file(file, (char *)datums + written, Min(BUFFER_BYTES, bytes - written));
    MemoryContextSwitchTo(caller_memory);
    pfree(datums);
    return offset;
}

SharedResult *share_result(const CallResult *result, TupleDesc tuple_descriptor)
{
    SharedResult *shared = palloc(sizeof *shared);
    *shared = (SharedResult){.build_id = current_build_id, .array_file = *result->file, .result = *result};
    SharedFile *datum_file = nullptr;
    for (int c = 0; c < tuple_descriptor->natts; c++) {
        const Keys *keys = result->columns[c].keys;
        if (!keys)
            continue;
        shared->keys[c] = *keys;
        if (!keys->datums)
            continue;
        int first = 0;
        while (result->columns[first].keys != keys)
            first++;
        datum_file = datum_file ? datum_file : create_shared_file();
        shared->datum_offsets[c] = first < c
                                       ? shared->datum_offsets[first]
                                       : write_datums(datum_file, keys, TupleDescAttr(tuple_descriptor, c));
    }
    if (datum_file) {
        map_shared_file(datum_file);
        hold_result_memory(datum_file->bytes);
        shared->datum_file = *datum_file;
    }
    return shared;
}

static const void *relocate_pointer(const void *pointer, const SharedFile *from, const SharedFile *to)
{
    return pointer ? to->mapping + ((const char *)pointer - from->mapping) : nullptr;
}

CallResult *attach_result(const SharedResult *shared, TupleDesc tuple_descriptor)
{
    require_current_build(&shared->build_id, "a parallel worker's library");
    CallResult *result = palloc(sizeof *result);
    *result = shared->result;
    result->file = attach_shared_file(&shared->array_file);
    const SharedFile *datum_file =
        shared->datum_file.mapping ? attach_shared_file(&shared->datum_file) : nullptr;
    for (int c = 0; c < tuple_descriptor->natts; c++) {
        ResultColumn *column = &result->columns[c];
        column->data = relocate_pointer(column->data, &shared->array_file, result->file);
        if (!column->keys)
            continue;
        const Keys *leader_keys = &shared->keys[c];
        const FormData_pg_attribute *attribute = TupleDescAttr(tuple_descriptor, c);
        Keys *keys = palloc(sizeof *keys);
        *keys = (Keys){.type = leader_keys->type, .count = leader_keys->count};
        if (datum_file && leader_keys->datums) {
            keys->datums = (Datum *)(datum_file->mapping + shared->datum_offsets[c]);
            keys->datum_base = attribute->attbyval ? 0 : PointerGetDatum(datum_file->mapping);
        } else {
            keys->words = relocate_pointer(leader_keys->words, &shared->array_file, result->file);
            keys->starts = relocate_pointer(leader_keys->starts, &shared->array_file, result->file);
            set_key_output_type(keys, attribute->atttypid);
        }
        column->keys = keys;
    }
    return result;
}
