/*
 * The linear algebra of the active-set method: least squares over the free variables, kept triangular as
 * variables are added and removed. Only active_set.c compiles this; device code cannot call across files.
 *
 * Columns have unit norm and so has y, which makes every tolerance relative. With sum_to_one, row 0 is the
 * constraint, and the first free variable is substituted out through it.
 */
#ifndef GPUGRAPH_FACE_H
#define GPUGRAPH_FACE_H

#include "backend/device.h"
#include "primitives/householder.h"

#include <float.h>

static constexpr double DEPENDENCE_TOLERANCE = 1e-13;   /* a smaller independent norm is rounding noise */
static constexpr double INDEPENDENCE_TOLERANCE = 1e-10; /* a larger one is not */

typedef struct Variable {
    double x;
    double lower_bound, upper_bound;
    double scale;   /* the norm of its column */
    double penalty; /* l1 */
    double constraint_coefficient;
    int sign; /* the sign that a free, penalized variable must keep */
    bool is_free;
    bool is_rejected; /* failed to enter; skipped until another variable changes */
} Variable;

typedef struct Face {
    const double *r_factor;
    size_t r_row_count;
    double y_scale, ridge;
    bool has_penalty; /* l1, on any variable */

    size_t variable_count;
    size_t width; /* variable_count + 1, for y */
    size_t row_count, constraint_count;
    double *matrix;
    Variable *variables;
    uint32_t *order; /* free variable i has its diagonal in row i */
    size_t free_count;
    uint32_t pivot;

    double *residual;          /* by row */
    double *target;            /* by position in `order` */
    double *negative_gradient; /* by variable */
    double *scratch;
    double constraint_sum; /* the constraint's right-hand side */
} Face;

/* The objective's rate of decrease as variable j moves in `direction` (+1 or -1); 0 at that bound. */
DEVICE_INLINE double compute_gain(const Face *face, size_t j, int direction)
{
    const Variable *variable = &face->variables[j];
    if (variable->x == (direction > 0 ? variable->upper_bound : variable->lower_bound))
        return 0;
    return direction * face->negative_gradient[j] +
           (direction * variable->x < 0 ? variable->penalty : -variable->penalty);
}

DEVICE_INLINE double *get_matrix_row(const Face *face, size_t row)
{
    return face->matrix + row * face->width;
}

DEVICE_FUNCTION void load_matrix(Face *face)
{
    for (size_t i = 0; i < face->row_count * face->width; i++)
        face->matrix[i] = 0;
    for (size_t i = 0; i < face->r_row_count; i++) {
        double *row = get_matrix_row(face, face->constraint_count + i);
        for (size_t j = i; j < face->variable_count; j++)
            row[j] = face->r_factor[i * face->width + j] / face->variables[j].scale;
        row[face->variable_count] = face->r_factor[i * face->width + face->variable_count] / face->y_scale;
    }
    for (size_t j = 1; j < face->variable_count; j++) {
        if (face->ridge > 0)
            get_matrix_row(face, face->constraint_count + face->r_row_count + j - 1)[j] =
                face->ridge / face->variables[j].scale;
        if (face->constraint_count)
            face->matrix[j] = face->variables[j].constraint_coefficient;
    }
    if (face->constraint_count)
        face->matrix[face->variable_count] = face->constraint_sum;
}

/* The norm of the column's component that is orthogonal to the free columns. */
DEVICE_INLINE double compute_independent_norm(const Face *face, size_t variable)
{
    return compute_strided_norm(get_matrix_row(face, face->free_count) + variable,
                                face->row_count - face->free_count, face->width);
}

DEVICE_FUNCTION void eliminate_column(Face *face, size_t position, size_t end_row)
{
    uint32_t column = face->order[position];
    if (position >= face->constraint_count) {
        apply_reflection(get_matrix_row(face, position), end_row - position, face->width, column, 0,
                         face->scratch);
        return;
    }
    for (size_t i = 1; i < face->row_count; i++) {
        double *row = get_matrix_row(face, i);
        add_multiple(row, -row[column] / face->matrix[column], face->matrix, 0, face->width);
        row[column] = 0;
    }
}

/*
 * Substituting a column into smaller ones would absorb their digits, so the pivot's norm is within a factor
 * of 8 of the smallest free column's. Returns whether the pivot changed.
 */
DEVICE_FUNCTION bool change_pivot(Face *face)
{
    size_t best_position = 0;
    for (size_t position = 1; position < face->free_count; position++)
        if (face->variables[face->order[position]].constraint_coefficient >
            face->variables[face->order[best_position]].constraint_coefficient)
            best_position = position;
    if (face->order[0] == face->pivot &&
        8 * face->variables[face->pivot].constraint_coefficient >=
            face->variables[face->order[best_position]].constraint_coefficient)
        return false;
    face->pivot = face->order[best_position];
    face->order[best_position] = face->order[0];
    face->order[0] = face->pivot;
    return true;
}

/* The columns from `position` on have up to `subdiagonal_count` nonzeros below their diagonal. */
DEVICE_FUNCTION void restore_triangular_form(Face *face, size_t position, size_t subdiagonal_count)
{
    if (face->constraint_count && change_pivot(face)) {
        load_matrix(face);
        position = 0;
        subdiagonal_count = face->row_count;
    }
    for (; position < face->free_count; position++)
        eliminate_column(face, position, MIN(face->row_count, position + subdiagonal_count + 1));
}

DEVICE_INLINE void add_free_variable(Face *face, size_t variable)
{
    face->variables[variable].is_free = true;
    face->order[face->free_count++] = (uint32_t)variable;
    restore_triangular_form(face, face->free_count - 1, face->row_count);
}

/* Removes from `order` every variable whose `is_free` was cleared. */
DEVICE_FUNCTION void remove_fixed_variables(Face *face)
{
    size_t kept_count = 0, first_moved = face->free_count;
    for (size_t position = 0; position < face->free_count; position++) {
        if (face->variables[face->order[position]].is_free)
            face->order[kept_count++] = face->order[position];
        else
            first_moved = MIN(first_moved, position);
    }
    size_t removed_count = face->free_count - kept_count;
    face->free_count = kept_count;
    restore_triangular_form(face, first_moved, removed_count);
}

/* residual = y - (the columns of the variables that are not free) * x */
DEVICE_FUNCTION void subtract_fixed_columns(Face *face)
{
    for (size_t i = 0; i < face->row_count; i++)
        face->residual[i] = get_matrix_row(face, i)[face->variable_count];
    for (size_t j = 0; j < face->variable_count; j++)
        if (!face->variables[j].is_free && face->variables[j].x != 0)
            for (size_t i = 0; i < face->row_count; i++)
                face->residual[i] -= get_matrix_row(face, i)[j] * face->variables[j].x;
}

DEVICE_FUNCTION void substitute_backward(Face *face)
{
    for (size_t position = face->free_count; position-- > 0;) {
        const double *row = get_matrix_row(face, position);
        double value = face->target[position];
        for (size_t k = position + 1; k < face->free_count; k++)
            value -= row[face->order[k]] * face->target[k];
        face->target[position] = value / row[face->order[position]];
    }
}

/* Sets `target` to the coefficients of the free columns' combination that is nearest to column j. */
DEVICE_FUNCTION void project_column(Face *face, size_t j)
{
    for (size_t position = 0; position < face->free_count; position++)
        face->target[position] = get_matrix_row(face, position)[j];
    substitute_backward(face);
}

/* The independent norm that rounding alone can give column j. Overwrites `target`. */
DEVICE_FUNCTION double estimate_dependence_noise(Face *face, size_t j)
{
    project_column(face, j);
    return 8 * DBL_EPSILON * fmax(1.0, compute_strided_norm(face->target, face->free_count, 1));
}

/* Whether column j is a combination of the free columns, to rounding. May overwrite `target`. */
DEVICE_INLINE bool is_dependent_column(Face *face, size_t j, double independent_norm)
{
    return independent_norm < DEPENDENCE_TOLERANCE || (independent_norm < INDEPENDENCE_TOLERANCE &&
                                                       independent_norm < estimate_dependence_noise(face, j));
}

/* Sets `target` to the unbounded optimum of the free variables, and `residual` to the residual there. */
DEVICE_FUNCTION void solve_face(Face *face)
{
    subtract_fixed_columns(face);
    double *penalty_terms = face->scratch; /* solves transpose(R) * penalty_terms = the l1 gradient */
    for (size_t position = 0; position < face->free_count; position++) {
        const Variable *variable = &face->variables[face->order[position]];
        penalty_terms[position] = variable->penalty * variable->sign;
    }
    for (size_t position = 0; position < face->free_count; position++) {
        const double *row = get_matrix_row(face, position);
        penalty_terms[position] /= row[face->order[position]];
        for (size_t k = position + 1; k < face->free_count && penalty_terms[position] != 0; k++)
            penalty_terms[k] -= row[face->order[k]] * penalty_terms[position];
        face->target[position] = face->residual[position] - penalty_terms[position];
        face->residual[position] = penalty_terms[position];
    }
    substitute_backward(face);
}

DEVICE_FUNCTION void compute_gradient(Face *face)
{
    for (size_t j = 0; j < face->variable_count; j++)
        face->negative_gradient[j] = 0;
    for (size_t i = face->constraint_count; i < face->row_count; i++)
        if (face->residual[i] != 0)
            add_multiple(face->negative_gradient, face->residual[i], get_matrix_row(face, i), 0,
                         face->variable_count);
}

#endif
