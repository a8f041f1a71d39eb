#include "pg/keys/key_types.h"

#include "catalog/pg_collation.h"
#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

static bool is_integer_type(Oid type)
{
    return type == INT2OID || type == INT4OID || type == INT8OID || type == OIDOID;
}

static bool is_text_type(Oid type)
{
    return type == TEXTOID || type == VARCHAROID;
}

static bool can_widen_type(Oid from, Oid to)
{
    static const Oid lossless_casts[][2] = {
        {INT2OID, INT4OID},    {INT2OID, INT8OID},    {INT4OID, INT8OID},     {OIDOID, INT8OID},
        {INT2OID, NUMERICOID}, {INT4OID, NUMERICOID}, {INT8OID, NUMERICOID},  {INT2OID, FLOAT4OID},
        {INT2OID, FLOAT8OID},  {INT4OID, FLOAT8OID},  {FLOAT4OID, FLOAT8OID}, {DATEOID, TIMESTAMPOID},
    };
    for (size_t i = 0; i < lengthof(lossless_casts); i++)
        if (lossless_casts[i][0] == from && lossless_casts[i][1] == to)
            return true;
    return from == to;
}

static void cast_column(InputColumn *column, const InputColumn *reference)
{
    column->cast_to = column->type = reference->type;
    column->declared_type = reference->declared_type;
    column->collation = reference->collation;
}

static bool has_same_key_format(const InputColumn *a, const InputColumn *b)
{
    return a->type == b->type || (is_integer_type(a->type) && is_integer_type(b->type)) ||
           (is_text_type(a->type) && is_text_type(b->type));
}

static bool can_cast_column(const InputColumn *column, const InputColumn *reference)
{
    return (column->is_null_literal && column->type == TEXTOID) ||
           can_widen_type(column->type, reference->type);
}

bool has_common_key_type(const InputColumn *a, const InputColumn *b)
{
    return has_same_key_format(a, b) || can_cast_column(b, a) || can_cast_column(a, b);
}

int describe_key_type_mismatch(const InputColumn *a, const InputColumn *b)
{
    return errmsg("key columns \"%s\" and \"%s\" have different types, %s and %s", a->name, b->name,
                  format_type_be(a->declared_type), format_type_be(b->declared_type));
}

static void reconcile_types(InputColumn *a, InputColumn *b)
{
    if (has_same_key_format(a, b))
        return;
    if (can_cast_column(b, a))
        cast_column(b, a);
    else if (can_cast_column(a, b))
        cast_column(a, b);
    else
        ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH), describe_key_type_mismatch(a, b),
                errhint("Pass a query that casts both to one type, as in: %s::text, %s::text",
                        quote_identifier(a->name), quote_identifier(b->name)));
}

/* As in a comparison, any collation overrides the default. Deterministic ones agree on text equality. */
static Oid resolve_collation(const InputColumn *a, const InputColumn *b)
{
    if (!type_is_collatable(a->type))
        return InvalidOid;
    if (OidIsValid(a->collation) && OidIsValid(b->collation)) {
        if (a->collation == DEFAULT_COLLATION_OID)
            return b->collation;
        if (a->collation == b->collation || b->collation == DEFAULT_COLLATION_OID ||
            (is_text_type(a->type) && get_collation_isdeterministic(a->collation) &&
             get_collation_isdeterministic(b->collation)))
            return a->collation;
    }
    ereport(ERROR, errcode(ERRCODE_INDETERMINATE_COLLATION),
            errmsg("could not determine one collation for key columns \"%s\" and \"%s\"", a->name, b->name),
            errhint("Pass a query that gives both the same COLLATE clause."));
}

KeyType resolve_key_type(InputColumn *column, InputColumn *other)
{
    other = other ? other : column;
    reconcile_types(column, other);
    KeyType keys = {KEYS_RANKED, column->declared_type, column->type, resolve_collation(column, other)};
    if (is_integer_type(keys.type)) {
        keys.format = KEYS_INTEGER;
        keys.type = can_widen_type(other->type, keys.type)   ? keys.type
                    : can_widen_type(keys.type, other->type) ? other->type
                                                             : INT8OID;
    } else if (keys.type == NUMERICOID) {
        keys.format = KEYS_NUMERIC;
    } else if (keys.type == UUIDOID) {
        keys.format = KEYS_UUID;
    } else if (is_text_type(keys.type) && get_collation_isdeterministic(keys.collation)) {
        keys.format = KEYS_TEXT;
    } else if (!OidIsValid(lookup_type_cache(keys.type, TYPECACHE_LT_OPR)->lt_opr)) {
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_FUNCTION),
                errmsg("column \"%s\" cannot be a key: type %s has no ordering", column->name,
                       format_type_be(column->declared_type)),
                errhint("Pass a query that casts it: %s::text", quote_identifier(column->name)));
    }
    if (column->declared_type != other->declared_type)
        keys.declared_type = keys.type;
    return keys;
}

Oid get_default_output_type(KeyType keys)
{
    return keys.format == KEYS_INTEGER ? INT8OID : keys.declared_type;
}

bool can_represent_keys(Oid output_type, KeyType keys)
{
    int32 modifier = -1; /* of a domain; it could round or truncate a key */
    Oid base = getBaseTypeAndTypmod(output_type, &modifier);
    return output_type == keys.declared_type ||
           (modifier == -1 && (is_text_type(base) || can_widen_type(keys.type, base)));
}
