#include "backend/device.h"
#include "common/error_code.h"
#include "common/result_format.h"
#include "fit/model_statistics.h"
#include "primitives/arrays.h"
#include "primitives/householder.h"

#include <lapacke.h>

/* A term is aliased if less than this fraction of its norm is independent of the earlier terms. */
static constexpr double ALIASING_TOLERANCE = 1e-11;

/* The R factor of the independent ones among some coefficients' columns, followed by y. */
typedef struct SubsetFactor {
    double *rows; /* as wide as the whole factor */
    size_t rank;
    uint32_t *members; /* the index of each column's coefficient */
    double residual_norm;
} SubsetFactor;

/* With an intercept, the first row only holds the mean. */
static double compute_variation(QrFactor factor, size_t column, bool is_centered)
{
    return compute_strided_norm(factor.r_factors + is_centered * factor.width + column,
                                column + 1 - is_centered, factor.width);
}

/* Dropping columns leaves a few subdiagonals, so each reflection spans only that many rows. */
static SubsetFactor factor_subset(QrFactor factor, FittedModel model, bool skips_zeros)
{
    size_t width = factor.width;
    SubsetFactor subset = {NEW_COPY(double, factor.r_factors, (width * width)), 0,
                           NEW(uint32_t, model.coefficient_count), 0};
    double *scratch = NEW(double, width);
    bool is_centered = false;
    for (size_t i = 0; i < model.coefficient_count; i++) {
        size_t column = i + !model.has_intercept, rank = subset.rank, height = column + 1 - rank;
        double *first_row = subset.rows + rank * width;
        if ((skips_zeros && model.coefficients[i] == 0) ||
            compute_strided_norm(first_row + column, height, width) <=
                ALIASING_TOLERANCE * compute_variation(factor, column, is_centered))
            continue;
        apply_reflection(first_row, height, width, column, column, scratch);
        for (size_t row = 0; row <= rank; row++)
            subset.rows[row * width + rank] = subset.rows[row * width + column];
        subset.members[subset.rank++] = (uint32_t)i;
        is_centered |= column == 0;
    }
    subset.residual_norm =
        compute_strided_norm(subset.rows + subset.rank * width + width - 1, width - subset.rank, width);
    RELEASE(scratch);
    return subset;
}

/* The standard errors are the residual deviation times the row norms of the inverse factor. */
static double *compute_standard_errors(QrFactor factor, size_t row_count, FittedModel model)
{
    double *errors = create_doubles(model.coefficient_count, NAN);
    SubsetFactor subset = factor_subset(factor, model, true);
    /* Transposed, the row-major factor is a lower triangle in LAPACK's own layout. */
    if (row_count > subset.rank && LAPACKE_dtrtri_work(LAPACK_COL_MAJOR, 'L', 'N', (int)subset.rank,
                                                       subset.rows, (int)factor.width) == 0)
        for (size_t k = 0; k < subset.rank; k++)
            errors[subset.members[k]] =
                subset.residual_norm / sqrt((double)(row_count - subset.rank)) *
                compute_strided_norm(subset.rows + k * factor.width + k, subset.rank - k, 1);
    RELEASE(subset.rows, subset.members);
    return errors;
}

static uint8_t *find_aliased_terms(QrFactor factor, FittedModel model)
{
    uint8_t *is_aliased = NEW_FILLED(uint8_t, model.coefficient_count, 1);
    SubsetFactor subset = factor_subset(factor, model, false);
    for (size_t k = 0; k < subset.rank; k++)
        is_aliased[subset.members[k]] = 0;
    RELEASE(subset.rows, subset.members);
    return is_aliased;
}

/* NaN if y has no variation. */
static double compute_r_squared(QrFactor factor, FittedModel model)
{
    size_t width = factor.width, first_column = !model.has_intercept;
    double *residuals = NEW(double, width);
    for (size_t row = 0; row < width; row++) {
        const double *values = factor.r_factors + row * width;
        residuals[row] = -values[width - 1];
        for (size_t column = MAX(row, first_column); column < model.coefficient_count + first_column;
             column++)
            residuals[row] = fma(values[column], model.coefficients[column - first_column], residuals[row]);
    }
    double total = compute_variation(factor, width - 1, model.has_intercept);
    double ratio = compute_strided_norm(residuals, width, 1) / total;
    RELEASE(residuals);
    return total > 0 ? 1 - ratio * ratio : NAN;
}

void add_statistics_columns(Result *result, QrFactor factor, size_t row_count, FittedModel model)
{
    size_t count = model.coefficient_count;
    if (factor.part_count != 1 || count + !model.has_intercept >= factor.width)
        raise_error(ERROR_INTERNAL, "the model has %zu coefficients, but the rows have the width %u", count,
                    factor.width);
    /* Undoes the subtraction of the origin, which only the first row contains. */
    for (size_t column = 1; column < factor.width; column++)
        factor.r_factors[column] += factor.r_factors[0] * factor.origin[column];

    uint32_t *ordinals = NEW(uint32_t, count);
    int64_t *row_counts = NEW(int64_t, count);
    for (size_t i = 0; i < count; i++) {
        ordinals[i] = (uint32_t)i + !model.has_intercept;
        row_counts[i] = (int64_t)row_count;
    }
    result->row_count = count;
    add_result_column(result, ENCODING_UINT32, ordinals);
    add_result_column(result, ENCODING_ROW_INDEX, nullptr);
    add_result_column(result, ENCODING_FLOAT64, NEW_COPY(double, model.coefficients, count));
    add_result_column(result, ENCODING_FLOAT64, compute_standard_errors(factor, row_count, model));
    add_result_column(result, ENCODING_BOOL, find_aliased_terms(factor, model));
    add_result_column(result, ENCODING_INT64, row_counts);
    add_result_column(result, ENCODING_FLOAT64, create_doubles(count, compute_r_squared(factor, model)));
}
