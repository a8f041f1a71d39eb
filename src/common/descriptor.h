/*
 * An algorithm as data, linked into both programs. It drives the SQL declarations, argument validation, the
 * protocol and the result columns. Each file of algorithms/ defines one, and nothing else lists them.
 */
#ifndef GPUGRAPH_DESCRIPTOR_H
#define GPUGRAPH_DESCRIPTOR_H

#include "common/handshake.h"
#include "common/libraries.h"
#include "common/schema.h"
#include "common/size_limits.h"

#define MAX_TABLES 4
#define MAX_TABLE_COLUMNS 8
#define MAX_OPTIONS 12

typedef enum SqlVersion {
    SQL_NONE,
    SQL_0_1_0,
    SQL_0_2_0
} SqlVersion;

/* How the extension maps the user's columns to the tables. */
typedef enum Family {
    FAMILY_GRAPH,
    FAMILY_RECORDS,
    FAMILY_DENSE,
    FAMILY_MODEL, /* dense rows, whose terms a fitted model names */
    FAMILY_SPARSE,
    FAMILY_VECTORS /* rows of an id and an array */
} Family;

typedef struct ColumnDescriptor {
    ColumnRole role;
    KeySpaceId key_space;
    bool is_required;
} ColumnDescriptor;

typedef struct TableDescriptor {
    TableRole role;
    const char *input_parameter; /* the SQL parameter that names its relation or query, if one does */
    ColumnDescriptor columns[MAX_TABLE_COLUMNS]; /* keys first; values in the order of a row */
} TableDescriptor;

typedef enum OptionType {
    OPTION_FLOAT64,   /* double */
    OPTION_INTERVAL,  /* double: microseconds, with months of 30 days */
    OPTION_INT32,     /* int32_t */
    OPTION_BOOL,      /* uint8_t */
    OPTION_DIRECTION, /* Direction */
    /* These have no field: the extension reads them to build the tables. */
    OPTION_COLUMN_NAME,
    OPTION_COLUMN_NAMES,
    OPTION_FLOAT64_ARRAY
} OptionType;

typedef struct OptionDescriptor {
    const char *name;
    OptionType type;
    const char *default_sql; /* NULL if the argument is required */
    bool is_nullable;
    size_t offset; /* in the algorithm's options struct */
    double min_value, max_value;
    double null_value; /* what the field contains for NULL */
    SqlVersion since;  /* if later than the algorithm; such options come last */
} OptionDescriptor;

/* The variable arguments are further designated initializers. */
#define FIELD_OPTION(Struct, field, option_type, default_text, minimum, maximum, ...)                        \
    {.name = #field,                                                                                         \
     .type = (option_type),                                                                                  \
     .default_sql = (default_text),                                                                          \
     .offset = offsetof(Struct, field),                                                                      \
     .min_value = (minimum),                                                                                 \
     .max_value = (maximum),                                                                                 \
     __VA_ARGS__}
#define FLOAT_OPTION(Struct, field, default_value, minimum, maximum, ...)                                    \
    FIELD_OPTION(Struct, field, OPTION_FLOAT64, #default_value, minimum, maximum, __VA_ARGS__)
#define LIMIT_OPTION(Struct, field)                                                                          \
    FIELD_OPTION(Struct, field, OPTION_INT32, "NULL", 0, INT32_MAX, NULL_MEANS(UNLIMITED))
#define BOOL_OPTION(Struct, field, default_value, ...)                                                       \
    FIELD_OPTION(Struct, field, OPTION_BOOL, #default_value, 0, 1, __VA_ARGS__)
#define NULL_MEANS(value) .is_nullable = true, .null_value = (value)
#define NULLABLE_OPTION(option_name, option_type, ...)                                                       \
    {.name = (option_name), .type = (option_type), .default_sql = "NULL", .is_nullable = true, __VA_ARGS__}

typedef enum ResultType {
    RESULT_KEY,      /* of the type that key_type or start chooses */
    RESULT_KEY_TEXT, /* a key as text */
    RESULT_TERM,     /* the name of a dense fit's term; the intercept follows the last */
    RESULT_INT32,
    RESULT_INT64,
    RESULT_FLOAT64,
    RESULT_FLOAT64_ARRAY,
    RESULT_BOOL
} ResultType;

typedef struct ResultDescriptor {
    const char *name;
    ResultType type;
    KeySpaceId key_space;
    bool is_nullable;
} ResultDescriptor;

#define KEY_RESULT(name, key_space) {name, RESULT_KEY, key_space, false}
#define NULLABLE_KEY_RESULT(name, key_space) {name, RESULT_KEY, key_space, true}
#define VALUE_RESULT(name, type) {name, type, SPACE_NONE, false}

/* The size of an algorithm's main table. */
typedef struct InputSize {
    double row_count;
    uint32_t width;
    bool is_grouped;
    double start_count; /* 0 until the input is complete */
    const void *options;
} InputSize;

/* Each array ends at its first zeroed element. */
typedef struct Algorithm {
    const char *name; /* in SQL, and the C symbol */
    const char *comment;
    SqlVersion since;
    Family family;
    TableDescriptor tables[MAX_TABLES];
    int main_table_index; /* of the table that determines the amount of work */
    OptionDescriptor options[MAX_OPTIONS];
    ResultDescriptor results[MAX_RESULT_COLUMNS];
    const void *fixed_options; /* the initial options struct, where fields without an option are not zero */
    size_t fixed_options_size;
    bool ignores_reversal; /* the result is the same with every edge reversed */
    bool is_search; /* has SearchOptions, and depends only on the edges that it follows from the starts */
    bool needs_only_components; /* given the memoized strong components, it reads no edge */
    bool allows_negative_lengths;
    bool is_groupable; /* has overloads with group_by, and then runs on the disjoint union of the groups */
    LibrarySet libraries;
    double (*estimate_cpu_ns)(InputSize size); /* on one thread, for the choice of device */
} Algorithm;

#define FIXED_OPTIONS(Struct, ...)                                                                           \
    .fixed_options = &(const Struct){__VA_ARGS__}, .fixed_options_size = sizeof(Struct)

/* FOR_EACH_ALGORITHM(X) comes from the build: X(name) for each algorithms/name.c, in the order of the ids. */
#define DECLARE_ALGORITHM(name) extern const Algorithm name##_algorithm;
FOR_EACH_ALGORITHM(DECLARE_ALGORITHM)

extern const Algorithm *const algorithms[];
extern const uint32_t algorithm_count;

int count_options(const Algorithm *algorithm);
int count_result_columns(const Algorithm *algorithm);
int count_inputs(const Algorithm *algorithm); /* the inputs are its first SQL parameters */

/* NULL if the algorithm has none. */
const TableDescriptor *find_table(const Algorithm *algorithm, TableRole role);
const ColumnDescriptor *find_table_column(const Algorithm *algorithm, TableRole table, ColumnRole role);
const OptionDescriptor *find_option(const Algorithm *algorithm, const char *name);
const ResultDescriptor *find_result_of_type(const Algorithm *algorithm, ResultType type);

/* Like results[column], but the index after the last gives `grp`. */
const ResultDescriptor *get_result_descriptor(const Algorithm *algorithm, int column);

/* The table's required columns, and those of `optional_roles` that it allows. */
TableSchema resolve_schema(const Algorithm *algorithm, TableRole role, RoleSet optional_roles);

static inline bool has_option_field(const OptionDescriptor *option)
{
    return option->type <= OPTION_DIRECTION;
}

/* For an option with a field. `options` is the algorithm's struct. */
double load_option(const OptionDescriptor *option, const void *options);
void store_option(const OptionDescriptor *option, void *options, double value);
bool is_in_option_range(const OptionDescriptor *option, double value);

#endif
