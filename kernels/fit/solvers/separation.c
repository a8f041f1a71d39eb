/*
 * Complete and quasi-complete separation (Albert and Anderson, 1984): along some direction no margin
 * decreases, and some increase. A penalty bounds every direction except that of the intercept.
 */
#include "fit/solvers/separation.h"

#include "backend/bits.h"
#include "backend/device.h"
#include "fit/solvers/log_loss.h"
#include "fit/solvers/scaled_matrix.h"
#include "runtime/memory.h"

/* Below this optimality, the rows that cannot be separated have nearly reached their margins. */
constexpr double NEAR_OPTIMALITY = 1e-6;

/* Since then, on separable data, some margin has grown by this fraction, and none has fallen by much. */
constexpr double MIN_MARGIN_GROWTH = 0.05;
constexpr double MAX_RELATIVE_DECLINE = 1e-2;

/* Many rare separating columns slow the iteration down, and it has no solution to find. */
constexpr uint64_t MAX_SEPARABLE_ITERATIONS = 200;

DEVICE_INLINE uint64_t is_in_class(size_t row, const double *y, double sign)
{
    return y[row] * sign > 0;
}

constexpr uint32_t RAISES_MARGIN = 1;
constexpr uint32_t LOWERS_MARGIN = 2;

DEVICE_INLINE void mark_column_effects(size_t run, Csr columns, const double *y, uint32_t *effects)
{
    FOR_EACH_ENTRY_OF_RUN(columns, run, column, e)
    {
        double value = columns.values[e];
        uint32_t effect = value == 0                                   ? 0
                          : (value > 0) == (y[columns.targets[e]] > 0) ? RAISES_MARGIN
                                                                       : LOWERS_MARGIN;
        if (effect & ~load_relaxed(&effects[column]))
            atomic_or(&effects[column], effect);
    }
}

DEVICE_INLINE uint64_t is_separating_column(size_t column, const uint32_t *effects, bool positive)
{
    return effects[column] == RAISES_MARGIN || (effects[column] == LOWERS_MARGIN && !positive);
}

static bool has_separating_column(const ScaledMatrix *matrix, bool positive)
{
    Csr columns = *matrix->backward;
    uint32_t *effects = NEW_ZEROED(uint32_t, columns.row_count);
    LAUNCH(mark_column_effects, count_entry_runs(columns), columns, matrix->fit->y, effects);
    uint64_t separating_count = REDUCE_SUM(is_separating_column, columns.row_count, effects, positive);
    RELEASE(effects);
    return separating_count > 0;
}

Separation init_separation(SparseLoss *loss, const FitOptions *options)
{
    const double *y = loss->matrix.fit->y;
    Separation separation = {loss->is_logistic && options->l1 == 0 && options->l2 == 0, false, nullptr};
    if (loss->has_intercept_variable)
        separation.is_proven = REDUCE_MAX(is_in_class, loss->row_count, y, 1.0) == 0 ||
                               REDUCE_MAX(is_in_class, loss->row_count, y, -1.0) == 0;
    if (separation.is_possible && !separation.is_proven)
        separation.is_proven = has_separating_column(&loss->matrix, options->positive);
    return separation;
}

DEVICE_INLINE uint64_t has_small_margin(size_t row, const double *y, const double *margins)
{
    return y[row] != 0 && !(margins[row] > 1);
}

bool update_separation(Separation *separation, const SparseLoss *loss, double optimality,
                       uint64_t iteration_count)
{
    if (!(optimality <= NEAR_OPTIMALITY))
        return separation->is_proven && iteration_count >= MAX_SEPARABLE_ITERATIONS;
    if (separation->is_possible && !separation->saved_margins)
        separation->saved_margins = NEW_COPY(double, loss->margins, loss->row_count);
    if (separation->is_possible && !separation->is_proven)
        separation->is_proven =
            REDUCE_MAX(has_small_margin, loss->row_count, loss->matrix.fit->y, loss->margins) == 0;
    return separation->is_proven;
}

DEVICE_INLINE uint64_t encode_margin_change(size_t row, const double *y, const double *margins,
                                            const double *saved_margins, double sign)
{
    double change = sign * compute_relative_change(margins[row], saved_margins[row]);
    return y[row] != 0 && change > 0 ? double_to_bits(change) : 0;
}

static double find_max_change(const Separation *separation, const SparseLoss *loss, double sign)
{
    return bits_to_double(REDUCE_MAX(encode_margin_change, loss->row_count, loss->matrix.fit->y,
                                     loss->margins, separation->saved_margins, sign));
}

bool finish_separation(Separation *separation, const SparseLoss *loss)
{
    bool is_separable = separation->is_proven;
    if (!is_separable && separation->saved_margins) {
        double growth = find_max_change(separation, loss, 1);
        is_separable = growth >= MIN_MARGIN_GROWTH &&
                       find_max_change(separation, loss, -1) <= MAX_RELATIVE_DECLINE * growth;
    }
    RELEASE(separation->saved_margins);
    return is_separable;
}
