#include "fit/solvers/variables.h"

#include "backend/device.h"
#include "fit/solvers/sum_constraint.h"
#include "fit/solvers/vectors.h"
#include "runtime/memory.h"

constexpr double MAX_PENALTY = 1e300;

static Interval get_coefficient_bounds(const FitOptions *options)
{
    Interval bounds = {get_lower_bound(options), options->upper};
    return bounds;
}

/* The variable of a column whose norm is 0 stays at 0. */
DEVICE_INLINE void store_bounds(size_t j, Iterate iterate, size_t column_count, Interval bounds,
                                double y_norm)
{
    double scale = iterate.scales[j];
    iterate.lower_bounds[j] = j == column_count ? -HUGE_VAL : scale > 0 ? bounds.lower / y_norm / scale : 0;
    iterate.upper_bounds[j] = j == column_count ? HUGE_VAL : scale > 0 ? bounds.upper / y_norm / scale : 0;
}

DEVICE_INLINE void store_start(size_t j, Iterate iterate, Projection projection)
{
    iterate.x[j] = get_projected_value(iterate, projection, j);
}

static void init_variables(Iterate iterate, const SparseLoss *loss, Interval bounds, double max_scale)
{
    LAUNCH(store_bounds, iterate.variable_count, iterate, (size_t)loss->matrix.forward->column_count, bounds,
           loss->y_norm);
    Projection projection = find_projection(iterate, PROJECT_ORIGIN, 0, 1 / loss->y_norm / max_scale);
    LAUNCH(store_start, iterate.variable_count, iterate, projection);
}

DEVICE_INLINE void replace_zero_scale(size_t column, double *scales, double scale)
{
    scales[column] = scales[column] > 0 ? scales[column] : scale;
}

/* A column whose norm is 0 still has a part in the sum, so it needs a scale. Returns the largest scale. */
static double init_constraint(Iterate *iterate, SparseLoss *loss)
{
    size_t column_count = iterate->variable_count;
    double max_scale = find_max_magnitude(loss->matrix.scales, column_count);
    max_scale = max_scale > 0 ? max_scale : loss->ridge > 0 ? 1 / loss->ridge : 1;
    LAUNCH(replace_zero_scale, column_count, loss->matrix.scales, max_scale);
    iterate->constraint = NEW_COPY(double, loss->matrix.scales, column_count);
    divide_values(iterate->constraint, column_count, max_scale);
    return max_scale;
}

Iterate create_iterate(SparseLoss *loss, const FitOptions *options)
{
    size_t count = (size_t)loss->matrix.forward->column_count + loss->has_intercept_variable;
    double *vectors = NEW_ZEROED(double, 6 * count);
    Iterate iterate = {};
    iterate.variable_count = count;
    iterate.scales = loss->matrix.scales;
    iterate.ridge = loss->ridge;
    iterate.x = vectors;
    iterate.lower_bounds = vectors + count;
    iterate.upper_bounds = vectors + 2 * count;
    iterate.gradient = vectors + 3 * count;
    iterate.pseudo_gradient = vectors + 4 * count;
    iterate.direction = vectors + 5 * count;
    iterate.is_free = NEW_ZEROED(uint8_t, count);
    double max_scale = options->sum_to_one ? init_constraint(&iterate, loss) : 1;
    Interval bounds = get_coefficient_bounds(options);
    init_variables(iterate, loss, bounds, max_scale);
    if (options->sum_to_one || bounds.lower > 0 || bounds.upper < 0) {
        /* The constraints can force a residual far above y, which then sets the scale of the gradient. */
        evaluate_loss(loss, iterate.x);
        double factor = normalize_vector(loss->residual, loss->row_count);
        if (factor > 1 || (factor > 0 && find_max_magnitude(loss->y, loss->row_count) == 0)) {
            rescale_response(loss, factor);
            init_variables(iterate, loss, bounds, max_scale);
        }
    }
    iterate.l1 = fmin(options->l1 * loss->penalty_weight / loss->y_norm, MAX_PENALTY);
    return iterate;
}

void release_iterate(Iterate iterate)
{
    RELEASE(iterate.x, iterate.is_free, iterate.constraint);
}

DEVICE_INLINE void store_coefficient(size_t j, Iterate iterate, Interval bounds, double y_norm,
                                     double *coefficients)
{
    double x = iterate.x[j], value = clamp_to_interval(x * y_norm * iterate.scales[j], bounds);
    if (iterate.scales[j] > 0)
        value = x == iterate.lower_bounds[j]   ? bounds.lower
                : x == iterate.upper_bounds[j] ? bounds.upper
                                               : value;
    coefficients[j] = value + 0.0; /* no -0 */
}

double *compute_coefficients(Iterate iterate, const SparseLoss *loss, const FitOptions *options)
{
    size_t column_count = loss->matrix.forward->column_count;
    double *coefficients = NEW(double, column_count + 1), intercept_variable = 0;
    LAUNCH(store_coefficient, column_count, iterate, get_coefficient_bounds(options), loss->y_norm,
           coefficients + 1);
    if (loss->has_intercept_variable)
        download_memory(&intercept_variable, iterate.x + column_count, sizeof intercept_variable);
    double intercept = loss->initial_intercept +
                       intercept_variable * loss->y_norm / sqrt(loss->matrix.fit->total_weight) -
                       compute_dot_product(loss->matrix.means, coefficients + 1, column_count);
    copy_memory(coefficients, &intercept, sizeof intercept);
    synchronize_device();
    return coefficients;
}
