/* An estimate of the Hessian of an ungrouped logistic fit, with its Cholesky factor, in host memory. */
#ifndef GPUGRAPH_HESSIAN_H
#define GPUGRAPH_HESSIAN_H

#include "fit/fits.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct Hessian {
    size_t variable_count;
    double *matrix;                    /* the upper triangle of a row-major square, or nullptr */
    double *point, *negative_gradient; /* of the latest model */
} Hessian;

Hessian create_hessian(size_t variable_count);
void release_hessian(Hessian *hessian);

/* Both change only `matrix`. */
void discard_hessian(Hessian *hessian);
void scale_hessian(Hessian *hessian, double factor);

/* Corrects `matrix` by the change in the gradient since the latest model. */
void apply_secant_update(Hessian *hessian, const double *point, const double *negative_gradient);

/*
 * The model at `point`, as for take_newton_steps(). It has no group if `matrix` is too ill-conditioned for a
 * Cholesky factorization. The loss is summed over rows whose weights add up to `total_weight`.
 */
Groups create_cholesky_model(Hessian *hessian, const double *point, const double *negative_gradient,
                             double total_weight);

#ifdef __cplusplus
}
#endif

#endif
