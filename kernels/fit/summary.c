/*
 * Computes 2 * (term_count + 1) weighted rows that are equivalent to the whole table in any dense fit. The
 * input is that of an ungrouped dense fit.
 */
#include "backend/algebra.h"
#include "backend/bits.h"
#include "backend/device.h"
#include "common/result_format.h"
#include "dataset/job.h"
#include "dataset/operations.h"
#include "dataset/result.h"
#include "fit/dense.h"
#include "fit/fit_state.h"
#include "primitives/householder.h"

static constexpr double MAX_DEVIATION_SCALE = 0x1p60;
static constexpr double MIN_DEVIATION_SCALE = 1024.0; /* below this, adding the mean loses few digits */

DEVICE_INLINE double get_mean(QrFactor factor, size_t column)
{
    return factor.origin[column] + factor.r_factors[column] / factor.r_factors[0];
}

/* The bits of the column's ratio of mean to standard deviation. */
DEVICE_INLINE uint64_t encode_mean_ratio(size_t direction, QrFactor factor)
{
    size_t column = 1 + direction;
    double deviation = compute_strided_norm(factor.r_factors + factor.width + column, column, factor.width);
    return deviation > 0 ? double_to_bits(fabs(get_mean(factor, column) * factor.r_factors[0] / deviation))
                         : 0;
}

/*
 * The R factor's first row encodes the total weight and the means, and its other rows the covariance. The
 * mean plus and minus each of those, scaled, gives rows with the same weight, means and covariance.
 *
 * A large mean would absorb the deviations, so they are multiplied by `deviation_scale` and their weights
 * divided by its square. The last pair, which deviates only in y, takes the remaining weight.
 */
DEVICE_INLINE void write_summary_value(size_t i, QrFactor factor, double deviation_scale, double *weights,
                                       double *y_values, double *x_values)
{
    size_t direction_count = factor.width - 1, term_count = factor.width - 2, row = i / direction_count,
           column = 1 + i % direction_count;
    const double *r_factor = factor.r_factors;
    double weight_fraction = 1 / ((double)direction_count * deviation_scale * deviation_scale);
    weight_fraction = row / 2 < term_count ? weight_fraction : 1 - (double)term_count * weight_fraction;
    double deviation = r_factor[(1 + row / 2) * factor.width + column] / sqrt(weight_fraction);
    double value =
        factor.origin[column] + (r_factor[column] + (row % 2 ? deviation : -deviation)) / r_factor[0];
    if (column <= term_count) {
        x_values[row * term_count + column - 1] = value;
    } else {
        y_values[row] = value;
        weights[row] = r_factor[0] * r_factor[0] * weight_fraction / 2;
    }
}

static void run_fit_summary(Job *job)
{
    finish_qr(job);
    QrFactor factor = get_fit_state(job)->factor;
    size_t direction_count = factor.part_count ? factor.width - 1 : 0,
           term_count = factor.part_count ? factor.width - 2 : 0;
    size_t row_count = job->result.row_count = 2 * direction_count;
    double *weights = NEW(double, row_count), *y_values = NEW(double, row_count),
           *x_values = NEW(double, (row_count * term_count));
    double deviation_scale = bits_to_double(REDUCE_MAX(encode_mean_ratio, direction_count, factor));
    deviation_scale = deviation_scale < MIN_DEVIATION_SCALE ? 1 : MIN(deviation_scale, MAX_DEVIATION_SCALE);
    LAUNCH(write_summary_value, row_count * direction_count, factor, deviation_scale, weights, y_values,
           x_values);
    add_result_column(&job->result, ENCODING_FLOAT64, weights);
    add_result_column(&job->result, ENCODING_FLOAT64, y_values);
    add_result_array_column(&job->result, ENCODING_FLOAT64, x_values, term_count);
}

DEFINE_KERNEL(fit_summary, run_fit_summary, reduce_observations);
