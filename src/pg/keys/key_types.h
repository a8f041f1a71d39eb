/* Determines how key columns are compared, and which output types can represent them. */
#ifndef GPUGRAPH_PG_KEY_TYPES_H
#define GPUGRAPH_PG_KEY_TYPES_H

#include "pg/base/compat.h"

#include "common/key_format.h"
#include "pg/query/input.h"

typedef struct KeyType {
    KeyFormat format;
    Oid declared_type;
    Oid type; /* with domains resolved; for integers, the narrowest type that represents every column */
    Oid collation;
} KeyType;

/* `other` may be NULL. Either column may be marked to be cast to the other's type. */
KeyType resolve_key_type(InputColumn *column, InputColumn *other);
bool has_common_key_type(const InputColumn *a, const InputColumn *b);
int describe_key_type_mismatch(const InputColumn *a, const InputColumn *b); /* an errmsg() */
Oid get_default_output_type(KeyType keys);
bool can_represent_keys(Oid output_type, KeyType keys);

#endif
