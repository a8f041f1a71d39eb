/*
 * Estimates the forward error of the active-set method's solution, and finds its aliased terms. Householder
 * QR perturbs each column by a rounding error relative to that column's norm, so rows of small scale can be
 * lost.
 */
#ifndef GPUGRAPH_FACE_ACCURACY_H
#define GPUGRAPH_FACE_ACCURACY_H

#include "backend/device.h"
#include "fit/fits.h"
#include "fit/row_statistics.h"
#include "fit/solvers/face.h"
#include "primitives/householder.h"

#include <float.h>

static constexpr double MAX_RELATIVE_ERROR = 1e-4;
static constexpr double MIN_SIGNIFICANT_RESIDUAL = 1e-8;

/* A lower bound on the norm of R's inverse, from a right-hand side of +-1, as in LINPACK. */
DEVICE_FUNCTION double estimate_inverse_norm(Face *face)
{
    double *solution = face->scratch, norm = 1;
    for (size_t i = face->free_count; i-- > face->constraint_count;) {
        const double *row = get_matrix_row(face, i);
        double sum = 0;
        for (size_t k = i + 1; k < face->free_count; k++)
            sum -= row[face->order[k]] * solution[k];
        solution[i] = (sum + copysign(1.0, sum)) / row[face->order[i]];
        norm = MAX(norm, fabs(solution[i]));
    }
    return norm;
}

/* Whether a fixed variable's gain is within `noise` of zero in a direction that its bounds allow. */
DEVICE_INLINE bool is_degenerate(const Face *face, size_t j, double noise)
{
    const Variable *variable = &face->variables[j];
    return (variable->x < variable->upper_bound && compute_gain(face, j, 1) >= -noise) ||
           (variable->x > variable->lower_bound && compute_gain(face, j, -1) >= -noise);
}

/*
 * Whether a numerically dependent column may differ from the others: in rows of small scale, or by a part
 * that explains too much of the residual to be rounding noise.
 */
DEVICE_FUNCTION bool can_be_independent(Face *face, size_t j, bool is_graded, double residual_norm)
{
    if (is_graded && face->free_count < face->row_count &&
        compute_strided_norm(get_matrix_row(face, 0) + j, face->free_count, face->width) > 0)
        return true;
    double independent_norm = compute_independent_norm(face, j),
           gain = fmax(compute_gain(face, j, 1), compute_gain(face, j, -1));
    return residual_norm > MIN_SIGNIFICANT_RESIDUAL && gain > 0.5 * independent_norm * residual_norm &&
           independent_norm > estimate_dependence_noise(face, j);
}

/*
 * A coefficient of zero has no relative error, so it is measured against the scale of the smallest row. Rows
 * that merely decay to zero must not make that unattainable, unless the column is as small relative to y.
 */
DEVICE_INLINE double get_min_magnitude(const Face *face, size_t j, double row_range)
{
    return fmax(1 / row_range, fmin(1 / MAX_UNIFORM_ROW_RANGE, face->variables[j].scale / face->y_scale));
}

/* The sum constraint determines the pivot from the other free variables, so it inherits only their errors. */
DEVICE_INLINE double get_pivot_sensitivity(const Face *face)
{
    double coefficient_sum = 0;
    for (size_t i = 1; i < face->free_count; i++)
        coefficient_sum += face->variables[face->order[i]].constraint_coefficient;
    return fmin(1.0, coefficient_sum / face->variables[face->pivot].constraint_coefficient);
}

/* Requires the residual and gradient of the optimal face. */
DEVICE_FUNCTION void assess_accuracy(Face *face, RowStatistics statistics, FitDiagnostics *diagnostics)
{
    double max_x = 1, inverse_norm = estimate_inverse_norm(face);
    for (size_t j = 0; j < face->variable_count; j++)
        max_x = MAX(max_x, fabs(face->variables[j].x));
    double residual_norm =
        compute_strided_norm(face->residual + face->free_count, face->row_count - face->free_count, 1);
    double penalty_norm = compute_strided_norm(face->residual, face->free_count, 1);
    double free_error = DBL_EPSILON * inverse_norm * (max_x + inverse_norm * residual_norm);
    double row_range = get_row_range(statistics);
    bool is_graded = row_range > MAX_UNIFORM_ROW_RANGE;

    for (size_t j = 1; j < face->variable_count; j++) {
        const Variable *variable = &face->variables[j];
        double error = face->constraint_count && j == face->pivot ? free_error * get_pivot_sensitivity(face)
                                                                  : free_error;
        if (!variable->is_free) {
            double independent_norm = compute_independent_norm(face, j);
            double noise =
                1e-10 * variable->penalty + 4 * DBL_EPSILON * (independent_norm * max_x + residual_norm);
            if (!is_dependent_column(face, j, independent_norm)) {
                error = is_degenerate(face, j, noise)
                            ? DBL_EPSILON * (max_x + residual_norm / independent_norm) / independent_norm
                            : 0;
            } else if (is_degenerate(face, j,
                                     face->has_penalty
                                         ? noise + 1e-10 * penalty_norm + DEPENDENCE_TOLERANCE * residual_norm
                                         : HUGE_VAL)) {
                if (diagnostics->aliased_count++ == 0)
                    diagnostics->first_aliased_term = (uint32_t)j - 1;
                error = can_be_independent(face, j, is_graded, residual_norm) ? HUGE_VAL : 0;
            } else {
                error = 0;
            }
        }
        double min_magnitude = is_graded ? get_min_magnitude(face, j, row_range) : 1;
        diagnostics->relative_error =
            fmax(diagnostics->relative_error, error / MAX(fabs(variable->x), min_magnitude * max_x));
    }
    diagnostics->ill_conditioned = diagnostics->relative_error > MAX_RELATIVE_ERROR;
    diagnostics->converged = !diagnostics->ill_conditioned;
}

#endif
