/*
 * How the values of a column of match_on are compared. Where a canonical form exists whose bytes decide
 * equality, the engine compares them alone. Any other value is sent as a bucket word, with its column and the
 * hash that its type computes, followed by a ranked key. The backend then compares values within each bucket.
 */
#ifndef GPUGRAPH_PG_MATCH_VALUES_H
#define GPUGRAPH_PG_MATCH_VALUES_H

#include "pg/base/compat.h"

#include "common/hashfn.h"

typedef enum MatchMethod {
    MATCH_BYTES,
    MATCH_BPCHAR,  /* without trailing spaces */
    MATCH_NAME,    /* without padding */
    MATCH_NUMERIC, /* without trailing zeros */
    MATCH_FLOAT,   /* with one zero and one NaN */
    MATCH_RANKED
} MatchMethod;

/* `type` is not a domain, and has a default B-tree operator class. */
MatchMethod choose_match_method(Oid type, Oid collation);

static inline uint64 encode_bucket_word(uint32 column, uint32 hash)
{
    return (uint64)column << 32 | hash;
}

static inline uint32 get_bucket_column(uint64 bucket_word)
{
    return (uint32)(bucket_word >> 32);
}

/* Combined with the key's header by exclusive or, so that no value is decoded as another column's type. */
static inline uint64 compute_bucket_checksum(uint64 bucket_word)
{
    return (uint64)murmurhash32(get_bucket_column(bucket_word)) << 32;
}

#endif
