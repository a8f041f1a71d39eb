/*
 * A primal-dual interior-point method, which finds the active breakpoints in a few dozen factorizations. On a
 * banded problem, an active-set method can need one factorization for each column.
 *
 * A penalized term without bounds is split: it is its positive part minus its negative part. The parts of
 * any other term are its distances from its finite bounds.
 */
#include "backend/device.h"
#include "fit/solvers/band_system.h"
#include "runtime/memory.h"

static constexpr int MAX_ITERATIONS = 200;
static constexpr double BOUNDARY_FRACTION = 0.995; /* of the longest feasible step */
static constexpr double MAX_INITIAL_VALUE = 1e12;  /* the unconstrained solution can grow exponentially */
static constexpr double MAX_PENALIZED_INITIAL_VALUE = 1e3;
static constexpr double NOISE_GAP = 1e-14; /* per part; below it, rounding errors cause short steps */
static constexpr double SHORT_STEP = 0.5;
static constexpr int MAX_SHORT_STEPS = 3;
static constexpr double STABLE_CHANGE = 0.05; /* a smaller relative step is not tending to zero */
static constexpr double SMALL_DUAL = 1e-8;    /* these two are relative to the value */
static constexpr double NEGLIGIBLE_DUAL = 1e-60;
static constexpr double NEGLIGIBLE_VALUE = 1e-11; /* relative to the variable's magnitude */

typedef struct SignedPart {
    double value, dual, value_step, dual_step;
} SignedPart;

typedef struct InteriorPoint {
    BandSystem *system;
    SignedPart *parts; /* side_count for each term */
    size_t side_count, part_count;
    bool is_split;
    double first_sign; /* of the change in a term as its first part grows */
} InteriorPoint;

static double get_side_sign(InteriorPoint point, size_t side)
{
    return side == 0 ? point.first_sign : -point.first_sign;
}

/* With its parts eliminated, a term's step is `center - inverse_curvature * (the next gradient)`. */
static double compute_center(InteriorPoint point, size_t j, double barrier, double *inverse_curvature)
{
    if (!point.is_split) {
        double curvature = 0, barrier_gradient = 0;
        for (size_t side = 0; side < point.side_count; side++) {
            SignedPart part = point.parts[j * point.side_count + side];
            curvature += part.dual / part.value;
            barrier_gradient -= get_side_sign(point, side) * barrier / part.value;
        }
        *inverse_curvature = 1 / curvature;
        return -(barrier_gradient + point.system->penalties[j]) / curvature;
    }
    double center = *inverse_curvature = 0;
    for (size_t side = 0; side < point.side_count; side++) {
        SignedPart part = point.parts[j * point.side_count + side];
        *inverse_curvature += part.value / part.dual;
        center +=
            get_side_sign(point, side) * (barrier - point.system->penalties[j] * part.value) / part.dual;
    }
    return center;
}

static void set_value_step(SignedPart *part, double value_step, double barrier)
{
    part->value_step = value_step;
    part->dual_step = (barrier - part->dual * value_step) / part->value - part->dual;
}

/* The penalty absorbs the larger part's dual, so that is derived from the primal step. */
static void compute_split_steps(InteriorPoint point, size_t j, double barrier)
{
    const BandSystem *system = point.system;
    double inverse_curvature, center = compute_center(point, j, barrier, &inverse_curvature);
    double gradient = (center - system->step[j]) / inverse_curvature;
    SignedPart *parts = point.parts + 2 * j;
    size_t larger_side = parts[1].value * parts[0].dual > parts[0].value * parts[1].dual;
    double sign = get_side_sign(point, larger_side);
    SignedPart *smaller = &parts[1 - larger_side];
    smaller->dual_step = system->penalties[j] - sign * gradient - smaller->dual;
    smaller->value_step = (barrier - smaller->value * smaller->dual_step) / smaller->dual - smaller->value;
    set_value_step(&parts[larger_side], sign * system->step[j] + smaller->value_step, barrier);
}

/* Returns the longest multiple of the step that keeps all values and duals non-negative. */
static double compute_newton_step(InteriorPoint point, double barrier)
{
    BandSystem *system = point.system;
    for (size_t j = 0; j < system->term_count; j++) {
        double inverse_curvature, center = compute_center(point, j, barrier, &inverse_curvature);
        double ridge_square = system->ridges[j] * system->ridges[j];
        system->diagonal[j] = sqrt(ridge_square + 1 / inverse_curvature);
        system->diagonal_targets[j] =
            (center / inverse_curvature - ridge_square * system->x[j]) / system->diagonal[j];
        system->linear_terms[j] = 0;
    }
    compute_band_step(system);

    double max_length = HUGE_VAL;
    for (size_t j = 0; j < system->term_count; j++) {
        if (!isfinite(system->step[j]))
            return 0;
        SignedPart *parts = point.parts + j * point.side_count;
        if (point.is_split)
            compute_split_steps(point, j, barrier);
        for (size_t side = 0; side < point.side_count && !point.is_split; side++)
            set_value_step(&parts[side], get_side_sign(point, side) * system->step[j], barrier);
        for (const SignedPart *part = parts; part < parts + point.side_count; part++) {
            max_length = part->value_step < 0 ? MIN(max_length, -part->value / part->value_step) : max_length;
            max_length = part->dual_step < 0 ? MIN(max_length, -part->dual / part->dual_step) : max_length;
        }
    }
    return max_length;
}

/* The indicator of Tapia: of a value and its dual, the one that shrinks faster tends to zero. */
static bool is_tending_to_zero(SignedPart part, double magnitude)
{
    return part.value_step / part.value < part.dual_step / part.dual ||
           part.value < NEGLIGIBLE_VALUE * magnitude;
}

static bool is_partition_stable(InteriorPoint point)
{
    for (size_t i = 0; i < point.part_count; i++) {
        SignedPart part = point.parts[i];
        double magnitude = point.system->magnitudes[i / point.side_count];
        bool is_stable = part.value < NEGLIGIBLE_VALUE * magnitude;
        if (!is_tending_to_zero(part, magnitude))
            is_stable = part.dual < NEGLIGIBLE_DUAL * part.value ||
                        (part.dual < SMALL_DUAL * part.value &&
                         part.value_step > -STABLE_CHANGE * part.value && part.dual_step < -part.dual / 2);
        bool has_both_signs = point.is_split && i % 2 == 1 && !is_tending_to_zero(part, magnitude) &&
                              !is_tending_to_zero(point.parts[i - 1], magnitude);
        if (!is_stable || has_both_signs)
            return false;
    }
    return true;
}

static void move_point(InteriorPoint point, double step_length)
{
    BandSystem *system = point.system;
    for (size_t j = 0; j < system->order.variable_count; j++)
        system->x[j] =
            j < system->term_count && point.is_split ? 0 : system->x[j] + step_length * system->step[j];
    for (size_t i = 0; i < point.part_count; i++) {
        SignedPart *part = &point.parts[i];
        part->value += step_length * part->value_step;
        part->dual += step_length * part->dual_step;
        if (point.is_split)
            system->x[i / 2] += get_side_sign(point, i % 2) * part->value;
    }
    update_band_residuals(system);
}

static double get_side_bound(InteriorPoint point, size_t j, size_t side)
{
    return (get_side_sign(point, side) > 0 ? point.system->lower_bounds : point.system->upper_bounds)[j];
}

/* Starts near zero, at a distance from the breakpoints that is like the unconstrained solution in `x`. */
static void init_point(InteriorPoint point)
{
    BandSystem *system = point.system;
    double initial_value = 1;
    for (size_t j = 0; j < system->term_count; j++)
        initial_value = fmin(fmax(initial_value, fabs(system->x[j])),
                             system->penalties[j] > 0 ? MAX_PENALIZED_INITIAL_VALUE : MAX_INITIAL_VALUE);
    memset(system->signs, 1, system->order.variable_count);
    memset(system->x, 0, system->order.variable_count * sizeof(double));
    memset(system->step, 0, system->order.variable_count * sizeof(double));
    for (size_t j = 0; j < system->term_count; j++) {
        double lower = system->lower_bounds[j], upper = system->upper_bounds[j];
        double margin = fmin(initial_value, upper / 2 - lower / 2);
        system->x[j] = fmin(fmax(0, lower + margin), upper - margin);
        for (size_t side = 0; side < point.side_count; side++) {
            double value = point.is_split ? margin : fabs(system->x[j] - get_side_bound(point, j, side));
            point.parts[j * point.side_count + side] = (SignedPart){
                .value = value, .dual = (initial_value + system->penalties[j]) * (margin / value)};
        }
    }
    move_point(point, 0);
}

/* Fixes the term if a part is tending to zero, where that is a breakpoint. */
static void round_term(InteriorPoint point, size_t j)
{
    BandSystem *system = point.system;
    double x = system->x[j] = clamp_to_bounds(system, j, system->x[j]);
    system->signs[j] = x < 0 ? -1 : 1;
    for (size_t side = 0; side < point.side_count; side++)
        if ((!point.is_split || side == (x < 0)) &&
            (system->lower_bounds[j] == system->upper_bounds[j] ||
             is_tending_to_zero(point.parts[j * point.side_count + side], system->magnitudes[j]))) {
            system->x[j] = point.is_split ? 0 : get_side_bound(point, j, side);
            system->signs[j] = 0;
        }
}

/* The same bounds are finite for every term. */
void run_interior_point(BandSystem *system)
{
    bool has_lower = isfinite(system->lower_bounds[0]), has_upper = isfinite(system->upper_bounds[0]);
    size_t side_count = has_lower == has_upper ? 2 : 1, part_count = side_count * system->term_count;
    InteriorPoint point = {.system = system,
                           .parts = NEW(SignedPart, part_count),
                           .side_count = side_count,
                           .part_count = part_count,
                           .is_split = !has_lower && !has_upper,
                           .first_sign = has_upper && !has_lower ? -1 : 1};
    init_point(point);
    double step_length = 0;
    for (int iteration = 0, short_step_count = 0; iteration < MAX_ITERATIONS; iteration++) {
        double gap = 0;
        for (size_t i = 0; i < part_count; i++)
            gap += point.parts[i].value * point.parts[i].dual;
        double centering = fmin(0.5, fmax(0.02, (1 - step_length) * (1 - step_length)));
        double max_length = compute_newton_step(point, centering * gap / (double)part_count);
        step_length = fmin(1, BOUNDARY_FRACTION * max_length);
        short_step_count =
            step_length < SHORT_STEP && gap < NOISE_GAP * (double)part_count ? short_step_count + 1 : 0;
        if (!(step_length > 0) || short_step_count == MAX_SHORT_STEPS || is_partition_stable(point))
            break;
        move_point(point, step_length);
    }
    for (size_t j = 0; j < system->term_count; j++)
        round_term(point, j);
    RELEASE(point.parts);
}
