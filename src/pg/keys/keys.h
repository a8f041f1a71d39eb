/* Encodes keys for the engine, and decodes the keys of its reply into datums. */
#ifndef GPUGRAPH_PG_KEYS_H
#define GPUGRAPH_PG_KEYS_H

#include "pg/base/compat.h"

#include "common/protocol.h"
#include "pg/keys/key_types.h"

#include "common/hashfn.h"
#include "port/pg_bswap.h"

/* The keys of a reply, by node. */
typedef struct Keys {
    KeyType type;
    uint64 count;
    const uint64 *words;
    const uint64 *starts;
    Datum *datums;     /* replaces `words` for ranked keys and term names */
    Datum datum_base;  /* added to each of the datums */
    List *match_types; /* for SPACE_RANKED_MATCH_VALUES: the KeyType of each column of match_on */
    ExprState *cast;
    ExprContext *cast_context;
} Keys;

/* Validates the keys of key space `space` in the reply's `arrays`, and points `keys` to them. */
void load_reply_keys(Keys *keys, const Reply *reply, void **arrays, int space);
void set_key_output_type(Keys *keys, Oid output_type);
Datum get_key_datum(const Keys *keys, uint32 node); /* may allocate */
char *format_key(const Keys *keys, uint32 node);

/* For a scan that will decode `near_node`, and `far_node` after it. Either may be NO_NODE. */
void prefetch_keys(const Keys *keys, uint32 near_node, uint32 far_node);
char *format_datum(Datum value, Oid type);

static inline uint64 encode_integer_key(int64 key)
{
    return pg_hton64((uint64)key ^ ((uint64)1 << 63));
}

static inline int64 decode_integer_key(uint64 word)
{
    return (int64)(pg_ntoh64(word) ^ ((uint64)1 << 63));
}

/*
 * The first word of a ranked key: its hash and length. The type's functions trust their input, so the bytes
 * that the engine returns are verified first.
 */
static inline uint64 compute_key_header(const void *bytes, size_t length)
{
    return (uint64)hash_bytes(bytes, (int)length) << 32 | length;
}

#endif
