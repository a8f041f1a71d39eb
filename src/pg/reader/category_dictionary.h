/*
 * Gives each value of a fit's categorical columns a code, in a lock-free hash table that the leader and its
 * workers share. Codes follow the order of reading, and a race can give one value several.
 */
#ifndef GPUGRAPH_PG_CATEGORY_DICTIONARY_H
#define GPUGRAPH_PG_CATEGORY_DICTIONARY_H

#include "pg/base/compat.h"

#include "pg/ipc/shared_file.h"
#include "pg/reader/batch.h"

typedef struct CategoryDictionary CategoryDictionary;

constexpr uint32 NO_CATEGORY = 0; /* the code of a row of weight 0 */

typedef struct Category {
    int field_index;
    Datum value;
} Category;

/* Both mappings end with the current memory context. Only the leader creates the file. */
SharedFile create_category_file(void);
CategoryDictionary *open_category_dictionary(const SharedFile *file);

/* Frees the dictionary's memory, once no process uses it. */
void discard_category_file(const SharedFile *file);

/* Returns the code of `value`, from column `field`. */
uint32 intern_category(CategoryDictionary *dictionary, const Field *field, int field_index, Datum value);

/* Codes are below this. */
uint32 count_category_codes(const CategoryDictionary *dictionary);

/* The number of distinct values in one field. */
uint32 count_categories(const CategoryDictionary *dictionary, int field_index);

/* `code` must not be NO_CATEGORY. `fields` are those of the layout. May allocate. */
Category get_category(const CategoryDictionary *dictionary, const Field *fields, uint32 code);

#endif
