/* Sparse products and streaming QR factorization. */
#ifndef GPUGRAPH_ALGEBRA_H
#define GPUGRAPH_ALGEBRA_H

#include "backend/csr_matrix.h"
#include "backend/device.h"

/* y = matrix * x */
void multiply_sparse_vector(Csr *matrix, const double *x, double *y);

/* R factors, each width by width and row-major, that together are equivalent to all the rows added so far. */
typedef struct QrFactor {
    uint32_t width;
    uint32_t part_count;
    double *r_factors;
    double *origin; /* see get_weighted_value(); nullptr if the rows are added as they are */
} QrFactor;

DEVICE_INLINE double get_row_root_weight(const double *row)
{
    return row[0] == 1 ? 1 : sqrt(row[0]);
}

/*
 * The row (weight, x..., y) is added as root_weight * (1, x... - origin, y - origin). Subtracting before
 * weighting cancels a large offset exactly.
 */
DEVICE_INLINE double get_weighted_value(const double *row, double root_weight, const double *origin,
                                        size_t column)
{
    return !origin ? row[column] : column == 0 ? root_weight : (row[column] - origin[column]) * root_weight;
}

/*
 * Adds `row_count` row-major rows to the factor by Householder QR. Row i belongs to fold `fold_ids[i]`, which
 * is NULL for one fold, and part p of the factor to fold p % fold_count. An error leaves the rows unadded.
 */
void update_fold_qr(QrFactor *factor, const double *rows, size_t row_count, const uint8_t *fold_ids,
                    uint32_t fold_count);

/* Reduces the factor to one part for each fold. */
void merge_fold_qr(QrFactor *factor, uint32_t fold_count);

static inline void update_qr(QrFactor *factor, const double *rows, size_t row_count)
{
    update_fold_qr(factor, rows, row_count, nullptr, 1);
}

static inline void merge_qr(QrFactor *factor)
{
    merge_fold_qr(factor, 1);
}

/* The row count for update_qr() that keeps the device busy. */
size_t get_qr_batch_rows(uint32_t width);

#endif
