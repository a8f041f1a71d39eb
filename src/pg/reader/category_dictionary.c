#include "pg/reader/category_dictionary.h"

#include "common/protocol.h"
#include "common/size_limits.h"

#include <unistd.h>

#include "common/hashfn.h"
#include "utils/builtins.h"

constexpr uint32 SLOT_COUNT = 1 << 19;
constexpr uint32 MAX_CODE_COUNT = SLOT_COUNT / 2;
constexpr size_t MAX_TEXT_BYTES = (size_t)128 << 20;

static_assert(MAX_CODE_COUNT > 2 * (MAX_TERMS + MAX_INPUT_COLUMNS), "the limit on terms must apply first");

typedef struct Entry {
    uint32 hash;
    uint32 offset; /* in `bytes` */
    uint16 length;
    uint16 field_index;
} Entry;

/* The file is sparse, so only the pages in use take memory. */
struct CategoryDictionary {
    uint32 entry_count; /* the code of entry i is i + 1 */
    uint64 byte_count;
    uint32 category_counts[MAX_INPUT_COLUMNS];
    uint32 slots[SLOT_COUNT]; /* codes, with linear probing */
    Entry entries[MAX_CODE_COUNT];
    char bytes[MAX_TEXT_BYTES];
};

static void resize_category_file(const SharedFile *file, size_t bytes)
{
    if (ftruncate(file->descriptor, (off_t)bytes) != 0)
        ereport(ERROR, errcode_for_file_access(),
                errmsg("could not resize the shared memory for categories to %zu bytes: %m", bytes));
}

SharedFile create_category_file(void)
{
    SharedFile *file = create_shared_file();
    file->is_writable = true;
    file->bytes = sizeof(CategoryDictionary);
    resize_category_file(file, file->bytes);
    map_shared_file(file);
    return *file;
}

CategoryDictionary *open_category_dictionary(const SharedFile *file)
{
    return (CategoryDictionary *)(file->owner_pid == MyProcPid ? file : attach_shared_file(file))->mapping;
}

void discard_category_file(const SharedFile *file)
{
    resize_category_file(file, 0);
}

static uint32 append_entry(CategoryDictionary *dictionary, const Field *field, Entry entry, const char *bytes)
{
    uint32 index = __atomic_fetch_add(&dictionary->entry_count, 1, __ATOMIC_RELAXED);
    uint64 offset = __atomic_fetch_add(&dictionary->byte_count, entry.length, __ATOMIC_RELAXED);
    if (index >= MAX_CODE_COUNT || offset + entry.length > MAX_TEXT_BYTES)
        ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                errmsg("with column \"%s\", the categories exceed the limit of %u values or %zu bytes",
                       NameStr(field->name), MAX_CODE_COUNT, MAX_TEXT_BYTES));
    entry.offset = (uint32)offset;
    dictionary->entries[index] = entry;
    memcpy(dictionary->bytes + offset, bytes, entry.length);
    return index + 1;
}

static inline bool has_same_value(const CategoryDictionary *dictionary, uint32 code, Entry entry,
                                  const char *bytes)
{
    const Entry *stored = &dictionary->entries[code - 1];
    return stored->hash == entry.hash && stored->length == entry.length &&
           stored->field_index == entry.field_index &&
           memcmp(dictionary->bytes + stored->offset, bytes, entry.length) == 0;
}

uint32 intern_category(CategoryDictionary *dictionary, const Field *field, int field_index, Datum value)
{
    Oid label = DatumGetObjectId(value);
    const char *bytes = (const char *)&label;
    size_t length = sizeof label;
    if (!field->is_by_value) {
        const text *string = DatumGetTextPP(value);
        bytes = VARDATA_ANY(string);
        length = VARSIZE_ANY_EXHDR(string);
    }
    if (length > MAX_KEY_BYTES)
        ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                errmsg("a category in column \"%s\" has %zu bytes, which exceeds the limit of %d",
                       NameStr(field->name), length, MAX_KEY_BYTES));
    uint32 hash = hash_bytes((const unsigned char *)bytes, (int)length) ^ murmurhash32((uint32)field_index);
    Entry entry = {.hash = hash, .length = (uint16)length, .field_index = (uint16)field_index};

    for (uint32 index = hash % SLOT_COUNT, new_code = NO_CATEGORY;; index = (index + 1) % SLOT_COUNT) {
        uint32 *slot = &dictionary->slots[index], code = __atomic_load_n(slot, __ATOMIC_ACQUIRE);
        if (code == NO_CATEGORY) {
            new_code = new_code == NO_CATEGORY ? append_entry(dictionary, field, entry, bytes) : new_code;
            if (__atomic_compare_exchange_n(slot, &code, new_code, false, __ATOMIC_ACQ_REL,
                                            __ATOMIC_ACQUIRE)) {
                __atomic_fetch_add(&dictionary->category_counts[field_index], 1, __ATOMIC_RELAXED);
                return new_code;
            }
        }
        if (has_same_value(dictionary, code, entry, bytes))
            return code;
    }
}

uint32 count_category_codes(const CategoryDictionary *dictionary)
{
    return dictionary->entry_count + 1;
}

uint32 count_categories(const CategoryDictionary *dictionary, int field_index)
{
    return __atomic_load_n(&dictionary->category_counts[field_index], __ATOMIC_RELAXED);
}

Category get_category(const CategoryDictionary *dictionary, const Field *fields, uint32 code)
{
    const Entry *entry = &dictionary->entries[code - 1];
    const char *bytes = dictionary->bytes + entry->offset;
    if (!fields[entry->field_index].is_by_value)
        return (Category){entry->field_index,
                          PointerGetDatum(cstring_to_text_with_len(bytes, entry->length))};
    Oid label;
    memcpy(&label, bytes, sizeof label);
    return (Category){entry->field_index, ObjectIdGetDatum(label)};
}
