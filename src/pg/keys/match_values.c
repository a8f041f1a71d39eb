#include "pg/keys/match_values.h"

#include "access/nbtree.h"
#include "catalog/pg_type.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

/* The operator class declares this for B-tree deduplication. Older catalogs do so wrongly for interval. */
static bool has_bytewise_equality(Oid type, Oid collation)
{
    const TypeCacheEntry *entry = lookup_type_cache(type, TYPECACHE_BTREE_OPFAMILY);
    Oid input_type = entry->btree_opintype;
    Oid function = get_opfamily_proc(entry->btree_opf, input_type, input_type, BTEQUALIMAGE_PROC);
    return type != INTERVALOID && OidIsValid(function) &&
           DatumGetBool(OidFunctionCall1Coll(function, collation, ObjectIdGetDatum(input_type)));
}

MatchMethod choose_match_method(Oid type, Oid collation)
{
    if (type == NUMERICOID)
        return MATCH_NUMERIC;
    if (type == FLOAT4OID || type == FLOAT8OID)
        return MATCH_FLOAT;
    if (!has_bytewise_equality(type, collation))
        return MATCH_RANKED;
    return type == BPCHAROID ? MATCH_BPCHAR : type == NAMEOID ? MATCH_NAME : MATCH_BYTES;
}
