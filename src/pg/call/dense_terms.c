#include "pg/call/dense_terms.h"

#include "common/key_format.h"
#include "common/size_limits.h"
#include "pg/keys/key_types.h"
#include "pg/reader/category_dictionary.h"
#include "pg/reader/fit_rows.h"
#include "pg/reader/layout.h"

#include "catalog/pg_collation.h"
#include "utils/builtins.h"
#include "utils/typcache.h"

typedef struct NamedCategory {
    Datum value;
    const char *label;
    uint32 code;
    FmgrInfo *comparator;
    Oid collation;
} NamedCategory;

static int compare_values(const NamedCategory *a, const NamedCategory *b)
{
    return DatumGetInt32(FunctionCall2Coll(a->comparator, a->collation, a->value, b->value));
}

/* As for keys, the bytewise smallest of equal values names them. */
static int compare_categories(const ListCell *a_cell, const ListCell *b_cell)
{
    const NamedCategory *a = lfirst(a_cell), *b = lfirst(b_cell);
    int comparison = compare_values(a, b);
    return comparison != 0 ? comparison : strcmp(a->label, b->label);
}

/* Returns a list of NamedCategory for each field. */
static List **list_categories(const InputScan *scan, const CategoryDictionary *dictionary)
{
    List **categories = palloc0(scan->layout->field_count * sizeof(List *));
    for (uint32 code = NO_CATEGORY + 1; code < count_category_codes(dictionary); code++) {
        CHECK_FOR_INTERRUPTS();
        Category category = get_category(dictionary, scan->layout->fields, code);
        KeyType key_type = resolve_key_type(list_nth(scan->columns, category.field_index), nullptr);
        Oid type = scan->layout->fields[category.field_index].is_by_value ? key_type.type : TEXTOID;
        NamedCategory *named = palloc(sizeof *named);
        *named = (NamedCategory){category.value, format_datum(category.value, type), code,
                                 &lookup_type_cache(type, TYPECACHE_CMP_PROC_FINFO)->cmp_proc_finfo,
                                 key_type.format == KEYS_TEXT ? C_COLLATION_OID : key_type.collation};
        categories[category.field_index] = lappend(categories[category.field_index], named);
    }
    return categories;
}

/* Appends the terms of one column to `names`, and writes each code's term to `code_terms`. */
static List *add_category_terms(List *names, const char *column_name, List *categories, bool omits_first,
                                double *code_terms)
{
    list_sort(categories, compare_categories);
    const NamedCategory *previous = nullptr;
    int term_index = NO_TERM;
    ListCell *cell;
    foreach (cell, categories) {
        const NamedCategory *category = lfirst(cell);
        if (previous ? compare_values(previous, category) != 0 : !omits_first) {
            term_index = list_length(names);
            names = lappend(names, psprintf("%s=%s", column_name, category->label));
        }
        code_terms[category->code] = term_index;
        previous = category;
    }
    return names;
}

static Keys *create_name_keys(List *names)
{
    Keys *keys = palloc0(sizeof(Keys));
    keys->datums = palloc(list_length(names) * sizeof(Datum));
    ListCell *cell;
    foreach (cell, names)
        keys->datums[keys->count++] = CStringGetTextDatum(lfirst(cell));
    list_free_deep(names);
    return keys;
}

DenseTerms build_dense_terms(const InputScan *scan, int first_term_field, const SharedInputState *input_state,
                             bool omits_first_category)
{
    const Layout *layout = scan->layout;
    const CategoryDictionary *dictionary =
        has_categories(layout) ? open_category_dictionary(&layout->category_file) : nullptr;
    List **categories = dictionary ? list_categories(scan, dictionary) : nullptr;
    size_t column_count = 0, code_count = dictionary ? count_category_codes(dictionary) : 1;
    for (int f = first_term_field; f < get_y_field(layout); f++)
        column_count += count_field_columns(layout, input_state, f);
    double *term_indexes = palloc((column_count + code_count) * sizeof(double)), *column_term = term_indexes;
    term_indexes[column_count + NO_CATEGORY] = NO_TERM;

    List *names = NIL;
    for (int f = first_term_field; f < get_y_field(layout); f++) {
        const Field *field = &layout->fields[f];
        const char *name = NameStr(field->name);
        if (categories && field->is_categorical) {
            *column_term++ = NO_TERM;
            names = add_category_terms(names, name, categories[f], omits_first_category,
                                       term_indexes + column_count);
            continue;
        }
        int lower_bound = SHAPE_LOWER_BOUND(input_state->array_shapes[f]);
        for (int i = 0; i < count_field_columns(layout, input_state, f); i++) {
            *column_term++ = list_length(names);
            names =
                lappend(names, field->is_array ? psprintf("%s[%d]", name, lower_bound + i) : pstrdup(name));
        }
    }
    int term_count = list_length(names);
    return (DenseTerms){term_count, create_name_keys(lappend(names, pstrdup("(intercept)"))), term_indexes,
                        dictionary ? column_count + code_count : 0};
}
