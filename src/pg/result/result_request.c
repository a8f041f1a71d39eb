/* The plan checks every filter again, so a predicate can be dropped at any time, together with the limit. */
#include "pg/result/result_request.h"

#include "common/schema.h"
#include "pg/keys/keys.h"

#include "nodes/nodeFuncs.h"
#include "utils/array.h"
#include "utils/lsyscache.h"
#include "utils/uuid.h"

/* False if the selection is full. */
static bool append_operand_bytes(Selection *selection, const void *bytes, size_t byte_count)
{
    size_t start = selection->operand_starts[selection->operand_count];
    size_t word_count = (byte_count + sizeof(uint64) - 1) / sizeof(uint64);
    if (selection->operand_count == MAX_OPERANDS || word_count > MAX_OPERAND_WORDS - start)
        return false;
    memset(selection->operand_words + start, 0, word_count * sizeof(uint64));
    memcpy(selection->operand_words + start, bytes, byte_count);
    selection->operand_starts[++selection->operand_count] = (uint16)(start + word_count);
    return true;
}

static bool append_operand(Selection *selection, Datum value, Oid type, bool is_key)
{
    if (type == UUIDOID)
        return append_operand_bytes(selection, DatumGetUUIDP(value)->data, UUID_LEN);
    if (type == TEXTOID || type == VARCHAROID) {
        const text *string = DatumGetTextPP(value);
        return append_operand_bytes(selection, VARDATA_ANY(string), VARSIZE_ANY_EXHDR(string));
    }
    uint64 word;
    if (type == FLOAT4OID || type == FLOAT8OID) {
        word = encode_double_order(type == FLOAT4OID ? DatumGetFloat4(value) : DatumGetFloat8(value));
    } else {
        int64 integer = type == INT8OID   ? DatumGetInt64(value)
                        : type == INT4OID ? DatumGetInt32(value)
                        : type == INT2OID ? DatumGetInt16(value)
                                          : DatumGetBool(value);
        word = is_key ? encode_integer_key(integer) : encode_integer_order(integer);
    }
    return append_operand_bytes(selection, &word, sizeof word);
}

/* A NULL adds no operand, and a predicate without operands accepts no row. */
static bool append_operands(Selection *selection, Expr *operand, bool is_key, PlanState *state)
{
    bool is_null;
    Datum value = ExecEvalExpr(ExecInitExpr(operand, state), state->ps_ExprContext, &is_null);
    Oid type = getBaseType(exprType((Node *)operand));
    if (is_null || !type_is_array(type))
        return is_null || append_operand(selection, value, type, is_key);
    Oid element_type = getBaseType(get_element_type(type));
    ArrayIterator elements = array_create_iterator(DatumGetArrayTypeP(value), 0, nullptr);
    while (array_iterate(elements, &value, &is_null))
        if (!is_null && !append_operand(selection, value, element_type, is_key))
            return false;
    return true;
}

static KeyFormat get_operand_format(Oid type)
{
    ValueClass class = get_value_class(type);
    return class == CLASS_TEXT ? KEYS_TEXT : class == CLASS_UUID ? KEYS_UUID : KEYS_INTEGER;
}

void fill_result_request(ResultRequest *request, const Pushdown *pushdown, List *clauses,
                         const Algorithm *algorithm, PlanState *state)
{
    Selection *selection = &request->selection;
    selection->max_row_count = pushdown->max_row_count;
    selection->sort_key_count = pushdown->sort_key_count;
    memcpy(selection->sort_keys, pushdown->sort_keys, sizeof selection->sort_keys);
    for (int p = 0; p < list_length(clauses); p++) {
        const Expr *clause = list_nth(clauses, p);
        List *arguments =
            IsA(clause, OpExpr) ? ((const OpExpr *)clause)->args : ((const ScalarArrayOpExpr *)clause)->args;
        Predicate predicate = pushdown->predicates[p];
        bool is_key = get_result_descriptor(algorithm, predicate.column)->key_space != SPACE_NONE;
        predicate.first_operand = (uint16)selection->operand_count;
        if (predicate.other_column == NO_COLUMN &&
            !append_operands(selection, lsecond(arguments), is_key, state)) {
            selection->operand_count = predicate.first_operand;
            selection->max_row_count = 0;
            continue;
        }
        predicate.operand_count = (uint16)(selection->operand_count - predicate.first_operand);
        request->operand_formats[selection->predicate_count] =
            is_key ? get_operand_format(exprType(linitial(arguments))) : KEYS_ABSENT;
        selection->predicates[selection->predicate_count++] = predicate;
    }
}

void adapt_selection(Selection *selection, const ResultRequest *request, const Task *task)
{
    *selection = request->selection;
    selection->predicate_count = 0;
    for (uint32 p = 0; p < request->selection.predicate_count; p++) {
        Predicate predicate = request->selection.predicates[p];
        KeyFormat format = request->operand_formats[p];
        KeySpaceId space = get_result_descriptor(task->call->algorithm, predicate.column)->key_space;
        if (format == KEYS_ABSENT || format == task->keys[space]->type.format)
            selection->predicates[selection->predicate_count++] = predicate;
        else
            selection->max_row_count = 0;
    }
}
