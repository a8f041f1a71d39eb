/*
 * Least squares by Givens rotations, a row at a time. Unlike Householder QR, this keeps the information in
 * rows of small scale in the presence of rows of large scale.
 *
 * A row of R is its diagonal, its band and a tail: the dense columns, the right-hand side, and a multiplier
 * for each dense row. Right of the diagonal, those multiples of the dense rows are added implicitly, so that
 * they cause no fill-in. The work row has the same layout, with every variable present.
 */
#include "backend/csr_matrix.h"
#include "backend/device.h"
#include "fit/solvers/band.h"
#include "fit/solvers/band_system.h"
#include "runtime/memory.h"

#include <float.h>

/* A pivot within this many standard deviations is zero. The margin covers errors that are correlated. */
static constexpr double NOISE_DEVIATIONS = 1024.0;
static constexpr double NOISE_SQUARED = (NOISE_DEVIATIONS * NOISE_DEVIATIONS * DBL_EPSILON * DBL_EPSILON);
static constexpr double MIN_PIVOT_SQUARED = 1e-290;

void allocate_band_factor(BandSystem *system)
{
    BandOrder order = system->order;
    Csr matrix = system->matrix;
    size_t variable_count = order.variable_count, dense_row_count = order.dense_row_count;
    BandFactor factor = {.tail_width = variable_count - order.band_count + 1 + dense_row_count,
                         .random_state = 1};
    factor.band_starts = NEW_ZEROED(uint64_t, variable_count + 1);
    for (size_t j = 0; j < variable_count; j++)
        factor.band_starts[j + 1] =
            factor.band_starts[j] + (j < order.band_count ? order.band_ends[j] - j - 1 : 0);
    factor.diagonal = NEW(double, variable_count);
    factor.band = NEW(TrackedValue, factor.band_starts[variable_count]);
    factor.tails = NEW(TrackedValue, (variable_count * factor.tail_width));
    factor.work_row = NEW_ZEROED(TrackedValue, variable_count + 1 + dense_row_count);
    factor.dense_sums = NEW(double, dense_row_count);
    factor.dense_rows = NEW_ZEROED(double, (variable_count * dense_row_count));
    for (size_t k = 0, row = matrix.row_count - dense_row_count; k < dense_row_count; k++, row++)
        for (uint64_t e = matrix.offsets[row]; e < matrix.offsets[row + 1]; e++)
            factor.dense_rows[matrix.targets[e] * dense_row_count + k] = matrix.values[e];
    system->factor = factor;
}

static TrackedValue track_value(double value)
{
    return (TrackedValue){value, value * value};
}

/* Varies the rounding errors of each factorization, so that its step measures their effect. */
static double perturb_value(BandFactor *factor, double value)
{
    factor->random_state = factor->random_state * 6364136223846793005U + 1442695040888963407U;
    return value + value * DBL_EPSILON * (double)(int64_t)factor->random_state * 0x1p-63;
}

static inline void rotate_entries(TrackedValue *restrict upper, TrackedValue *restrict lower, size_t count,
                                  double cosine, double sine)
{
    for (size_t i = 0; i < count; i++) {
        TrackedValue a = upper[i], b = lower[i];
        double sum = cosine * a.value + sine * b.value, difference = cosine * b.value - sine * a.value;
        upper[i] = (TrackedValue){sum, cosine * cosine * a.variance + sine * sine * b.variance + sum * sum};
        lower[i] = (TrackedValue){difference, cosine * cosine * b.variance + sine * sine * a.variance +
                                                  difference * difference};
    }
}

/* Zeroes entry j of the work row, whose band ends at `band_end`. */
static void eliminate_entry(BandSystem *system, size_t j, size_t band_end, size_t dense_row_count)
{
    BandFactor *factor = &system->factor;
    size_t band_count = system->order.band_count, variable_count = system->order.variable_count;
    TrackedValue *row = factor->work_row, pivot = row[j];
    row[j] = (TrackedValue){};
    for (size_t k = 0; k < dense_row_count; k++) {
        double entry = factor->dense_rows[j * dense_row_count + k];
        pivot.value += row[variable_count + 1 + k].value * entry;
        pivot.variance += row[variable_count + 1 + k].variance * entry * entry;
    }
    double square = pivot.value * pivot.value;
    if (system->signs[j] == 0 || square <= NOISE_SQUARED * pivot.variance + MIN_PIVOT_SQUARED)
        return;
    double norm = sqrt(factor->diagonal[j] * factor->diagonal[j] + square);
    double cosine = factor->diagonal[j] / norm, sine = pivot.value / norm;
    factor->diagonal[j] = norm;
    if (j < band_end)
        rotate_entries(factor->band + factor->band_starts[j], row + j + 1, band_end - j - 1, cosine, sine);
    size_t first = MAX(j + 1, band_count);
    rotate_entries(factor->tails + j * factor->tail_width + (first - band_count), row + first,
                   variable_count + 1 + dense_row_count - first, cosine, sine);
}

/* Rotates the work row into R, and clears it. Its first entry is at position `first` or later. */
static void eliminate_row(BandSystem *system, size_t first, double target, size_t dense_row_count)
{
    BandOrder order = system->order;
    TrackedValue *right_hand_side = system->factor.work_row + order.variable_count;
    *right_hand_side = track_value(target);
    size_t end = dense_row_count ? order.band_count : order.band_ends[MIN(first, order.band_count)];
    for (size_t j = first; j < end; j++)
        eliminate_entry(system, j, dense_row_count ? order.band_ends[j] : end, dense_row_count);
    for (size_t j = order.band_count; j < order.variable_count; j++)
        eliminate_entry(system, j, 0, dense_row_count);
    memset(right_hand_side, 0, (1 + dense_row_count) * sizeof *right_hand_side);
}

/*
 * Rows are added in order of first position, so each is zero once it has passed the band's end at that
 * position.
 */
static void factor_system(BandSystem *system)
{
    BandOrder order = system->order;
    BandFactor *factor = &system->factor;
    Csr matrix = system->matrix;
    memset(factor->diagonal, 0, get_block_size(factor->diagonal));
    memset(factor->band, 0, get_block_size(factor->band));
    memset(factor->tails, 0, get_block_size(factor->tails));
    size_t row = 0;
    for (size_t j = 0; j <= order.variable_count; j++) {
        if (j < order.variable_count && system->signs[j] != 0 && system->diagonal[j] > 0) {
            factor->work_row[j] = track_value(system->diagonal[j]);
            eliminate_row(system, j, system->diagonal_targets[j], 0);
        }
        for (; j <= order.band_count && row < order.row_starts[j + 1]; row++) {
            for (uint64_t e = matrix.offsets[row]; e < matrix.offsets[row + 1]; e++)
                factor->work_row[matrix.targets[e]] = track_value(perturb_value(factor, matrix.values[e]));
            eliminate_row(system, j, system->residuals[row], 0);
        }
    }
    for (size_t k = 0; k < order.dense_row_count; k++) {
        factor->work_row[order.variable_count + 1 + k] = track_value(1);
        eliminate_row(system, 0, system->residuals[row + k], order.dense_row_count);
    }
}

/* Row j of R. The tail is indexed from the first dense column. */
typedef struct FactorRow {
    const TrackedValue *band, *tail, *multipliers;
    size_t band_width;
    double diagonal, target;
    const double *dense_entries; /* column j of the dense rows */
} FactorRow;

static FactorRow get_factor_row(const BandSystem *system, size_t j)
{
    const BandFactor *factor = &system->factor;
    const TrackedValue *tail = factor->tails + j * factor->tail_width;
    const TrackedValue *target = tail + (system->order.variable_count - system->order.band_count);
    return (FactorRow){.band = factor->band + factor->band_starts[j],
                       .tail = tail,
                       .multipliers = target + 1,
                       .band_width = factor->band_starts[j + 1] - factor->band_starts[j],
                       .diagonal = factor->diagonal[j],
                       .target = target->value,
                       .dense_entries = factor->dense_rows + j * system->order.dense_row_count};
}

/* vector = inverse(transpose(R)) vector */
static void substitute_forward(const BandSystem *system, double *vector)
{
    BandOrder order = system->order;
    double *sums = fill_memory(system->factor.dense_sums, 0, order.dense_row_count * sizeof(double));
    for (size_t j = 0; j < order.variable_count; j++) {
        FactorRow row = get_factor_row(system, j);
        double value = vector[j];
        for (size_t k = 0; k < order.dense_row_count; k++)
            value -= sums[k] * row.dense_entries[k];
        vector[j] = value = row.diagonal > 0 ? value / row.diagonal : 0;
        for (size_t i = 0; i < row.band_width; i++)
            vector[j + 1 + i] -= row.band[i].value * value;
        for (size_t i = MAX(j + 1, order.band_count); i < order.variable_count; i++)
            vector[i] -= row.tail[i - order.band_count].value * value;
        for (size_t k = 0; k < order.dense_row_count; k++)
            sums[k] += row.multipliers[k].value * value;
    }
}

/* vector = inverse(R) (right-hand side - vector) */
static void substitute_backward(const BandSystem *system, double *vector)
{
    BandOrder order = system->order;
    double *sums = fill_memory(system->factor.dense_sums, 0, order.dense_row_count * sizeof(double));
    for (size_t j = order.variable_count; j-- > 0;) {
        FactorRow row = get_factor_row(system, j);
        double value = row.target - vector[j];
        for (size_t i = 0; i < row.band_width; i++)
            value -= row.band[i].value * vector[j + 1 + i];
        for (size_t i = MAX(j + 1, order.band_count); i < order.variable_count; i++)
            value -= row.tail[i - order.band_count].value * vector[i];
        for (size_t k = 0; k < order.dense_row_count; k++)
            value -= row.multipliers[k].value * sums[k];
        vector[j] = value = row.diagonal > 0 ? value / row.diagonal : 0;
        for (size_t k = 0; k < order.dense_row_count; k++)
            sums[k] += row.dense_entries[k] * value;
    }
}

/* Adds the constraint's multiplier to the linear terms, which `step` contains after substitute_forward(). */
static void apply_constraint(BandSystem *system)
{
    size_t variable_count = system->order.variable_count;
    double *image = fill_memory(system->constraint_image, 0, variable_count * sizeof(double));
    memcpy(image, system->constraint, system->term_count * sizeof(double));
    substitute_forward(system, image);
    double excess = -system->residuals[system->matrix.row_count - 1], image_square = 0;
    for (size_t j = 0; j < variable_count; j++) {
        excess += image[j] * (get_factor_row(system, j).target - system->step[j]);
        image_square += image[j] * image[j];
    }
    system->multiplier = image_square > 0 ? excess / image_square : 0;
    for (size_t j = 0; j < variable_count; j++)
        system->step[j] += system->multiplier * image[j];
}

void compute_band_step(BandSystem *system)
{
    factor_system(system);
    memcpy(system->step, system->linear_terms, system->order.variable_count * sizeof(double));
    substitute_forward(system, system->step);
    if (system->constraint)
        apply_constraint(system);
    substitute_backward(system, system->step);
    system->factorization_count++;
}
