#include "backend/device.h"
#include "fit/solvers/hessian.h"
#include "runtime/memory.h"

#include <cblas.h>
#include <lapacke.h>

static constexpr double MIN_SQUARED_PIVOT = 1e-8; /* relative to the diagonal */
static constexpr double MIN_DIAGONAL = 1e-250;

/* Between the measured and the predicted curvature along a step. Beyond it, rounding error may dominate. */
static constexpr double MAX_SECANT_RATIO = 2;

Hessian create_hessian(size_t variable_count)
{
    return (Hessian){variable_count, nullptr, NEW(double, variable_count), NEW(double, variable_count)};
}

void release_hessian(Hessian *hessian)
{
    RELEASE(hessian->matrix, hessian->point, hessian->negative_gradient);
}

void discard_hessian(Hessian *hessian)
{
    RELEASE(hessian->matrix);
    hessian->matrix = nullptr;
}

void scale_hessian(Hessian *hessian, double factor)
{
    for (size_t i = 0; i < hessian->variable_count * hessian->variable_count; i++)
        hessian->matrix[i] *= factor;
}

/* The BFGS formula. */
void apply_secant_update(Hessian *hessian, const double *point, const double *negative_gradient)
{
    int count = (int)hessian->variable_count;
    double *step = NEW(double, 3 * (size_t)count), *change = step + count, *image = change + count;
    for (int j = 0; j < count; j++) {
        step[j] = point[j] - hessian->point[j];
        change[j] = hessian->negative_gradient[j] - negative_gradient[j];
        image[j] = 0;
    }
    cblas_dsymv(CblasRowMajor, CblasUpper, count, 1, hessian->matrix, count, step, 1, 0, image, 1);
    double measured = cblas_ddot(count, step, 1, change, 1), predicted = cblas_ddot(count, step, 1, image, 1);
    if (measured < MAX_SECANT_RATIO * predicted && predicted < MAX_SECANT_RATIO * measured) {
        cblas_dsyr(CblasRowMajor, CblasUpper, count, 1 / measured, change, 1, hessian->matrix, count);
        cblas_dsyr(CblasRowMajor, CblasUpper, count, -1 / predicted, image, 1, hessian->matrix, count);
    }
    RELEASE(step);
}

/* `rows` is zeroed, and has one more row and column than the matrix. */
static bool factor_matrix(const Hessian *hessian, double *rows)
{
    size_t count = hessian->variable_count, width = count + 1;
    for (size_t i = 0; i < count; i++)
        memcpy(rows + i * (width + 1), hessian->matrix + i * (count + 1), (count - i) * sizeof(double));
    bool is_regular = LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', (int)count, rows, (int)width) == 0;
    for (size_t i = 0; i < count; i++) {
        double pivot = rows[i * (width + 1)], diagonal = hessian->matrix[i * (count + 1)];
        is_regular &=
            isfinite(diagonal) && diagonal >= MIN_DIAGONAL && pivot * pivot >= MIN_SQUARED_PIVOT * diagonal;
    }
    return is_regular;
}

Groups create_cholesky_model(Hessian *hessian, const double *point, const double *negative_gradient,
                             double total_weight)
{
    size_t count = hessian->variable_count, width = count + 1;
    double *rows = NEW_ZEROED(double, (width * width));
    if (!factor_matrix(hessian, rows)) {
        RELEASE(rows);
        return (Groups){};
    }
    for (size_t i = 0; i < count; i++) {
        double value = negative_gradient[i];
        for (size_t k = 0; k < i; k++)
            value -= rows[k * width + i] * rows[k * width + count];
        rows[i * width + count] = value / rows[i * (width + 1)];
    }
    rows[width * width - 1] = sqrt(total_weight); /* the expected norm of the residual */
    memcpy(hessian->point, point, count * sizeof(double));
    memcpy(hessian->negative_gradient, negative_gradient, count * sizeof(double));
    Groups model = {
        .group_count = 1, .width = (uint32_t)width, .starts = NEW_ZEROED(uint64_t, 2), .rows = rows};
    model.starts[1] = width;
    return model;
}
