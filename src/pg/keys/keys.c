#include "pg/keys/keys.h"

#include "common/key_format.h"
#include "common/size_limits.h"
#include "pg/ipc/engine_errors.h"

#include "catalog/pg_type.h"
#include "parser/parse_coerce.h"
#include "parser/parse_collate.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

char *format_datum(Datum value, Oid type)
{
    Oid function;
    bool is_varlena;
    getTypeOutputInfo(type, &function, &is_varlena);
    return OidOutputFunctionCall(function, value);
}

void load_reply_keys(Keys *keys, const Reply *reply, void **arrays, int space)
{
    uint64 key_count = keys->count = reply->key_counts[space], width = get_key_width(keys->type.format);
    uint64 word_count = reply->array_bytes[KEY_WORDS_ARRAY(space)] / sizeof(uint64);
    keys->words = arrays[KEY_WORDS_ARRAY(space)];
    keys->starts = arrays[KEY_STARTS_ARRAY(space)];
    require_valid_reply(key_count <= MAX_NODES);
    if (width > 0 || key_count == 0) {
        require_valid_reply(word_count == key_count * width);
        return;
    }
    require_valid_reply(reply->array_bytes[KEY_STARTS_ARRAY(space)] == (key_count + 1) * sizeof(uint64));
    bool is_valid = keys->starts[0] == 0 && keys->starts[key_count] == word_count;
    uint64 max_word_count = MAX_KEY_WORDS + (keys->match_types != NIL); /* for the bucket word */
    for (uint64 i = 0; i < key_count; i++)
        is_valid &= keys->starts[i + 1] - keys->starts[i] <= max_word_count;
    require_valid_reply(is_valid);
}

static Oid get_decoded_type(KeyType keys)
{
    return keys.format == KEYS_INTEGER ? INT8OID : keys.format == KEYS_TEXT ? TEXTOID : keys.type;
}

void set_key_output_type(Keys *keys, Oid output_type)
{
    Oid type = get_decoded_type(keys->type);
    if (keys->type.format == KEYS_ABSENT || type == output_type || keys->cast)
        return;
    CaseTestExpr *key = makeNode(CaseTestExpr);
    key->typeId = type;
    key->typeMod = -1;
    key->collation = keys->type.collation;
    Node *cast = coerce_to_target_type(nullptr, (Node *)key, type, output_type, -1, COERCION_ASSIGNMENT,
                                       COERCE_IMPLICIT_CAST, -1);
    assign_expr_collations(nullptr, cast);
    keys->cast = ExecInitExpr((Expr *)cast, nullptr);
    keys->cast_context = CreateStandaloneExprContext();
}

static Datum decode_key(const Keys *keys, uint32 node)
{
    if (keys->datums)
        return keys->datum_base + keys->datums[node];
    if (keys->type.format == KEYS_INTEGER)
        return Int64GetDatum(decode_integer_key(keys->words[node]));
    if (keys->type.format == KEYS_UUID)
        return PointerGetDatum(keys->words + 2 * (size_t)node);
    const char *text = (const char *)(keys->words + keys->starts[node]);
    size_t max_length = (keys->starts[node + 1] - keys->starts[node]) * sizeof(uint64);
    return PointerGetDatum(cstring_to_text_with_len(text, (int)strnlen(text, max_length)));
}

char *format_key(const Keys *keys, uint32 node)
{
    return format_datum(decode_key(keys, node), get_decoded_type(keys->type));
}

/* A variable-length key needs two prefetches: its offset first, and then its contents. */
void prefetch_keys(const Keys *keys, uint32 near_node, uint32 far_node)
{
    uint64 width = get_key_width(keys->type.format);
    if (near_node == NO_NODE || far_node == NO_NODE)
        return;
    if (keys->datums) {
        __builtin_prefetch(keys->datums + far_node);
        __builtin_prefetch(DatumGetPointer(keys->datum_base + keys->datums[near_node]));
    } else if (width > 0) {
        __builtin_prefetch(keys->words + near_node * width);
    } else {
        __builtin_prefetch(keys->starts + far_node);
        __builtin_prefetch(keys->words + keys->starts[near_node]);
    }
}

Datum get_key_datum(const Keys *keys, uint32 node)
{
    Datum key = decode_key(keys, node);
    if (!keys->cast)
        return key;
    bool is_null;
    keys->cast_context->caseValue_datum = key;
    keys->cast_context->caseValue_isNull = false;
    key = ExecEvalExpr(keys->cast, keys->cast_context, &is_null);
    if (is_null)
        ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
                errmsg("casting a key to the output type returned NULL"));
    return key;
}
