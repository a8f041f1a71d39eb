/* The part of a result that the statement needs, which the engine selects before it replies. */
#ifndef GPUGRAPH_SELECTION_H
#define GPUGRAPH_SELECTION_H

#include <stdint.h>
#include <string.h>

#define MAX_PREDICATES 8
#define MAX_SORT_KEYS 4
#define MAX_OPERANDS 512
#define MAX_OPERAND_WORDS 1024
#define NO_COLUMN UINT8_MAX

/* A comparison is the set of outcomes that it accepts. */
typedef enum ComparisonOutcome : uint8_t {
    OUTCOME_LESS = 1,
    OUTCOME_EQUAL = 2,
    OUTCOME_GREATER = 4
} ComparisonOutcome;

/* Compares a column with another, with one operand or, for equality, with any of several. NULL fails it. */
typedef struct Predicate {
    uint8_t column;
    uint8_t other_column; /* NO_COLUMN for operands */
    uint8_t outcomes;
    uint16_t first_operand, operand_count;
} Predicate;

typedef struct SortKey {
    uint8_t column;
    uint8_t is_descending;
    uint8_t has_nulls_first;
} SortKey;

/* All zeros selects everything. An operand is a key in its space's format, or one order code for a value. */
typedef struct Selection {
    uint32_t omitted_columns; /* a bit for each column that is returned without data */
    uint32_t predicate_count;
    uint32_t sort_key_count;
    uint32_t operand_count;
    uint64_t max_row_count; /* 0 for no limit */
    Predicate predicates[MAX_PREDICATES];
    SortKey sort_keys[MAX_SORT_KEYS];
    uint16_t operand_starts[MAX_OPERANDS + 1];
    uint64_t operand_words[MAX_OPERAND_WORDS];
} Selection;

#ifdef __CUDACC__
#define ORDER_CODE_FUNCTION static inline __host__ __device__
#else
#define ORDER_CODE_FUNCTION static inline
#endif

/* Order codes compare as unsigned integers the way PostgreSQL compares the values. */
ORDER_CODE_FUNCTION uint64_t encode_integer_order(int64_t value)
{
    return (uint64_t)value ^ (uint64_t)1 << 63;
}

/* Both zeros are equal, and NaN is above infinity. */
ORDER_CODE_FUNCTION uint64_t encode_double_order(double value)
{
    if (value != value)
        return UINT64_MAX;
    uint64_t bits;
    value = value == 0 ? 0 : value;
    memcpy(&bits, &value, sizeof bits);
    return bits >> 63 ? ~bits : bits | (uint64_t)1 << 63;
}

#endif
