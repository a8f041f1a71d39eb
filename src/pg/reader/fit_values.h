/* Validates the numbers and NULLs in a row of a fit's input. */
#ifndef GPUGRAPH_FIT_VALUES_H
#define GPUGRAPH_FIT_VALUES_H

#include "pg/base/compat.h"

#include "pg/base/numbers.h"
#include "pg/reader/writer.h"

#include <math.h>

static inline void skip_null_row(Writer *writer, int null_field)
{
    if (writer->null_row_count++ == 0)
        writer->channel->control->input_state.null_field = (uint32)null_field;
}

static inline bool skip_row_if_null(Writer *writer, const bool *nulls)
{
    const bool *first_null = memchr(nulls, true, writer->layout->field_count);
    if (first_null)
        skip_null_row(writer, (int)(first_null - nulls));
    return first_null != nullptr;
}

/* Returns `value`. The engine multiplies it by `factor`, the square root of the weight. */
static inline double require_finite(double value, double factor, const Field *field)
{
    if (!isfinite(value * factor))
        ereport(
            ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("column \"%s\" contains %s", NameStr(field->name),
                   isnan(value)   ? "NaN"
                   : isinf(value) ? "infinity"
                                  : "a value that overflows when it is weighted"),
            errhint("A fit needs finite numbers. Filter such rows out, or replace the values with NULL."));
    return value;
}

static inline double read_row_weight(const Layout *layout, const Datum *values)
{
    if (layout->weight_field == NO_FIELD)
        return 1;
    const Field *field = &layout->fields[layout->weight_field];
    double weight =
        require_finite(convert_datum_to_double(values[layout->weight_field], field->type), 1, field);
    if (weight < 0)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("column \"%s\" contains the negative weight %g", NameStr(field->name), weight));
    return weight;
}

#endif
