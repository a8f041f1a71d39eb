#include "pg/call/options.h"

#include "common/descriptor.h"
#include "common/direction.h"
#include "pg/keys/keys.h"

#include <float.h>

#include "utils/builtins.h"

#include "utils/timestamp.h"

static Direction parse_direction(const char *name)
{
    static const char *const names[] = {
        [DIRECTION_OUT] = "out", [DIRECTION_IN] = "in", [DIRECTION_BOTH] = "both"};
    for (Direction direction = DIRECTION_OUT; direction <= DIRECTION_BOTH; direction++)
        if (pg_strcasecmp(name, names[direction]) == 0)
            return direction;
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("direction must be 'out', 'in' or 'both', not %s", quote_literal_cstr(name)));
}

static double count_microseconds(const Interval *interval)
{
    return ((double)interval->month * DAYS_PER_MONTH + interval->day) * USECS_PER_DAY +
           (double)interval->time;
}

static const char *describe_range(const OptionDescriptor *option)
{
    if (option->max_value == DBL_MAX)
        return psprintf("a finite number of at least %g", option->min_value);
    return option->max_value >= INT32_MAX
               ? psprintf("at least %g", option->min_value)
               : psprintf("between %g and %g", option->min_value, option->max_value);
}

static double read_option(const OptionDescriptor *option, const Argument *argument)
{
    Datum datum = argument->value;
    double value = option->type == OPTION_FLOAT64    ? DatumGetFloat8(datum)
                   : option->type == OPTION_INTERVAL ? count_microseconds(DatumGetIntervalP(datum))
                   : option->type == OPTION_INT32    ? DatumGetInt32(datum)
                   : option->type == OPTION_BOOL     ? DatumGetBool(datum)
                                                     : parse_direction(TextDatumGetCString(datum));
    if (!is_in_option_range(option, value))
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("%s must be %s, not %s", option->name, describe_range(option),
                       format_datum(datum, argument->type)),
                option->is_nullable ? errhint("NULL means no limit.") : 0);
    return value;
}

/* Until ALTER EXTENSION UPDATE, a function lacks its later options. Their defaults are NULL, false or a
 * number. */
static double get_default_value(const Algorithm *algorithm, const OptionDescriptor *option)
{
    if (option->since == SQL_NONE)
        elog(ERROR, "function %s has no parameter %s", algorithm->name, option->name);
    return strcmp(option->default_sql, "NULL") == 0 ? option->null_value
                                                    : strtod(option->default_sql, nullptr);
}

/* A positional option of another type than its parameter resolves to key_type, which would ignore it. */
static void reject_key_type_value(const Call *call)
{
    const Argument *key_type = find_argument(call, "key_type");
    if (!key_type || key_type->is_null || call->algorithm->since != SQL_0_2_0)
        return;
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("key_type must be a typed NULL, not %s",
                   quote_literal_cstr(format_datum(key_type->value, key_type->type))),
            errdetail("The argument after the inputs has type %s, and was taken as key_type.",
                      format_type_be(key_type->type)),
            errhint("If it is an option, pass it by name: name => value."));
}

/* f('edges', NULL::integer) resolves to the first option, if that has the same type. */
static void reject_null_first_option(const Call *call)
{
    const OptionDescriptor *option = &call->algorithm->options[0];
    const Argument *argument = &call->arguments[count_inputs(call->algorithm)];
    if (count_options(call->algorithm) == 0 || option->is_nullable || !argument->is_null ||
        argument != find_argument(call, option->name) || !find_result_of_type(call->algorithm, RESULT_KEY) ||
        argument->type != INT4OID)
        return;
    ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED), errmsg("%s must not be NULL", option->name),
            errhint("To set the type of the keys, name the argument: key_type => NULL::integer"));
}

void read_options(const Call *call, void *options)
{
    const Algorithm *algorithm = call->algorithm;
    reject_key_type_value(call);
    reject_null_first_option(call);
    if (algorithm->fixed_options)
        memcpy(options, algorithm->fixed_options, algorithm->fixed_options_size);
    for (int i = 0; i < count_options(algorithm); i++) {
        const OptionDescriptor *option = &algorithm->options[i];
        const Argument *argument =
            (option->is_nullable ? find_argument : require_argument)(call, option->name);
        double value = !argument                  ? get_default_value(algorithm, option)
                       : argument->is_null        ? option->null_value
                       : has_option_field(option) ? read_option(option, argument)
                                                  : 0;
        if (has_option_field(option))
            store_option(option, options, value);
    }
}
