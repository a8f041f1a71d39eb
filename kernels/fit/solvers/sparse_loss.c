/*
 * The squared error and the log loss over a ScaledMatrix. Rows are weighted, so a logistic fit's y is the
 * root of its weight, negated for the class 0, and the intercept's column is the roots of the weights.
 */
#include "fit/solvers/sparse_loss.h"

#include "backend/device.h"
#include "fit/fit_state.h"
#include "fit/solvers/log_loss.h"
#include "fit/solvers/scaled_matrix.h"
#include "fit/solvers/vectors.h"
#include "runtime/memory.h"

/* Up to this change in a margin, a bound on the third derivative replaces a difference of losses. */
constexpr double MAX_TAYLOR_CHANGE = 0.5;

/* Keeps the intercept finite if one class has no weight. */
constexpr double MIN_CLASS_FRACTION = 1e-100;

typedef struct LogisticRows {
    const double *y;
    double y_norm, total_weight;
    double *margins, *error_probabilities, *residual;
    const double *step_image;
} LogisticRows;

static LogisticRows get_logistic_rows(const SparseLoss *loss)
{
    const SparseFit *fit = loss->matrix.fit;
    LogisticRows rows = {
        fit->y,         loss->y_norm,    fit->total_weight, loss->margins, loss->error_probabilities,
        loss->residual, loss->step_image};
    return rows;
}

static void init_squared_error(SparseLoss *loss, const SparseFit *fit, bool intercept)
{
    loss->y = NEW_COPY(double, fit->y, loss->row_count);
    if (intercept) {
        loss->initial_intercept = center_values(fit, loss->y, loss->row_count);
        loss->initial_intercept += center_values(fit, loss->y, loss->row_count); /* the rounding error */
    }
    double y_norm = normalize_vector(loss->y, loss->row_count);
    loss->y_norm = y_norm > 0 ? y_norm : 1;
    loss->penalty_weight = fit->total_weight;
}

DEVICE_INLINE double get_class_weight(size_t row, const double *y, double sign)
{
    return y[row] * sign > 0 ? y[row] * y[row] : 0;
}

static double compute_class_fraction(const SparseFit *fit, size_t row_count, double sign)
{
    return fmax(REDUCE_SUM(get_class_weight, row_count, fit->y, sign) / fit->total_weight,
                MIN_CLASS_FRACTION);
}

static void init_log_loss(SparseLoss *loss, const SparseFit *fit, bool intercept)
{
    double one_fraction = intercept ? compute_class_fraction(fit, loss->row_count, 1) : 0.5;
    double zero_fraction = intercept ? compute_class_fraction(fit, loss->row_count, -1) : 0.5;
    loss->initial_intercept = log(one_fraction / zero_fraction);
    loss->penalty_weight = fit->total_weight / (one_fraction * zero_fraction);
    loss->y_norm = sqrt(loss->penalty_weight);
    loss->has_intercept_variable = intercept;
    loss->margins = NEW(double, loss->row_count);
    loss->error_probabilities = NEW(double, loss->row_count);
}

SparseLoss create_sparse_loss(Job *job)
{
    const FitOptions *options = get_fit_options(job);
    SparseLoss loss = {};
    loss.row_count = get_fit_state(job)->forward.row_count;
    loss.is_logistic = options->is_logistic;
    (loss.is_logistic ? init_log_loss : init_squared_error)(&loss, &get_fit_state(job)->sparse,
                                                            options->intercept);
    loss.ridge = sqrt(options->l2) * sqrt(loss.penalty_weight);
    loss.matrix = scale_matrix(job, loss.ridge);
    loss.residual = NEW(double, loss.row_count);
    loss.step_image = NEW(double, loss.row_count);
    return loss;
}

void release_sparse_loss(SparseLoss *loss)
{
    RELEASE(loss->y, loss->residual, loss->step_image, loss->margins, loss->error_probabilities,
            loss->matrix.means, loss->matrix.scales, loss->matrix.response_sizes, loss->matrix.scratch);
}

void rescale_response(SparseLoss *loss, double factor)
{
    divide_values(loss->y, loss->row_count, factor);
    loss->y_norm *= factor;
}

/* `variable` is in device memory. */
DEVICE_INLINE void add_intercept(size_t row, const double *variable, double scale, const double *y,
                                 double *image)
{
    image[row] += *variable * scale * fabs(y[row]);
}

static void compute_image(SparseLoss *loss, const double *variables, double *image)
{
    const SparseFit *fit = loss->matrix.fit;
    multiply_scaled_matrix(&loss->matrix, variables, image);
    if (loss->has_intercept_variable)
        LAUNCH(add_intercept, loss->row_count, variables + loss->matrix.forward->column_count,
               1 / sqrt(fit->total_weight), fit->y, image);
}

DEVICE_INLINE double get_margin_change(LogisticRows rows, size_t row)
{
    return rows.y[row] != 0 ? rows.step_image[row] * rows.y_norm / rows.y[row] : 0;
}

DEVICE_INLINE void store_margin(LogisticRows rows, size_t row, double margin)
{
    double error_probability = compute_error_probability(margin);
    rows.margins[row] = margin;
    rows.error_probabilities[row] = error_probability;
    rows.residual[row] = -rows.y[row] * error_probability * (rows.y_norm / rows.total_weight);
}

DEVICE_INLINE void init_margin(size_t row, LogisticRows rows, double intercept)
{
    store_margin(rows, row, get_margin_change(rows, row) + (rows.y[row] > 0 ? intercept : -intercept));
}

DEVICE_INLINE void advance_margin(size_t row, LogisticRows rows, double factor)
{
    store_margin(rows, row, rows.margins[row] + factor * get_margin_change(rows, row));
}

void evaluate_loss(SparseLoss *loss, const double *x)
{
    double *image = loss->is_logistic ? loss->step_image : loss->residual;
    if (find_max_magnitude(x, (size_t)loss->matrix.forward->column_count + loss->has_intercept_variable) == 0)
        fill_memory(image, 0, loss->row_count * sizeof(double));
    else
        compute_image(loss, x, image);
    if (loss->is_logistic)
        LAUNCH(init_margin, loss->row_count, get_logistic_rows(loss), loss->initial_intercept);
    else
        add_scaled_vector(loss->residual, -1, loss->y, loss->row_count);
}

void advance_loss(SparseLoss *loss, double factor)
{
    if (loss->is_logistic)
        LAUNCH(advance_margin, loss->row_count, get_logistic_rows(loss), factor);
    else
        add_scaled_vector(loss->residual, factor, loss->step_image, loss->row_count);
}

DEVICE_INLINE void store_value(size_t i, double *values, double value)
{
    values[i] = value;
}

void compute_loss_gradient(SparseLoss *loss, double *gradient)
{
    const SparseFit *fit = loss->matrix.fit;
    if (loss->has_intercept_variable) {
        double mean = center_values(fit, loss->residual, loss->row_count);
        LAUNCH(store_value, 1, gradient + loss->matrix.forward->column_count, mean * sqrt(fit->total_weight));
    }
    multiply_scaled_transpose(&loss->matrix, loss->residual, gradient);
}

DEVICE_INLINE double compute_row_curvature(size_t row, LogisticRows rows)
{
    double probability = rows.error_probabilities[row];
    return probability * (1 - probability) * rows.step_image[row] * rows.step_image[row];
}

double compute_loss_curvature(SparseLoss *loss, const double *step)
{
    compute_image(loss, step, loss->step_image);
    if (!loss->is_logistic)
        return compute_dot_product(loss->step_image, loss->step_image, loss->row_count);
    return REDUCE_SUM(compute_row_curvature, loss->row_count, get_logistic_rows(loss)) *
           (loss->penalty_weight / loss->matrix.fit->total_weight);
}

/* The third derivative of the log loss is at most its second, in magnitude (Bach, 2010). */
DEVICE_INLINE double bound_row_excess(size_t row, LogisticRows rows, double factor)
{
    double change = factor * get_margin_change(rows, row), probability = rows.error_probabilities[row];
    double excess = fabs(change) <= MAX_TAYLOR_CHANGE
                        ? probability * (1 - probability) * change * change * (0.5 + 0.2 * fabs(change))
                        : compute_log_loss(rows.margins[row] + change) - compute_log_loss(rows.margins[row]) +
                              probability * change;
    return rows.y[row] * rows.y[row] * excess;
}

double bound_tangent_excess(const SparseLoss *loss, double factor)
{
    return REDUCE_SUM(bound_row_excess, loss->row_count, get_logistic_rows(loss), factor) /
           loss->matrix.fit->total_weight;
}

DEVICE_INLINE double compute_row_loss(size_t row, LogisticRows rows)
{
    return rows.y[row] * rows.y[row] / rows.total_weight * compute_log_loss(rows.margins[row]);
}

double compute_reported_loss(const SparseLoss *loss)
{
    if (loss->is_logistic)
        return REDUCE_SUM(compute_row_loss, loss->row_count, get_logistic_rows(loss));
    return sqrt(compute_dot_product(loss->residual, loss->residual, loss->row_count)) * loss->y_norm;
}
