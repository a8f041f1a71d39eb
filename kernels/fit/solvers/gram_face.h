/*
 * Least squares over the free vectors of a shared basis, by a Cholesky factor that grows a row at a time.
 * Only shared_basis.c compiles this; device code cannot call across files.
 */
#ifndef GPUGRAPH_GRAM_FACE_H
#define GPUGRAPH_GRAM_FACE_H

#include "backend/device.h"

/* The threads of a warp interleave their arrays, so that their accesses coalesce. */
#define AT(array, i) ((array)[(size_t)(i) * LANE_COUNT])

/* A smaller squared pivot leaves too few digits for iterative refinement. */
static constexpr double MIN_SQUARED_PIVOT = 1e-11;

/* The vectors have unit norm, with the ridge penalty as one more element. */
typedef struct GramBasis {
    uint32_t vector_count, length;
    uint32_t max_free_count; /* bounds the rank */
    double *vectors;
    double *norms; /* in the caller's units */
    double ridge, min_norm;
    double *constraint;   /* the coefficients of the sum constraint; nullptr without sum_to_one */
    double *gram;         /* includes the constraint as one more element, which makes more faces regular */
    double *inverse;      /* of `gram`; nullptr unless min_curvature is above 0 */
    double min_curvature; /* a lower bound on the eigenvalues of `gram` */
} GramBasis;

typedef struct GramFace {
    uint32_t free_count;
    uint32_t *order;  /* the free vectors */
    double *factor;   /* lower triangular, packed by rows, with the inverses of its diagonal */
    double *x;        /* by vector; 0 unless it is free */
    double *products; /* by vector: the negative gradient at the point from which `solution` is measured */
    double *solution, *constraint_image; /* by position in `order` */
    double *residual;                    /* by element */
    double constraint_residual;          /* at that same point */
    double multiplier;
} GramFace;

/* In doubles, for one thread. */
HOST_DEVICE size_t get_face_size(const GramBasis *basis)
{
    size_t free_count = basis->max_free_count;
    return free_count * (free_count + 1) / 2 + 3 * free_count + 2 * (size_t)basis->vector_count +
           basis->length;
}

DEVICE_INLINE GramFace create_face(const GramBasis *basis, double *scratch, size_t thread)
{
    size_t lane = thread % LANE_COUNT;
    double *warp_scratch = scratch + (thread - lane) * get_face_size(basis);
    GramFace face = {};
    face.order = (uint32_t *)warp_scratch + lane;
    face.solution = &AT(warp_scratch + lane, basis->max_free_count);
    face.constraint_image = &AT(face.solution, basis->max_free_count);
    face.x = &AT(face.constraint_image, basis->max_free_count);
    face.products = &AT(face.x, basis->vector_count);
    face.residual = &AT(face.products, basis->vector_count);
    face.factor = &AT(face.residual, basis->length);
    return face;
}

/* Four sums hide the latency of the additions. */
DEVICE_INLINE double multiply_vectors(const double *a, size_t a_stride, const double *b, size_t b_stride,
                                      size_t count)
{
    double sums[4] = {};
    size_t i = 0;
    for (; i + 4 <= count; i += 4)
        for (size_t k = 0; k < 4; k++)
            sums[k] += a[(i + k) * a_stride] * b[(i + k) * b_stride];
    for (; i < count; i++)
        sums[0] += a[i * a_stride] * b[i * b_stride];
    return (sums[0] + sums[2]) + (sums[1] + sums[3]);
}

DEVICE_INLINE double *get_factor_row(const GramFace *face, size_t position)
{
    return &AT(face->factor, position * (position + 1) / 2);
}

/* Replaces the first `count` values with their product with the inverse of the factor. */
DEVICE_INLINE void substitute_forward(const GramFace *face, double *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const double *row = get_factor_row(face, i);
        double value = AT(values, i);
        for (size_t k = 0; k < i; k++)
            value -= AT(row, k) * AT(values, k);
        AT(values, i) = value * AT(row, i);
    }
}

DEVICE_INLINE void substitute_backward(const GramFace *face, double *values)
{
    for (size_t i = face->free_count; i-- > 0;) {
        const double *row = get_factor_row(face, i);
        double value = AT(values, i) *= AT(row, i);
        for (size_t k = 0; k < i; k++)
            AT(values, k) -= AT(row, k) * value;
    }
}

/*
 * Computes the rows of the factor from `first_position`, by columns, so that the inner products of a column
 * do not wait for each other. Returns false if the free vectors are nearly dependent.
 */
DEVICE_FUNCTION bool factor_face(const GramBasis *basis, GramFace *face, size_t first_position)
{
    for (size_t k = 0; k < face->free_count; k++) {
        const double *gram_row = basis->gram + (size_t)AT(face->order, k) * basis->vector_count;
        double *pivot_row = get_factor_row(face, k);
        for (size_t i = MAX(k, first_position); i < face->free_count; i++) {
            double *row = get_factor_row(face, i), value = gram_row[AT(face->order, i)];
            for (size_t j = 0; j < k; j++)
                value -= AT(row, j) * AT(pivot_row, j);
            if (i == k && !(value >= MIN_SQUARED_PIVOT))
                return false;
            AT(row, k) = i == k ? 1 / sqrt(value) : value * AT(pivot_row, k);
        }
    }
    return true;
}

/* Sets `solution` and `multiplier` to the optimum of the free vectors, without their bounds. */
DEVICE_FUNCTION void solve_face(const GramBasis *basis, GramFace *face)
{
    size_t count = face->free_count;
    for (size_t i = 0; i < count; i++)
        AT(face->solution, i) = AT(face->products, AT(face->order, i));
    substitute_forward(face, face->solution, count);
    if (basis->constraint) {
        double *image = face->constraint_image;
        for (size_t i = 0; i < count; i++)
            AT(image, i) = basis->constraint[AT(face->order, i)];
        substitute_forward(face, image, count);
        face->multiplier = (multiply_vectors(image, LANE_COUNT, face->solution, LANE_COUNT, count) -
                            face->constraint_residual) /
                           multiply_vectors(image, LANE_COUNT, image, LANE_COUNT, count);
        for (size_t i = 0; i < count; i++)
            AT(face->solution, i) -= face->multiplier * AT(image, i);
    }
    substitute_backward(face, face->solution);
}

/* The rate at which the objective decreases at `solution`, as vector j enters. */
DEVICE_INLINE double compute_gain(const GramBasis *basis, const GramFace *face, size_t j)
{
    const double *gram_row = basis->gram + j * basis->vector_count;
    double gain = AT(face->products, j) - (basis->constraint ? face->multiplier * basis->constraint[j] : 0);
    for (size_t i = 0; i < face->free_count; i++)
        gain -= gram_row[AT(face->order, i)] * AT(face->solution, i);
    return gain;
}

/* Removes the vectors whose x is 0 from `order`. Returns the first position that changed. */
DEVICE_INLINE size_t remove_zero_vectors(GramFace *face)
{
    uint32_t kept_count = 0, first_changed = face->free_count;
    for (uint32_t i = 0; i < face->free_count; i++) {
        uint32_t j = AT(face->order, i);
        if (AT(face->x, j) > 0)
            AT(face->order, kept_count++) = j;
        else
            first_changed = MIN(first_changed, i);
    }
    face->free_count = kept_count;
    return first_changed;
}

#endif
