/*
 * Proximal Newton steps for the log loss (Lee, Sun and Saunders, 2014). The active-set solver minimizes each
 * quadratic model with the penalties and bounds. A step that raises the objective is halved.
 */
#include "backend/bits.h"
#include "backend/device.h"
#include "common/size_limits.h"
#include "fit/solvers/active_set.h"
#include "fit/solvers/newton_state.h"
#include "fit/solvers/working_set.h"
#include "primitives/householder.h"
#include "runtime/memory.h"

static constexpr uint32_t MAX_ITERATIONS = 200;
static constexpr uint32_t MAX_SAMPLE_ITERATIONS = 10;
static constexpr uint32_t MAX_HALVING_COUNT = 50;

/* These bound relative changes in the margins, which are about those of the Hessian. */
static constexpr double SAFE_CHANGE = 1e-3; /* the objective decreases, perhaps by less than its rounding */
static constexpr double MAX_MARGIN_ERROR = 1e-7; /* a bound that fast convergence stays far below */
static constexpr double MAX_SAMPLE_MARGIN_ERROR = 1e-2;
static constexpr double MAX_FINAL_CHANGE = 1e-5;
static constexpr double NOISE_RATE = 0.5;     /* small steps that shrink more slowly are rounding error */
static constexpr double MAX_REUSE_RATE = 0.1; /* of a change to the previous one */

static constexpr double SMALL_OPTIMALITY = 1e-10;
static constexpr double MAX_OPTIMALITY = 1e-6; /* above it, rounding errors in the margins dominate */

/* On separable data the gradient vanishes, while each step still adds about 1 to some margins. */
static constexpr double MIN_SEPARABLE_GROWTH = 1.0 / MAX_ITERATIONS;
static constexpr double MAX_SEPARABLE_DECLINE = 1e-3; /* relative to the growth */
static constexpr double MIN_CLASS_RATIO = 1e-12;      /* replaces 0, for a finite intercept */

struct NewtonGroup {
    double objective;       /* at the accepted point */
    double previous_change; /* of the step before the latest; 0 if there is none */
    uint32_t halving_count;
    bool has_intercept_estimate;
    bool is_model_solved; /* by the latest step */
};

NewtonState create_newton_state(const FitOptions *options, uint32_t group_count, size_t variable_count,
                                const RowStatistics *statistics)
{
    size_t value_count = group_count * variable_count;
    NewtonState state = {.options = *options,
                         .group_count = group_count,
                         .variable_count = variable_count,
                         .points = NEW(double, value_count),
                         .is_active = NEW(uint8_t, group_count),
                         .sums = NEW(RowSums, group_count),
                         .model_indexes = NEW(uint32_t, group_count),
                         .diagnostics = NEW_ZEROED(FitDiagnostics, group_count),
                         .statistics = statistics,
                         .groups = NEW(NewtonGroup, group_count),
                         .accepted_points = NEW_ZEROED(double, value_count),
                         .column_norms = NEW(double, value_count)};
    state.options.max_iterations = UNLIMITED;
    return state;
}

void release_newton_state(NewtonState *state)
{
    RELEASE(state->is_active, state->sums, state->model_indexes, state->groups, state->accepted_points,
            state->column_norms);
}

static double *get_group_row(const NewtonState *state, double *rows, size_t group)
{
    return rows + group * state->variable_count;
}

void restart_newton_state(NewtonState *state, bool is_sample)
{
    state->is_sample = is_sample;
    state->active_count = state->group_count;
    for (size_t group = 0; group < state->group_count; group++) {
        bool is_warm = state->diagnostics[group].converged;
        if (!is_warm)
            memset(get_group_row(state, state->points, group), 0, state->variable_count * sizeof(double));
        state->is_active[group] = true;
        state->groups[group] = (NewtonGroup){.has_intercept_estimate = is_warm || !state->options.intercept};
        state->diagnostics[group] = (FitDiagnostics){};
    }
}

static double get_max_change(const RowSums *sums)
{
    return bits_to_double(MAX(sums->max_growth, sums->max_decline));
}

static double compute_penalty(const NewtonState *state, const double *point)
{
    double penalty = 0;
    for (size_t j = 1; j < state->variable_count; j++)
        penalty += state->options.l1 * fabs(point[j]) + state->options.l2 / 2 * point[j] * point[j];
    return penalty;
}

static void abandon_group(NewtonState *state, size_t group)
{
    memcpy(get_group_row(state, state->points, group), get_group_row(state, state->accepted_points, group),
           state->variable_count * sizeof(double));
    state->diagnostics[group].ill_conditioned = true;
    state->is_active[group] = false;
}

static void halve_step(NewtonState *state, size_t group)
{
    double *point = get_group_row(state, state->points, group);
    const double *accepted_point = get_group_row(state, state->accepted_points, group);
    for (size_t j = 0; j < state->variable_count; j++)
        point[j] = point[j] / 2 + accepted_point[j] / 2;
    if (++state->groups[group].halving_count == MAX_HALVING_COUNT)
        abandon_group(state, group);
}

/* Returns whether the group needs a model at its point. */
static bool review_step(NewtonState *state, size_t group)
{
    NewtonGroup *status = &state->groups[group];
    FitDiagnostics *diagnostics = &state->diagnostics[group];
    const RowSums *sums = &state->sums[group];
    double *point = get_group_row(state, state->points, group),
           total_weight = get_total_weight(&state->sums[group]);
    bool has_one_class = sums->class_weights[0] == 0 || sums->class_weights[1] == 0;
    if (!(total_weight > 0 && isfinite(total_weight))) {
        diagnostics->residual_norm = total_weight; /* an infinite one is reported as an overflow */
        state->is_active[group] = false;
        return false;
    }
    if (!status->has_intercept_estimate) {
        point[0] = has_one_class
                       ? copysign(log(MIN_CLASS_RATIO), sums->class_weights[1] - sums->class_weights[0])
                       : log(sums->class_weights[1]) - log(sums->class_weights[0]);
        status->has_intercept_estimate = true;
        return false;
    }
    double loss = sums->loss / total_weight, objective = loss + compute_penalty(state, point);
    if (diagnostics->iteration_count > 0 && !(objective <= status->objective) &&
        !(isfinite(objective) && get_max_change(sums) <= SAFE_CHANGE)) {
        halve_step(state, group);
        return false;
    }
    status->objective = objective;
    diagnostics->residual_norm = loss;
    memcpy(get_group_row(state, state->accepted_points, group), point,
           state->variable_count * sizeof(double));
    diagnostics->is_separable = has_one_class && state->options.intercept;
    state->is_active[group] = !diagnostics->is_separable;
    return state->is_active[group];
}

static void count_active_groups(NewtonState *state)
{
    state->active_count = 0;
    for (size_t group = 0; group < state->group_count; group++)
        state->active_count += state->is_active[group];
}

uint32_t review_steps(NewtonState *state)
{
    uint32_t model_count = 0;
    for (size_t group = 0; group < state->group_count; group++)
        state->model_indexes[group] =
            state->is_active[group] && review_step(state, group) ? model_count++ : NO_NODE;
    count_active_groups(state);
    return model_count;
}

bool can_reuse_hessian(const NewtonState *state)
{
    return state->diagnostics->iteration_count > 0 && state->groups->halving_count == 0 &&
           get_max_change(state->sums) <= MAX_REUSE_RATE * state->groups->previous_change;
}

typedef struct Model {
    double *rows;
    size_t row_count, width;
} Model;

static Model get_model(const NewtonState *state, Groups models, size_t group)
{
    const uint64_t *start = &models.starts[state->model_indexes[group]];
    return (Model){models.rows + start[0] * models.width, start[1] - start[0], models.width};
}

/* Columns are scaled by their norms in the first model, since separation lets later ones vanish. */
static double compute_optimality(NewtonState *state, size_t group, Model model)
{
    const FitOptions *options = &state->options;
    const double *point = get_group_row(state, state->points, group);
    double *norms = get_group_row(state, state->column_norms, group), optimality = 0;
    double root_weight = sqrt(get_total_weight(&state->sums[group]));
    for (size_t j = !options->intercept; j < state->variable_count; j++) {
        size_t first_row = options->intercept && j > 0, end_row = MIN(j + 1, model.row_count);
        double l1 = j > 0 ? options->l1 : 0, l2 = j > 0 ? options->l2 : 0, gradient = l2 * point[j];
        if (state->diagnostics[group].iteration_count == 0)
            norms[j] = hypot(compute_strided_norm(model.rows + first_row * model.width + j,
                                                  end_row - first_row, model.width) /
                                 root_weight,
                             sqrt(l2));
        for (const double *row = model.rows + first_row * model.width;
             row < model.rows + end_row * model.width; row += model.width)
            gradient -= row[j] / root_weight * (row[model.width - 1] / root_weight);
        double violation = point[j] != 0                ? fabs(gradient + copysign(l1, point[j]))
                           : options->positive && j > 0 ? -gradient - l1
                                                        : fabs(gradient) - l1;
        optimality = norms[j] > 0 ? fmax(optimality, violation / norms[j]) : optimality;
    }
    return optimality;
}

static bool is_separable(const NewtonState *state, size_t group)
{
    const RowSums *sums = &state->sums[group];
    double growth = bits_to_double(sums->max_growth);
    bool is_diverging = state->groups[group].halving_count == 0 && growth >= MIN_SEPARABLE_GROWTH &&
                        bits_to_double(sums->max_decline) <= MAX_SEPARABLE_DECLINE * growth;
    return state->options.l1 == 0 && state->options.l2 == 0 &&
           (is_diverging || bits_to_double(sums->max_error) < 0.5);
}

/* While steps shrink at a constant rate or faster, the error is about the next one. */
static bool is_stationary(const NewtonState *state, size_t group)
{
    const NewtonGroup *status = &state->groups[group];
    double change = get_max_change(&state->sums[group]);
    double rate = status->previous_change > change ? change / status->previous_change : 1;
    if (status->halving_count > 0)
        return false;
    if (state->is_sample)
        return change * rate <= MAX_SAMPLE_MARGIN_ERROR;
    return change <= MAX_FINAL_CHANGE && change * rate <= MAX_MARGIN_ERROR &&
           (state->diagnostics[group].optimality <= SMALL_OPTIMALITY || rate >= NOISE_RATE);
}

static bool is_finished(NewtonState *state, size_t group)
{
    FitDiagnostics *diagnostics = &state->diagnostics[group];
    if (diagnostics->iteration_count == 0)
        return false;
    diagnostics->is_separable = diagnostics->optimality <= SMALL_OPTIMALITY && is_separable(state, group);
    if (diagnostics->is_separable)
        return true;
    if (!is_stationary(state, group) &&
        diagnostics->iteration_count < (state->is_sample ? MAX_SAMPLE_ITERATIONS : MAX_ITERATIONS))
        return false;
    diagnostics->converged = is_stationary(state, group) && state->groups[group].is_model_solved &&
                             (state->is_sample || diagnostics->optimality <= MAX_OPTIMALITY);
    diagnostics->ill_conditioned = !diagnostics->converged;
    return true;
}

/* The active-set solver divides by the model's total weight, and this factor replaces that by the fit's. */
static double get_model_scale(const NewtonState *state, size_t group, Model model)
{
    return fabs(model.rows[0]) / sqrt(get_total_weight(&state->sums[group]));
}

/* Converts the model of the step to one of the next point, whose intercept is multiplied by the scale. */
DEVICE_INLINE void prepare_model(size_t group, NewtonState *state, Groups models)
{
    if (state->model_indexes[group] == NO_NODE)
        return;
    Model model = get_model(state, models, group);
    state->diagnostics[group].optimality = compute_optimality(state, group, model);
    state->is_active[group] = !is_finished(state, group);
    const double *point = get_group_row(state, state->points, group);
    double scale = state->is_active[group] ? get_model_scale(state, group, model) : 0;
    for (size_t i = 0; i < model.row_count; i++) {
        double *row = model.rows + i * model.width;
        for (size_t j = i; j < state->variable_count; j++)
            row[model.width - 1] += row[j] * point[j];
        for (size_t j = MAX(i, 1); j < model.width; j++)
            row[j] *= scale;
    }
    models.statistics[state->model_indexes[group]] = state->statistics[group];
}

DEVICE_INLINE void move_to_solution(size_t group, NewtonState *state, Groups models, Fits solutions)
{
    uint32_t index = state->model_indexes[group];
    if (index == NO_NODE || !state->is_active[group])
        return;
    double *point = get_group_row(state, state->points, group), magnitude = 0;
    memcpy(point, get_group_row(state, solutions.coefficients, index),
           state->variable_count * sizeof(double));
    point[0] /= get_model_scale(state, group, get_model(state, models, group));
    FitDiagnostics *diagnostics = &state->diagnostics[group];
    NewtonGroup *status = &state->groups[group];
    bool has_full_step = diagnostics->iteration_count > 0 && status->halving_count == 0;
    status->previous_change = has_full_step ? get_max_change(&state->sums[group]) : 0;
    diagnostics->iteration_count++;
    diagnostics->aliased_count = solutions.diagnostics[index].aliased_count;
    diagnostics->first_aliased_term = solutions.diagnostics[index].first_aliased_term;
    status->is_model_solved = solutions.diagnostics[index].converged;
    status->halving_count = 0;
    for (size_t j = 0; j < state->variable_count; j++)
        magnitude += fabs(point[j]);
    if (!isfinite(magnitude))
        abandon_group(state, group);
}

void take_newton_steps(NewtonState *state, Groups models)
{
    models.origins = nullptr;
    models.statistics = NEW(RowStatistics, models.group_count);
    LAUNCH_HEAVY(prepare_model, state->group_count, state, models);
    count_active_groups(state);
    if (state->active_count > 0) {
        FitProblem problem = create_fit_problem(models, nullptr, state->options);
        uint64_t iteration_count = 0;
        Fits solutions =
            state->has_wide_models ? solve_wide_fits(problem, &iteration_count) : solve_active_set(problem);
        LAUNCH(move_to_solution, state->group_count, state, models, solutions);
        RELEASE(solutions.coefficients, solutions.diagnostics);
        count_active_groups(state);
    }
    RELEASE(models.starts, models.rows, models.statistics);
}
