#include "pg/call/model_input.h"

#include "common/size_limits.h"
#include "pg/base/numbers.h"
#include "pg/call/dense_columns.h"
#include "pg/query/columns.h"
#include "pg/reader/model_rows.h"
#include "pg/reader/sink.h"

#include <math.h>

#include "catalog/pg_collation.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#define INTERCEPT_TERM "(intercept)"

static InputColumn *require_model_column(const Input *model, const char *name)
{
    InputColumn *column = find_column_by_role(model, name, nullptr);
    if (!column)
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN), errmsg("model needs a column named %s", name),
                add_column_detail(model), errhint("Pass the rows of a dense fit, such as gpu_lasso."));
    return column;
}

static InputColumn *copy_with_type(const InputColumn *column, Oid type)
{
    InputColumn *copy = memcpy(palloc(sizeof *copy), column, sizeof *copy);
    copy->cast_to = copy->type = copy->declared_type = type;
    return copy;
}

static void report_repeated_term(const char *term)
{
    ereport(ERROR, errcode(ERRCODE_CARDINALITY_VIOLATION),
            errmsg("model has more than one row for term \"%s\"", term),
            errhint("Pass a query that selects one fit, such as with WHERE best or WHERE grp = 'name'."));
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const ModelRow *)a)->term, ((const ModelRow *)b)->term);
}

static int compare_ordinals(const void *first, const void *second)
{
    const ModelRow *a = first, *b = second;
    return a->ordinal != b->ordinal ? (a->ordinal > b->ordinal) - (a->ordinal < b->ordinal)
                                    : compare_names(a, b);
}

static ModelRow convert_model_row(TupleTableSlot *slot, int position)
{
    slot_getallattrs(slot);
    const Datum *values = slot->tts_values;
    TupleDesc types = slot->tts_tupleDescriptor;
    if (memchr(slot->tts_isnull, true, types->natts))
        ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
                errmsg("model has a row whose term, coefficient or ordinal is NULL"));
    ModelRow row = {
        TextDatumGetCString(values[0]), convert_datum_to_double(values[1], TupleDescAttr(types, 1)->atttypid),
        types->natts > 2 ? convert_datum_to_double(values[2], TupleDescAttr(types, 2)->atttypid) : position};
    if (!isfinite(row.coefficient) || !isfinite(row.ordinal))
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("the coefficient or ordinal of term \"%s\" is not finite", row.term));
    row.ordinal = strcmp(row.term, INTERCEPT_TERM) == 0 ? -INFINITY : row.ordinal;
    return row;
}

ModelRows read_model_rows(const Call *call)
{
    const Input *input = open_call_input(call, "model");
    InputColumn *ordinal = find_column_by_role(input, "ordinal", nullptr);
    List *columns = list_make2(copy_with_type(require_model_column(input, "term"), TEXTOID),
                               require_model_column(input, "coefficient"));
    require_number_column(lsecond(columns));
    if (ordinal && is_number_type(ordinal->type))
        columns = lappend(columns, ordinal);
    TupleDesc types = CreateTemplateTupleDesc(list_length(columns));
    for (int c = 0; c < list_length(columns); c++)
        TupleDescInitEntry(types, (AttrNumber)(c + 1), nullptr, ((InputColumn *)list_nth(columns, c))->type,
                           -1, 0);

    Tuplestorestate *store = read_input_rows(input, columns, MAX_TERMS + 2);
    ModelRows model = {.rows = palloc(tuplestore_tuple_count(store) * sizeof(ModelRow))};
    TupleTableSlot *slot = MakeSingleTupleTableSlot(types, &TTSOpsMinimalTuple);
    for (; tuplestore_gettupleslot(store, true, false, slot); model.count++)
        model.rows[model.count] = convert_model_row(slot, model.count);
    ExecDropSingleTupleTableSlot(slot);
    tuplestore_end(store);

    if (model.count == 0)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("model has no rows"));
    qsort(model.rows, model.count, sizeof(ModelRow), compare_names);
    for (int i = 1; i < model.count; i++)
        if (compare_names(&model.rows[i - 1], &model.rows[i]) == 0)
            report_repeated_term(model.rows[i].term);
    qsort(model.rows, model.count, sizeof(ModelRow), compare_ordinals);
    model.has_intercept = isinf(model.rows[0].ordinal);
    if (model.count - model.has_intercept > MAX_TERMS)
        ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                errmsg("model has more than %d terms", MAX_TERMS));
    return model;
}

/* Folding the case of every column's name is slow, so the exact names of all candidates are tried first. */
static InputColumn *find_term_column(const Input *data, const char *term, size_t length, bool is_exact)
{
    if (length >= NAMEDATALEN)
        return nullptr;
    char name[NAMEDATALEN];
    strlcpy(name, term, length + 1);
    bool has_match = !is_exact;
    ListCell *cell;
    foreach (cell, data->columns)
        has_match = has_match || strcmp(((InputColumn *)lfirst(cell))->name, name) == 0;
    return has_match ? find_input_column(data, name) : nullptr;
}

/* A term is "column", "column[subscript]" or "column=label". `label` is set only for the last. */
static InputColumn *parse_term(const Input *data, const char *name, bool is_exact, int *subscript,
                               const char **label)
{
    InputColumn *column = find_term_column(data, name, strlen(name), is_exact);
    if (column) {
        require_number_column(column);
        return column;
    }
    for (const char *sign = strchr(name, '='); sign; sign = strchr(sign + 1, '=')) {
        column = find_term_column(data, name, sign - name, is_exact);
        if (column && is_categorical_column(column)) {
            *label = sign + 1;
            return column;
        }
    }
    const char *bracket = strrchr(name, '[');
    char *end = nullptr;
    long index = bracket ? strtol(bracket + 1, &end, 10) : 0;
    if (!bracket || end == bracket + 1 || strcmp(end, "]") != 0 || index != (int)index)
        return nullptr;
    *subscript = (int)index;
    column = find_term_column(data, name, bracket - name, is_exact);
    return column && type_is_array(column->type) &&
                   is_number_type(getBaseType(get_element_type(column->type)))
               ? column
               : nullptr;
}

/* `fields` has the field of each of the data's columns, or NO_FIELD. */
static ModelTerm bind_term(ModelRow row, const Input *data, List **columns, int *fields, StringInfo labels)
{
    ModelTerm term = {.coefficient = row.coefficient};
    const char *label = nullptr;
    InputColumn *column = parse_term(data, row.term, true, &term.subscript, &label);
    column = column ? column : parse_term(data, row.term, false, &term.subscript, &label);
    if (!column)
        ereport(
            ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
            errmsg("data has no column for the model's term \"%s\"", row.term), add_column_detail(data),
            errhint("A term names a number column, an element of a number array such as v[1], or a value of "
                    "a text or enum column such as region=north."));
    if (fields[column->position] == NO_FIELD) {
        fields[column->position] = list_length(*columns);
        *columns = lappend(*columns, type_is_enum(column->type) ? copy_with_type(column, TEXTOID) : column);
    }
    term.field = fields[column->position];
    if (label) {
        bool is_bytewise = !OidIsValid(column->collation) || get_collation_isdeterministic(column->collation);
        term.collation = is_bytewise ? C_COLLATION_OID : column->collation;
        term.label_offset = labels->len;
        term.label_length = (int)strlen(label);
        appendStringInfoString(labels, label);
    }
    return term;
}

StringInfoData bind_model(ModelRows rows, const Input *data, List **columns)
{
    int term_count = rows.count - rows.has_intercept,
        *fields = palloc(list_length(data->columns) * sizeof(int));
    memset(fields, 0xFF, list_length(data->columns) * sizeof(int));
    const ModelRow *term_rows = rows.rows + rows.has_intercept;
    size_t size = offsetof(Model, terms) + term_count * sizeof(ModelTerm);
    Model *model = palloc0(size);
    model->intercept = rows.has_intercept ? rows.rows[0].coefficient : 0;
    model->term_count = term_count;
    StringInfoData labels, bytes;
    initStringInfo(&labels);
    for (int i = 0; i < term_count; i++) {
        CHECK_FOR_INTERRUPTS();
        model->terms[i] = bind_term(term_rows[i], data, columns, fields, &labels);
        model->terms[i].position = i;
    }
    qsort_arg(model->terms, term_count, sizeof(ModelTerm), compare_model_terms, labels.data);
    for (int i = term_count; i-- > 0;) {
        ModelTerm *term = &model->terms[i];
        bool is_last = i == term_count - 1 || term[1].field != term->field;
        if (!is_last && compare_model_terms(term, term + 1, labels.data) == 0)
            report_repeated_term(term_rows[term->position].term);
        term->field_end = is_last ? i + 1 : term[1].field_end;
    }
    initStringInfo(&bytes);
    appendBinaryStringInfo(&bytes, (const char *)model, (int)size);
    appendBinaryStringInfo(&bytes, labels.data, labels.len);
    return bytes;
}
