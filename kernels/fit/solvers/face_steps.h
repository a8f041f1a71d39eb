/* The steps of the active-set method: descent on a face, and the choice of the variable to free next. */
#ifndef GPUGRAPH_FACE_STEPS_H
#define GPUGRAPH_FACE_STEPS_H

#include "backend/device.h"
#include "fit/solvers/face.h"
#include "fit/solvers/fit_problem.h"
#include "primitives/householder.h"

#include <float.h>

/* The bound of a variable, or zero if that is nearer and its penalty changes there. */
DEVICE_INLINE double get_step_limit(const Variable *variable, bool is_upper)
{
    bool is_limited_by_zero = variable->penalty > 0 && variable->sign == (is_upper ? -1 : 1);
    return is_limited_by_zero ? clamp_value(0, variable->lower_bound, variable->upper_bound)
           : is_upper         ? variable->upper_bound
                              : variable->lower_bound;
}

/*
 * Moves the free variables toward `target`, by at most `max_step` times the difference, and fixes the first
 * that reaches a limit. Returns the step length.
 */
DEVICE_FUNCTION double take_step(Face *face, double max_step)
{
    size_t constrained_count = 0;
    for (size_t position = 0; position < face->free_count; position++)
        constrained_count += face->variables[face->order[position]].constraint_coefficient > 0;

    double step = max_step, blocking_limit = 0;
    Variable *blocking_variable = nullptr;
    /* The pivot cannot move if it is the only free variable in the constraint. */
    for (size_t position = constrained_count == 1; position < face->free_count; position++) {
        Variable *variable = &face->variables[face->order[position]];
        double delta = face->target[position] - variable->x, limit = get_step_limit(variable, delta > 0);
        bool can_exceed_limit =
            max_step > 1 || (delta > 0 ? face->target[position] > limit : face->target[position] < limit);
        if (delta != 0 && can_exceed_limit && (limit - variable->x) / delta <= step && isfinite(limit)) {
            step = (limit - variable->x) / delta;
            blocking_limit = limit;
            blocking_variable = variable;
        }
    }
    for (size_t position = 0; position < face->free_count && step < HUGE_VAL; position++) {
        Variable *variable = &face->variables[face->order[position]];
        double next_x =
            step == 1 ? face->target[position] : variable->x + step * (face->target[position] - variable->x);
        variable->x = clamp_value(next_x, get_step_limit(variable, false), get_step_limit(variable, true));
    }
    if (blocking_variable) {
        blocking_variable->x = blocking_limit;
        blocking_variable->is_free = false;
        remove_fixed_variables(face);
    }
    return step;
}

/* Each pass but the last fixes a variable. */
DEVICE_FUNCTION void minimize_on_face(Face *face)
{
    size_t previous_free_count;
    do {
        previous_free_count = face->free_count;
        solve_face(face);
        take_step(face, 1);
    } while (face->free_count < previous_free_count);
}

/* A dependent column can still lower the l1 penalty, by replacing free ones until it or one of them is fixed.
 */
DEVICE_FUNCTION void swap_dependent_column(Face *face, size_t j, int direction)
{
    Variable *variable = &face->variables[j];
    double limit = get_step_limit(variable, direction > 0), max_step = fabs(limit - variable->x);
    project_column(face, j);
    for (size_t position = 0; position < face->free_count; position++)
        face->target[position] =
            face->variables[face->order[position]].x - direction * face->target[position];
    double step = take_step(face, max_step);
    if (step < HUGE_VAL)
        variable->x = step == max_step ? limit : variable->x + direction * step;
}

/* Returns the fixed variable with the largest gain above its rounding error, or `variable_count`. */
DEVICE_FUNCTION size_t choose_entering_variable(Face *face, int *direction)
{
    compute_gradient(face);
    double *independent_squares = face->scratch, magnitude = 1;
    for (size_t j = 0; j < face->variable_count; j++) {
        independent_squares[j] = 0;
        magnitude += face->variables[j].is_free ? 0 : fabs(face->variables[j].x);
    }
    for (size_t i = face->free_count; i < face->row_count; i++)
        for (size_t j = 0; j < face->variable_count; j++)
            independent_squares[j] += get_matrix_row(face, i)[j] * get_matrix_row(face, i)[j];

    double penalty_norm = compute_strided_norm(face->residual, face->free_count, 1), max_gain = 0;
    double residual_norm =
        compute_strided_norm(face->residual + face->free_count, face->row_count - face->free_count, 1);
    size_t entering_index = face->variable_count;
    for (size_t j = 0; j < face->variable_count; j++) {
        const Variable *variable = &face->variables[j];
        if (variable->is_free || variable->is_rejected)
            continue;
        double independent_norm = sqrt(independent_squares[j]);
        bool is_dependent = is_dependent_column(face, j, independent_norm);
        if (is_dependent && variable->penalty + penalty_norm == 0)
            continue;
        double increase_gain = compute_gain(face, j, 1), decrease_gain = compute_gain(face, j, -1),
               gain = MAX(increase_gain, decrease_gain);
        double noise = 4 * DBL_EPSILON * independent_norm * magnitude +
                       (is_dependent ? 1e-10 : 16 * DBL_EPSILON) * (variable->penalty + penalty_norm);
        if (is_dependent) /* only the penalties count, since its independent part is rounding noise */
            noise += independent_norm * residual_norm;
        if (gain > noise && gain > max_gain) {
            max_gain = gain;
            entering_index = j;
            *direction = increase_gain > decrease_gain ? 1 : -1;
        }
    }
    return entering_index;
}

DEVICE_FUNCTION void enter_variable(Face *face, size_t j, int direction)
{
    Variable *variable = &face->variables[j];
    double previous_x = variable->x;
    variable->sign = variable->x == 0 ? direction : variable->x > 0 ? 1 : -1;
    if (is_dependent_column(face, j, compute_independent_norm(face, j)))
        swap_dependent_column(face, j, direction);
    if (!is_dependent_column(face, j, compute_independent_norm(face, j)))
        add_free_variable(face, j);
    minimize_on_face(face);
    bool is_unchanged = !variable->is_free && variable->x == previous_x;
    for (size_t other = 0; other < face->variable_count && !is_unchanged; other++)
        face->variables[other].is_rejected = false;
    variable->is_rejected = is_unchanged;
}

#endif
