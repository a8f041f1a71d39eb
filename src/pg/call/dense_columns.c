#include "pg/call/dense_columns.h"

#include "common/descriptor.h"
#include "common/schema.h"
#include "pg/call/hints.h"
#include "pg/call/named_columns.h"
#include "pg/query/column_names.h"
#include "pg/query/columns.h"

#include "access/sysattr.h"
#include "access/table.h"
#include "nodes/nodeFuncs.h"
#include "parser/parse_coerce.h"
#include "rewrite/rewriteHandler.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

static bool has_number_values(const InputColumn *column)
{
    Oid element = get_element_type(column->type);
    return is_number_type(OidIsValid(element) ? getBaseType(element) : column->type);
}

bool is_categorical_column(const InputColumn *column)
{
    return column->type == TEXTOID || column->type == VARCHAROID || type_is_enum(column->type);
}

static bool has_sequence_default(Relation table, AttrNumber attribute)
{
    Node *value = strip_implicit_coercions(build_column_default(table, attribute));
    return value && (IsA(value, NextValueExpr) ||
                     (IsA(value, FuncExpr) && castNode(FuncExpr, value)->funcid == F_NEXTVAL));
}

static bool is_key_attribute(Relation table, AttrNumber attribute)
{
    ListCell *cell;
    foreach (cell, RelationGetFKeyList(table)) {
        ForeignKeyCacheInfo *key = lfirst(cell);
        for (int i = 0; i < key->nkeys; i++)
            if (key->conkey[i] == attribute)
                return true;
    }
    return bms_is_member(attribute - FirstLowInvalidHeapAttributeNumber,
                         RelationGetIndexAttrBitmap(table, INDEX_ATTR_BITMAP_KEY));
}

/* The reason why `column` is not a term by default, or NULL. */
static const char *get_exclusion_reason(const InputColumn *column)
{
    if (!has_number_values(column))
        return "is not a number";
    if (has_identifier_name(column))
        return "looks like an identifier";
    if (!OidIsValid(column->origin_table) || column->origin_column <= 0)
        return nullptr;
    Relation table = table_open(column->origin_table, AccessShareLock);
    const char *reason = has_sequence_default(table, column->origin_column)
                             ? "is an identity or serial column"
                         : is_key_attribute(table, column->origin_column) ? "is part of a key"
                                                                          : nullptr;
    table_close(table, NoLock);
    return reason;
}

static List *list_remaining_columns(const Call *call, const Input *input, List *excluded_columns)
{
    List *columns = NIL, *names = NIL;
    InputColumn *first_excluded = nullptr;
    ListCell *cell;
    foreach (cell, input->columns) {
        InputColumn *column = lfirst(cell);
        if (list_member_ptr(excluded_columns, column))
            continue;
        if (get_exclusion_reason(column)) {
            first_excluded = first_excluded ? first_excluded : column;
            continue;
        }
        columns = lappend(columns, column);
        names = lappend(names, column->name);
    }
    if (first_excluded)
        ereport(
            ERROR,
            errcode(has_number_values(first_excluded) ? ERRCODE_AMBIGUOUS_COLUMN : ERRCODE_DATATYPE_MISMATCH),
            errmsg("column \"%s\" %s, so x must name the terms", first_excluded->name,
                   get_exclusion_reason(first_excluded)),
            add_column_detail(input),
            names ? errhint("%s", format_call_with_argument(call, "x", format_text_array(names))) : 0);
    return columns;
}

static void reject_uncast_labels(const InputColumn *column)
{
    if (!is_categorical_column(column) && TypeCategory(column->type) == TYPCATEGORY_STRING)
        ereport(
            ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
            errmsg("column \"%s\" is of type %s, but a categorical column must be text, varchar or an enum",
                   column->name, format_type_be(column->declared_type)),
            errhint("Pass a query that casts it: %s::text", quote_identifier(column->name)));
}

static List *list_named_columns(const Input *input, ArrayType *names, bool allows_categories)
{
    Datum *values;
    int count;
    if (array_contains_nulls(names))
        ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED), errmsg("x must not contain NULL"));
    deconstruct_array(names, TEXTOID, -1, false, TYPALIGN_INT, &values, nullptr, &count);
    List *columns = NIL;
    for (int i = 0; i < count; i++) {
        InputColumn *column = require_named_column(input, TextDatumGetCString(values[i]), "x");
        if (list_member_ptr(columns, column))
            ereport(ERROR, errcode(ERRCODE_DUPLICATE_COLUMN),
                    errmsg("x names column \"%s\" twice", column->name));
        if (allows_categories)
            reject_uncast_labels(column);
        if (!has_number_values(column) && !(allows_categories && is_categorical_column(column)))
            require_number_column(column);
        columns = lappend(columns, column);
    }
    return columns;
}

/* A weight may also be a term, but y would fit exactly, and group_by is constant within a group. */
static void reject_as_term(const Call *call, const Input *input, List *terms, const char *argument)
{
    const InputColumn *column = find_option_column(call, input, argument);
    if (!list_member_ptr(terms, column))
        return;
    List *other_names = NIL;
    ListCell *cell;
    foreach (cell, terms)
        if (lfirst(cell) != column)
            other_names = lappend(other_names, ((InputColumn *)lfirst(cell))->name);
    ereport(ERROR, errcode(ERRCODE_DUPLICATE_COLUMN),
            errmsg("column \"%s\" is named in both x and %s", column->name, argument),
            other_names ? errhint("%s", format_call_with_argument(call, "x", format_text_array(other_names)))
                        : 0);
}

List *choose_term_columns(const Call *call, const Input *input, List *excluded_columns)
{
    const Argument *x = find_argument(call, "x");
    List *columns = x->is_null ? list_remaining_columns(call, input, excluded_columns)
                               : list_named_columns(input, DatumGetArrayTypeP(x->value),
                                                    find_table(call->algorithm, TABLE_CATEGORIES));
    if (columns == NIL)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("the fit has no terms: x needs at least one column"), add_column_detail(input));
    reject_as_term(call, input, columns, "y");
    reject_as_term(call, input, columns, "group_by");
    return columns;
}
