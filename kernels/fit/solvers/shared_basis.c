/*
 * The active-set method on the normal equations (Bro and de Jong, 1997), one thread for each target. All
 * targets share one Gram matrix, so an iteration does not depend on the length of the vectors. The normal
 * equations square the condition number, so unless that is small, each solution is refined and verified with
 * the vectors themselves.
 */
#include "fit/solvers/shared_basis.h"

#include "backend/bits.h"
#include "backend/device.h"
#include "fit/solvers/gram_face.h"
#include "primitives/householder.h"
#include "runtime/memory.h"
#include "runtime/tuning.h"

#include <float.h>

/* Relative to 1 plus the sum of x, with targets and vectors of unit norm. */
static constexpr double GAIN_NOISE = 64 * DBL_EPSILON;
static constexpr double REFINED_GAIN_NOISE = 4 * DBL_EPSILON;
static constexpr double MAX_CORRECTION = 1e-7;
static constexpr double MAX_ERROR = 1e-9;

static constexpr double MIN_UNREFINED_CURVATURE = 1e-4;
static constexpr uint32_t MAX_INVERTED_COUNT = 128;

static constexpr size_t SCRATCH_BYTES =
    BACKEND_MEMORY_SPACE == MEMORY_GPU ? (size_t)1 << 30 : (size_t)64 << 20;
static constexpr size_t MAX_THREAD_COUNT = BACKEND_MEMORY_SPACE == MEMORY_GPU ? 65536 : 256;

/* Returns the complemented bits of the norm, or 0 for a zero vector. */
DEVICE_INLINE uint64_t measure_vector(size_t j, GramBasis basis, const double *vectors)
{
    basis.norms[j] = hypot(compute_strided_norm(vectors + j * basis.length, basis.length, 1), basis.ridge);
    return basis.norms[j] > 0 ? ~double_to_bits(basis.norms[j]) : 0;
}

DEVICE_INLINE void normalize_basis_vector(size_t j, GramBasis basis, const double *vectors)
{
    double norm = basis.norms[j] = basis.norms[j] > 0 ? basis.norms[j] : basis.min_norm;
    for (size_t i = j * basis.length; i < (j + 1) * basis.length; i++)
        basis.vectors[i] = vectors[i] / norm;
    if (basis.constraint)
        basis.constraint[j] = basis.min_norm / norm;
}

DEVICE_INLINE double get_ridge_curvature(const GramBasis *basis, size_t j)
{
    return basis->ridge / basis->norms[j] * (basis->ridge / basis->norms[j]);
}

DEVICE_INLINE void compute_gram_entry(size_t i, GramBasis basis)
{
    size_t j = i / basis.vector_count, k = i % basis.vector_count;
    basis.gram[i] = multiply_vectors(basis.vectors + j * basis.length, 1, basis.vectors + k * basis.length, 1,
                                     basis.length) +
                    (j == k ? get_ridge_curvature(&basis, j) : 0) +
                    (basis.constraint ? basis.constraint[j] * basis.constraint[k] : 0);
}

/* Returns the diagonal element, which is infinite for a singular matrix. */
DEVICE_INLINE double invert_gram_row(size_t row, GramBasis basis, double *scratch)
{
    GramFace face = create_face(&basis, scratch, row);
    face.free_count = basis.vector_count;
    for (uint32_t j = 0; j < basis.vector_count; j++) {
        AT(face.order, j) = j;
        AT(face.solution, j) = j == row;
    }
    if (!factor_face(&basis, &face, 0))
        return HUGE_VAL;
    substitute_forward(&face, face.solution, face.free_count);
    substitute_backward(&face, face.solution);
    for (size_t j = 0; j < basis.vector_count; j++)
        basis.inverse[row * basis.vector_count + j] = AT(face.solution, j);
    return AT(face.solution, row);
}

static double *create_face_scratch(const GramBasis *basis, size_t thread_count)
{
    return NEW(double, (thread_count + LANE_COUNT - 1) / LANE_COUNT * LANE_COUNT * get_face_size(basis));
}

/* The trace of the inverse bounds the inverse of the smallest eigenvalue. */
static void invert_gram_matrix(GramBasis *basis)
{
    size_t count = basis->vector_count;
    double *scratch = create_face_scratch(basis, count);
    basis->inverse = NEW(double, (count * count));
    basis->min_curvature = 1 / REDUCE_SUM(invert_gram_row, count, *basis, scratch);
    RELEASE(scratch);
    if (!(basis->min_curvature >= MIN_SQUARED_PIVOT)) {
        RELEASE(basis->inverse);
        basis->inverse = nullptr;
        basis->min_curvature = 0;
    }
}

static GramBasis create_gram_basis(const double *vectors, uint32_t count, uint32_t length,
                                   const FitOptions *options)
{
    GramBasis basis = {};
    basis.vector_count = count;
    basis.length = length;
    basis.max_free_count = options->l2 > 0 ? count : MIN(count, length + options->sum_to_one);
    basis.vectors = NEW(double, (size_t)count *length);
    basis.norms = NEW(double, count);
    basis.ridge = sqrt(options->l2) * sqrt((double)length);
    basis.constraint = options->sum_to_one ? NEW(double, count) : nullptr;
    basis.gram = NEW(double, (size_t)count *count);
    uint64_t min_norm_key = REDUCE_MAX(measure_vector, count, basis, vectors);
    basis.min_norm = min_norm_key ? bits_to_double(~min_norm_key) : 1;
    LAUNCH(normalize_basis_vector, count, basis, vectors);
    LAUNCH(compute_gram_entry, (size_t)count * count, basis);
    if (count <= MAX_INVERTED_COUNT && count == basis.max_free_count)
        invert_gram_matrix(&basis);
    return basis;
}

typedef struct Target {
    const double *values;
    double norm; /* divides the values */
} Target;

/* Sets `residual` to the target minus the vectors times x. */
DEVICE_FUNCTION void update_residual(const GramBasis *basis, GramFace *face, Target target)
{
    double *__restrict__ residual = face->residual;
    double inverse_norm = 1 / target.norm;
    for (size_t i = 0; i < basis->length; i++)
        AT(residual, i) = target.values[i] * inverse_norm;
    for (size_t position = 0; position < face->free_count; position++) {
        size_t j = AT(face->order, position);
        const double *__restrict__ vector = basis->vectors + j * basis->length;
        double x = AT(face->x, j);
        for (size_t i = 0; i < basis->length; i++)
            AT(residual, i) -= x * vector[i];
    }
}

/* Makes x the point from which solve_face() measures. */
DEVICE_FUNCTION void update_products(const GramBasis *basis, GramFace *face, Target target)
{
    update_residual(basis, face, target);
    face->constraint_residual = basis->min_norm / target.norm;
    for (size_t j = 0; j < basis->vector_count && basis->constraint; j++)
        face->constraint_residual -= basis->constraint[j] * AT(face->x, j);
    for (size_t j = 0; j < basis->vector_count; j++)
        AT(face->products, j) = multiply_vectors(basis->vectors + j * basis->length, 1, face->residual,
                                                 LANE_COUNT, basis->length) -
                                (basis->ridge > 0 ? get_ridge_curvature(basis, j) * AT(face->x, j) : 0) +
                                (basis->constraint ? basis->constraint[j] * face->constraint_residual : 0);
}

/* Frees the vectors that are positive without bounds, and then fixes all negative ones until none is left. */
DEVICE_FUNCTION bool find_feasible_face(const GramBasis *basis, GramFace *face)
{
    for (uint32_t j = 0; j < basis->vector_count && basis->inverse; j++)
        if (multiply_vectors(basis->inverse + (size_t)j * basis->vector_count, 1, face->products, LANE_COUNT,
                             basis->vector_count) > 0)
            AT(face->order, face->free_count++) = j;
    for (uint32_t j = 0; basis->constraint && face->free_count == 0; j++)
        if (basis->constraint[j] == 1 || j + 1 == basis->vector_count)
            AT(face->order, face->free_count++) = j;
    for (size_t first_changed = 0;;) {
        size_t free_count = face->free_count;
        if (!factor_face(basis, face, first_changed))
            return false;
        solve_face(basis, face);
        for (size_t i = 0; i < free_count; i++)
            AT(face->x, AT(face->order, i)) = MAX(AT(face->solution, i), 0);
        first_changed = remove_zero_vectors(face);
        if (first_changed == free_count)
            return true;
    }
}

/* Moves x toward the face's solution, and fixes each vector that reaches 0. The last free vector is new. */
DEVICE_FUNCTION bool minimize_on_face(const GramBasis *basis, GramFace *face)
{
    for (size_t first_changed = face->free_count - 1;;) {
        size_t free_count = face->free_count, blocking_position = free_count;
        if (!factor_face(basis, face, first_changed))
            return false;
        solve_face(basis, face);
        double step = 1;
        for (size_t i = 0; i < free_count; i++) {
            double x = AT(face->x, AT(face->order, i)), solution = AT(face->solution, i);
            if (solution < 0 && x < step * (x - solution)) {
                step = x / (x - solution);
                blocking_position = i;
            }
        }
        for (size_t i = 0; i < free_count; i++) {
            double *x = &AT(face->x, AT(face->order, i));
            double next_x = (1 - step) * *x + step * AT(face->solution, i);
            *x = i == blocking_position ? 0 : MAX(next_x, 0);
        }
        first_changed = remove_zero_vectors(face);
        if (first_changed == free_count)
            return true;
    }
}

/* Returns the fixed vector with the largest gain above `min_gain`, or vector_count. */
DEVICE_FUNCTION uint32_t choose_entering_vector(const GramBasis *basis, const GramFace *face, double min_gain)
{
    uint32_t entering = basis->vector_count;
    for (uint32_t j = 0; j < basis->vector_count; j++) {
        double gain = AT(face->x, j) > 0 ? min_gain : compute_gain(basis, face, j);
        entering = gain > min_gain ? j : entering;
        min_gain = MAX(gain, min_gain);
    }
    return entering;
}

DEVICE_INLINE double get_magnitude(const GramFace *face)
{
    double magnitude = 1;
    for (size_t i = 0; i < face->free_count; i++)
        magnitude += AT(face->x, AT(face->order, i));
    return magnitude;
}

DEVICE_FUNCTION bool run_active_set(const GramBasis *basis, GramFace *face)
{
    if (!find_feasible_face(basis, face))
        return false;
    for (uint32_t iteration = 0; iteration < 10 + 3 * basis->max_free_count; iteration++) {
        uint32_t entering = choose_entering_vector(basis, face, GAIN_NOISE * get_magnitude(face));
        if (entering == basis->vector_count)
            return true;
        if (face->free_count == basis->max_free_count)
            return false;
        AT(face->order, face->free_count++) = entering;
        if (!minimize_on_face(basis, face))
            return false;
    }
    return false;
}

/* One step of iterative refinement. A gain divided by the smallest curvature bounds the error that it causes.
 */
DEVICE_FUNCTION bool refine_solution(const GramBasis *basis, GramFace *face, Target target)
{
    update_products(basis, face, target);
    solve_face(basis, face);
    double magnitude = get_magnitude(face);
    double max_gain = (MAX_ERROR * basis->min_curvature - REFINED_GAIN_NOISE) * magnitude;
    bool is_verified = choose_entering_vector(basis, face, max_gain) == basis->vector_count;
    for (size_t i = 0; i < face->free_count; i++) {
        double *x = &AT(face->x, AT(face->order, i)), correction = AT(face->solution, i);
        is_verified &=
            fabs(correction) <= MAX_CORRECTION * magnitude && *x + correction >= -GAIN_NOISE * magnitude;
        *x = MAX(*x + correction, 0);
    }
    return is_verified;
}

DEVICE_FUNCTION bool solve_target(const GramBasis *basis, GramFace *face, const double *values,
                                  double *coefficients, double *residual_norm)
{
    double norm = compute_strided_norm(values, basis->length, 1);
    Target target = {values, basis->constraint || norm == 0 ? MAX(norm, basis->min_norm) : norm};
    face->free_count = 0;
    for (size_t j = 0; j < basis->vector_count; j++)
        AT(face->x, j) = 0;
    update_products(basis, face, target);
    if ((norm > 0 || basis->constraint) &&
        !(run_active_set(basis, face) &&
          (basis->min_curvature >= MIN_UNREFINED_CURVATURE || refine_solution(basis, face, target))))
        return false;
    update_residual(basis, face, target);
    *residual_norm = target.norm * sqrt(multiply_vectors(face->residual, LANE_COUNT, face->residual,
                                                         LANE_COUNT, basis->length));
    double sum = 0;
    for (size_t j = 0; j < basis->vector_count; j++)
        sum += coefficients[j] = AT(face->x, j) * (target.norm / basis->norms[j]);
    /* Rounding errors are relative to the target, which can be far larger than a vector. */
    return isfinite(sum + *residual_norm) && (!basis->constraint || fabs(sum - 1) <= GAIN_NOISE * 16);
}

DEVICE_INLINE void solve_targets(size_t thread, size_t thread_count, GramBasis basis, const double *targets,
                                 size_t target_count, double *scratch, TargetFits fits)
{
    GramFace face = create_face(&basis, scratch, thread);
    for (size_t row = target_count * thread / thread_count; row < target_count * (thread + 1) / thread_count;
         row++)
        fits.converged[row] =
            solve_target(&basis, &face, targets + row * basis.length,
                         fits.coefficients + row * basis.vector_count, fits.residual_norms + row);
}

void solve_with_gram_matrix(const double *vectors, uint32_t vector_count, const Table *targets,
                            const FitOptions *options, TargetFits fits)
{
    GramBasis basis = create_gram_basis(vectors, vector_count, targets->width, options);
    size_t thread_count = MIN(SCRATCH_BYTES / sizeof(double) / get_face_size(&basis), MAX_THREAD_COUNT);
    thread_count = MIN(MAX(thread_count, (size_t)cpu_thread_count), targets->row_count);
    double *scratch = create_face_scratch(&basis, thread_count);
    LAUNCH_HEAVY(solve_targets, thread_count, thread_count, basis, targets->values, targets->row_count,
                 scratch, fits);
    RELEASE(scratch, basis.vectors, basis.norms, basis.constraint, basis.gram, basis.inverse);
}
