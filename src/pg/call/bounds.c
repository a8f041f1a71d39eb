#include "pg/call/bounds.h"

#include "common/algorithms/fit_options.h"
#include "common/algorithms/lasso_path_options.h"
#include "common/descriptor.h"
#include "common/schema.h"
#include "pg/call/call.h"

#include <math.h>

#include "lib/qunique.h"
#include "utils/array.h"
#include "utils/float.h"

constexpr double SUM_TOLERANCE = 1e-12; /* ten bounds of 0.1 must satisfy sum_to_one despite rounding */

/* Returns the elements of the array argument `name`, or NULL if it is NULL or absent. */
static const double *read_array_argument(const Call *call, const char *name, const char *null_hint,
                                         int *value_count)
{
    const Argument *argument = find_argument(call, name);
    if (!argument || argument->is_null)
        return nullptr;
    ArrayType *array = DatumGetArrayTypeP(argument->value);
    if (array_contains_nulls(array))
        ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED), errmsg("%s must not contain NULL", name),
                null_hint ? errhint("%s", null_hint) : 0);
    *value_count = ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array));
    return (const double *)ARR_DATA_PTR(array);
}

/* Returns a value for each term, or NULL as above. */
static double *read_term_values(const Call *call, const char *name, const char *null_hint, int term_count)
{
    int value_count = 0;
    const double *values = read_array_argument(call, name, null_hint, &value_count);
    if (!values)
        return nullptr;
    if (value_count != 1 && value_count != term_count)
        ereport(
            ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("%s has %d values, but must have 1 or the term count, %d", name, value_count, term_count));
    double *term_values = palloc(term_count * sizeof(double));
    for (int term = 0; term < term_count; term++)
        term_values[term] = values[value_count == 1 ? 0 : term];
    return term_values;
}

static void check_term_bounds(double lower, double upper, size_t term_number)
{
    if (lower > upper)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("lower bound %s exceeds upper bound %s for term %zu", float8out_internal(lower),
                       float8out_internal(upper), term_number));
    if (isnan(lower) || isnan(upper) || (isinf(lower) && lower == upper))
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("lower bound %s and upper bound %s allow no finite value for term %zu",
                       float8out_internal(lower), float8out_internal(upper), term_number));
}

double *read_bounds(const Task *task, int term_count)
{
    const FitOptions *options = (const FitOptions *)task->request.options;
    const char *null_hint = "Use 'infinity' or '-infinity' for no bound.";
    const double *lower_bounds = read_term_values(task->call, "lower", null_hint, term_count),
                 *upper_bounds = read_term_values(task->call, "upper", null_hint, term_count);
    if (!lower_bounds && !upper_bounds)
        return nullptr;
    /* The argument `positive` is a constraint of its own. Without that argument, the option is only a
     * default. */
    bool is_positive = options->positive && (!lower_bounds || find_option(task->call->algorithm, "positive"));
    double *bounds = palloc(2 * (size_t)term_count * sizeof(double)), lower_sum = 0, upper_sum = 0;
    for (size_t term = 0; term < (size_t)term_count; term++) {
        double lower = lower_bounds ? lower_bounds[term] : -INFINITY,
               upper = upper_bounds ? upper_bounds[term] : INFINITY;
        bounds[2 * term] = lower = is_positive && lower < 0 ? 0 : lower;
        bounds[2 * term + 1] = upper;
        check_term_bounds(lower, upper, term + 1);
        lower_sum += lower;
        upper_sum += upper;
    }
    if (options->sum_to_one && (lower_sum > 1 + SUM_TOLERANCE || upper_sum < 1 - SUM_TOLERANCE))
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("sum_to_one is infeasible: lower sums to %s and upper to %s",
                       float8out_internal(lower_sum), float8out_internal(upper_sum)));
    return bounds;
}

static void check_penalties(const char *name, const double *values, int value_count)
{
    for (int i = 0; i < value_count; i++)
        if (!isfinite(values[i]) || values[i] < 0)
            ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                    errmsg("each value of %s must be a finite number of at least 0, not %s", name,
                           float8out_internal(values[i])));
}

double *read_penalty_factors(const Call *call, int term_count)
{
    double *factors =
        read_term_values(call, "penalty_factor", "Use 1 for the full penalty, and 0 for none.", term_count);
    if (factors)
        check_penalties("penalty_factor", factors, term_count);
    return factors;
}

static int compare_descending(const void *a, const void *b)
{
    return float8_cmp_internal(*(const double *)b, *(const double *)a);
}

double *read_l1_values(const Call *call, int *value_count)
{
    const double *values = find_table(call->algorithm, TABLE_L1_VALUES)
                               ? read_array_argument(call, "l1", nullptr, value_count)
                               : nullptr;
    if (!values)
        return nullptr;
    if (*value_count < 1 || *value_count > MAX_L1_VALUES)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("l1 has %d values, but must have between 1 and %d", *value_count, MAX_L1_VALUES),
                errhint("NULL chooses the values from the data."));
    check_penalties("l1", values, *value_count);
    double *sorted = memcpy(palloc(*value_count * sizeof(double)), values, *value_count * sizeof(double));
    qsort(sorted, *value_count, sizeof(double), compare_descending);
    *value_count = (int)qunique(sorted, *value_count, sizeof(double), compare_descending);
    return sorted;
}
