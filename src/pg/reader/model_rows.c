#include "pg/reader/model_rows.h"

#include "pg/base/numbers.h"
#include "pg/keys/keys.h"
#include "pg/reader/batch.h"
#include "pg/reader/fit_rows.h"
#include "pg/reader/fit_values.h"
#include "pg/reader/layout.h"

#include <math.h>

#include "utils/array.h"
#include "utils/arrayaccess.h"
#include "utils/float.h"
#include "utils/varlena.h"

int compare_model_terms(const void *first_term, const void *second_term, void *labels)
{
    const ModelTerm *a = first_term, *b = second_term;
    if (a->field != b->field)
        return a->field - b->field;
    if (!OidIsValid(a->collation))
        return (a->subscript > b->subscript) - (a->subscript < b->subscript);
    return varstr_cmp((char *)labels + a->label_offset, a->label_length, (char *)labels + b->label_offset,
                      b->label_length, a->collation);
}

/* NULL if the model lacks the category. `first` is the first term of its column. */
static const ModelTerm *find_category(const Model *model, const ModelTerm *first, Datum value)
{
    const text *label = DatumGetTextPP(value);
    const char *labels = (const char *)(model->terms + model->term_count);
    for (const ModelTerm *end = model->terms + first->field_end; first < end;) {
        const ModelTerm *middle = first + (end - first) / 2;
        int order = varstr_cmp(VARDATA_ANY(label), (int)VARSIZE_ANY_EXHDR(label),
                               labels + middle->label_offset, middle->label_length, middle->collation);
        if (order == 0)
            return middle;
        first = order > 0 ? middle + 1 : first;
        end = order > 0 ? end : middle;
    }
    return nullptr;
}

typedef struct Evaluation {
    double *term_values; /* by position; NULL if only the sum is needed */
    double factor;       /* that the engine multiplies them by */
    double sum;
} Evaluation;

static inline void add_term(Evaluation *evaluation, const ModelTerm *term, Datum datum, const Field *field)
{
    double value =
        field->type == FLOAT8OID ? DatumGetFloat8(datum) : convert_datum_to_double(datum, field->type);
    evaluation->sum += term->coefficient * require_finite(value, evaluation->factor, field);
    if (evaluation->term_values)
        evaluation->term_values[term->position] = value;
}

/* False if an element is NULL or absent. One pass, since indexing variable-length elements is linear. */
static bool add_array_terms(Evaluation *evaluation, const ModelTerm *term, const ModelTerm *end, Datum value,
                            const Field *field)
{
    CHECK_FOR_INTERRUPTS();
    ArrayType *array = DatumGetArrayTypeP(value);
    if (ARR_NDIM(array) > 1)
        ereport(ERROR, errcode(ERRCODE_ARRAY_SUBSCRIPT_ERROR),
                errmsg("column \"%s\" contains a multidimensional array", NameStr(field->name)));
    if (ARR_NDIM(array) == 0)
        return false;
    array_iter iterator;
    array_iter_setup(&iterator, (AnyArrayType *)array);
    for (int i = 0; i < ARR_DIMS(array)[0] && term < end; i++) {
        bool is_null;
        Datum element =
            array_iter_next(&iterator, &is_null, i, field->length, field->is_by_value, field->alignment);
        if (term->subscript != ARR_LBOUND(array)[0] + i)
            continue;
        if (is_null)
            return false;
        add_term(evaluation, term++, element, field);
    }
    return term == end;
}

/* Returns the first field that is NULL or lacks an element, or else NO_FIELD. */
static int evaluate_terms(const Writer *writer, const Datum *values, const bool *nulls,
                          Evaluation *evaluation)
{
    static const Field indicator = {.type = BOOLOID};
    const Model *model = writer->model;
    for (const ModelTerm *term = model->terms; term < model->terms + model->term_count;) {
        int f = term->field;
        const Field *field = &writer->layout->fields[f];
        const ModelTerm *end = model->terms + term->field_end;
        if (nulls[f])
            return f;
        if (field->is_array) {
            if (!add_array_terms(evaluation, term, end, values[f], field))
                return f;
        } else if (!OidIsValid(term->collation)) {
            add_term(evaluation, term, values[f], field);
        } else {
            const ModelTerm *category = find_category(model, term, values[f]);
            if (category)
                add_term(evaluation, category, BoolGetDatum(true), &indicator);
        }
        term = end;
    }
    return NO_FIELD;
}

void append_prediction_row(Writer *writer, const Datum *values, const bool *nulls)
{
    const Field *id = &writer->layout->fields[0];
    if (nulls[0])
        ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
                errmsg("column \"%s\" is NULL, so a prediction has no id", NameStr(id->name)),
                errhint("Name another column with id, or pass a query that omits such rows."));
    Evaluation evaluation = {.factor = 1, .sum = writer->model->intercept};
    bool is_null = evaluate_terms(writer, values, nulls, &evaluation) != NO_FIELD;
    if (!is_null && !isfinite(evaluation.sum))
        ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
                errmsg("the prediction for id %s overflows", format_datum(values[0], id->type)));
    *get_next_row_values(&writer->batch) = is_null                         ? get_float8_nan()
                                           : writer->model->has_logit_link ? 1 / (1 + exp(-evaluation.sum))
                                                                           : evaluation.sum;
    append_key(&writer->batch, 0, values[0], id);
    commit_rows(&writer->batch, 1);
}

void append_model_observation(Writer *writer, const Datum *values, const bool *nulls)
{
    const Layout *layout = writer->layout;
    Batch *batch = &writer->batch;
    if (skip_row_if_null(writer, nulls))
        return;
    /* A model with only an intercept gets a term of zeros, since a row needs one. */
    batch->width = (uint32)Max(writer->model->term_count, 1) + 2;
    double *row = memset(get_next_row_values(batch), 0, batch->width * sizeof(double));
    row[0] = read_row_weight(layout, values);
    Evaluation evaluation = {.term_values = row + 1, .factor = sqrt(row[0])};
    int null_field = evaluate_terms(writer, values, nulls, &evaluation);
    if (null_field != NO_FIELD) {
        skip_null_row(writer, null_field);
        return;
    }
    int y = get_y_field(layout);
    row[batch->width - 1] = require_finite(convert_datum_to_double(values[y], layout->fields[y].type),
                                           evaluation.factor, &layout->fields[y]);
    commit_rows(batch, row[0] > 0);
}
