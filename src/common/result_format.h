/* How the engine returns a result column, and what it reports about the data. */
#ifndef GPUGRAPH_RESULT_FORMAT_H
#define GPUGRAPH_RESULT_FORMAT_H

#include <stddef.h>
#include <stdint.h>

/* A nullable column marks NULL with the value given here. */
typedef enum Encoding : uint32_t {
    ENCODING_ROW_INDEX, /* no data: row i contains i */
    ENCODING_UINT32,    /* UINT32_MAX, which is NO_NODE */
    ENCODING_INT64,     /* INT64_MIN */
    ENCODING_FLOAT64,   /* NaN */
    ENCODING_BOOL,      /* one byte: UINT8_MAX */
    ENCODING_OMITTED,   /* no data: the statement does not read it */
    ENCODING_COUNT
} Encoding;

static inline size_t get_encoded_size(Encoding encoding)
{
    return encoding == ENCODING_ROW_INDEX || encoding == ENCODING_OMITTED ? 0
           : encoding == ENCODING_BOOL                                    ? 1
           : encoding == ENCODING_UINT32                                  ? 4
                                                                          : 8;
}

/* Properties of the data that the extension reports in a NOTICE or WARNING. */
typedef enum FindingKind {
    FINDING_ISOLATED_START,
    FINDING_ISOLATED_TARGET,
    FINDING_ALIASED_TERM,
    FINDING_ZERO_WEIGHT_GROUP,
    FINDING_ALL_TERMS_ZERO,
    FINDING_SKIPPED_ROW,
    FINDING_ILL_CONDITIONED,
    FINDING_NOT_CONVERGED,
    FINDING_KIND_COUNT
} FindingKind;

typedef struct Finding {
    uint64_t count;      /* of occurrences */
    uint32_t key_id;     /* the node or group of the first occurrence */
    uint32_t term_index; /* its term, in a fit */
} Finding;

#endif
