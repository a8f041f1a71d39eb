/* Evaluates the log loss of dense rows, and factors its quadratic model. Groups may be in any order. */
#include "fit/solvers/logistic_rows.h"

#include "backend/algebra.h"
#include "backend/bits.h"
#include "backend/device.h"
#include "common/size_limits.h"
#include "dataset/dataset.h"
#include "fit/dense.h"
#include "fit/group_factors.h"
#include "fit/observations.h"
#include "fit/solvers/log_loss.h"
#include "runtime/memory.h"
#include "runtime/tuning.h"

/* The rows that share one partial gradient, and those that one thread of the GPU evaluates. */
static constexpr size_t GRADIENT_RUN_ROWS = 512;
static constexpr size_t GPU_RUN_ROWS = 8;

/* Bounds a row's residual divided by its curvature, which is the y of the model. */
static constexpr double MIN_RELATIVE_CURVATURE = 1e-8;

/* Also compiled for AVX2, which is chosen at run time. Without fused operations, the results are equal. */
#if defined(__x86_64__) && !defined(__CUDACC__)
#define WIDE_VECTOR_FUNCTION __attribute__((target_clones("avx2", "default"))) static
#else
#define WIDE_VECTOR_FUNCTION DEVICE_FUNCTION
#endif

typedef struct Evaluation {
    const double *points;
    const uint8_t *is_active;
    RowSums *sums;
    double *partial_gradients;
} Evaluation;

static void *upload_block(const void *host_block, size_t count, size_t item_size)
{
    return copy_memory(allocate_block(BACKEND_MEMORY_SPACE, count, item_size), host_block, count * item_size);
}

DEVICE_INLINE uint32_t get_group(LogisticTable table, size_t row)
{
    return table.group_ids ? table.group_ids[row] : 0;
}

/* Four sums hide the latency of the additions. */
DEVICE_INLINE double compute_predictor(const double *row, const double *origin, const double *point,
                                       size_t count)
{
    double sums[4] = {};
    size_t j = 1;
    for (; j + 4 <= count; j += 4)
        for (size_t k = 0; k < 4; k++)
            sums[k] += (row[j + k] - origin[j + k]) * point[j + k];
    for (; j < count; j++)
        sums[0] += (row[j] - origin[j]) * point[j];
    return point[0] + ((sums[0] + sums[2]) + (sums[1] + sums[3]));
}

/* Rows of weight 1 share one logarithm, of `likelihood`, which a run is too short to underflow. */
DEVICE_INLINE void evaluate_row(LogisticTable table, size_t i, double predictor, RowSums *sums,
                                double *likelihood)
{
    const double *row = table.values + i * table.stride;
    double weight = row[0], y = row[table.width - 1], sign = 2 * y - 1, margin = sign * predictor;
    if (weight == 0) {
        table.curvatures[i] = table.residuals[i] = 0;
        return;
    }
    double odds = exp(-fabs(margin)), larger = 1 / (1 + odds), smaller = odds * larger;
    double error = margin > 0 ? smaller : larger, change = compute_relative_change(margin, table.margins[i]);
    table.margins[i] = margin;
    table.residuals[i] = sign * weight * error;
    table.curvatures[i] = weight * MAX(smaller * larger, MIN_RELATIVE_CURVATURE * error);
    sums->loss += weight * (MAX(-margin, 0) + (weight == 1 ? 0 : log1p(odds)));
    *likelihood *= weight == 1 ? larger : 1;
    sums->class_weights[0] += weight * (1 - y);
    sums->class_weights[1] += weight * y;
    sums->max_growth = MAX(sums->max_growth, double_to_bits(MAX(change, 0)));
    sums->max_decline = MAX(sums->max_decline, double_to_bits(MAX(-change, 0)));
    sums->max_error = MAX(sums->max_error, double_to_bits(error));
}

DEVICE_INLINE void raise_maximum(uint64_t *maximum, uint64_t value)
{
    if (value > load_coherent(maximum))
        atomic_max(maximum, value);
}

DEVICE_INLINE void add_sums(RowSums *total, const RowSums *sums)
{
    atomic_add_double(&total->loss, sums->loss);
    for (size_t y = 0; y < 2; y++)
        if (sums->class_weights[y] > 0)
            atomic_add_double(&total->class_weights[y], sums->class_weights[y]);
    raise_maximum(&total->max_growth, sums->max_growth);
    raise_maximum(&total->max_decline, sums->max_decline);
    raise_maximum(&total->max_error, sums->max_error);
}

/* Consecutive rows of one group share one update of its sums. */
DEVICE_INLINE void evaluate_run(size_t run, LogisticTable table, Evaluation evaluation, size_t run_rows)
{
    size_t count = table.width - 1;
    for (size_t i = run * run_rows, end = MIN(i + run_rows, table.row_count); i < end;) {
        size_t group = get_group(table, i);
        RowSums sums = {};
        double likelihood = 1;
        for (; i < end && get_group(table, i) == group; i++) {
            const double *row = table.values + i * table.stride;
            for (size_t j = 0; j < table.width; j += 8)
                prefetch(row + 8 * table.stride + j);
            if (evaluation.is_active[group])
                evaluate_row(table, i,
                             compute_predictor(row, table.origins + group * table.width,
                                               evaluation.points + group * count, count),
                             &sums, &likelihood);
        }
        if (!evaluation.is_active[group])
            continue;
        sums.loss -= log(likelihood);
        add_sums(&evaluation.sums[group], &sums);
    }
}

/* Adds four rows at a time, to save loads and stores of the sums. */
DEVICE_INLINE void sum_run_gradient(size_t run, uint32_t lane, LogisticTable table, double *partial_gradients)
{
    size_t count = table.width - 1, end = MIN((run + 1) * GRADIENT_RUN_ROWS, table.row_count);
    double *__restrict__ gradient = partial_gradients + run * count, residual_sum = 0;
    for (size_t i = run * GRADIENT_RUN_ROWS; i < end; i += 4) {
        const double *rows[4];
        double residuals[4];
        for (size_t k = 0; k < 4; k++) {
            rows[k] = table.values + MIN(i + k, end - 1) * table.stride;
            residual_sum += residuals[k] = i + k < end ? table.residuals[i + k] : 0;
        }
        for (size_t j = 1 + lane; j < count; j += LANE_COUNT) {
            double origin = table.origins[j];
            gradient[j] += (residuals[0] * (rows[0][j] - origin) + residuals[1] * (rows[1][j] - origin)) +
                           (residuals[2] * (rows[2][j] - origin) + residuals[3] * (rows[3][j] - origin));
        }
    }
    if (lane == 0)
        gradient[0] = residual_sum;
}

/* On the CPU, the gradient is summed while the run is still in the cache. */
WIDE_VECTOR_FUNCTION void evaluate_run_with_gradient(size_t run, LogisticTable table, Evaluation evaluation)
{
    evaluate_run(run, table, evaluation, GRADIENT_RUN_ROWS);
    if (evaluation.partial_gradients)
        sum_run_gradient(run, 0, table, evaluation.partial_gradients);
}

double *evaluate_rows(LogisticTable table, NewtonState *state)
{
    size_t count = state->variable_count,
           run_count = (table.row_count + GRADIENT_RUN_ROWS - 1) / GRADIENT_RUN_ROWS;
    Evaluation evaluation = {
        (double *)upload_block(state->points, state->group_count * count, sizeof(double)),
        (uint8_t *)upload_block(state->is_active, state->group_count, 1),
        NEW_ZEROED(RowSums, state->group_count),
        table.group_ids ? nullptr : NEW_ZEROED(double, (run_count * count))};
    if (BACKEND_MEMORY_SPACE == MEMORY_HOST && !debug_kernels) {
        LAUNCH_HEAVY(evaluate_run_with_gradient, run_count, table, evaluation);
    } else {
        LAUNCH(evaluate_run, (table.row_count + GPU_RUN_ROWS - 1) / GPU_RUN_ROWS, table, evaluation,
               GPU_RUN_ROWS);
        if (!table.group_ids)
            LAUNCH_WARPS(sum_run_gradient, run_count, table, evaluation.partial_gradients);
    }
    download_memory(state->sums, evaluation.sums, state->group_count * sizeof(RowSums));
    RELEASE(evaluation.points, evaluation.is_active, evaluation.sums);
    if (table.group_ids)
        return nullptr;
    double *gradient = (double *)move_block(MEMORY_HOST, evaluation.partial_gradients);
    for (size_t run = 1; run < run_count; run++)
        for (size_t j = 0; j < count; j++)
            gradient[j] += gradient[run * count + j];
    return gradient;
}

/* The rows from `first_row` on, or those that `rows` lists. */
typedef struct ModelRows {
    const uint32_t *rows;
    size_t first_row;
    const uint32_t *model_indexes;
} ModelRows;

/* Writes the observation (curvature, x - origin, residual / curvature). */
DEVICE_INLINE void write_model_row(size_t i, uint32_t lane, LogisticTable table, ModelRows source,
                                   double *values, uint32_t *model_ids)
{
    size_t row = source.rows ? source.rows[i] : source.first_row + i, group = get_group(table, row);
    double *observation = values + i * table.width;
    for (size_t j = 1 + lane; j + 1 < table.width; j += LANE_COUNT)
        observation[j] = table.values[row * table.stride + j] - table.origins[group * table.width + j];
    if (lane != 0)
        return;
    observation[0] = table.curvatures[row];
    observation[table.width - 1] = observation[0] > 0 ? table.residuals[row] / observation[0] : 0;
    if (model_ids)
        model_ids[i] = source.model_indexes[group];
}

static Groups factor_ungrouped_rows(LogisticTable table)
{
    size_t batch_rows = MIN(MAX(get_qr_batch_rows((uint32_t)table.width), 256), table.row_count);
    QrFactor factor = {(uint32_t)table.width, 0, nullptr, NEW_ZEROED(double, table.width)};
    double *values = NEW(double, (batch_rows * table.width));
    for (ModelRows source = {}; source.first_row < table.row_count; source.first_row += batch_rows) {
        size_t row_count = MIN(batch_rows, table.row_count - source.first_row);
        LAUNCH_WARPS(write_model_row, row_count, table, source, values, (uint32_t *)nullptr);
        update_qr(&factor, values, row_count);
    }
    merge_qr(&factor);
    RELEASE(values, factor.origin);
    Groups model = {
        1,       factor.width, (uint64_t *)allocate_block(MEMORY_HOST, 2, sizeof(uint64_t)), factor.r_factors,
        nullptr, nullptr};
    model.starts[0] = 0;
    model.starts[1] = factor.width;
    return model;
}

DEVICE_INLINE bool accept_model_row(size_t row, uint32_t *output, const uint32_t *group_ids,
                                    const uint32_t *model_indexes)
{
    *output = (uint32_t)row;
    return model_indexes[group_ids[row]] != NO_NODE;
}

static Groups factor_grouped_rows(LogisticTable table, const NewtonState *state, uint32_t model_count)
{
    uint32_t *rows = NEW(uint32_t, table.row_count);
    ModelRows source = {rows, 0,
                        (uint32_t *)upload_block(state->model_indexes, state->group_count, sizeof(uint32_t))};
    Table observations = create_grouped_observations(
        FILTER(accept_model_row, table.row_count, rows, table.group_ids, source.model_indexes),
        (uint32_t)table.width);
    LAUNCH_WARPS(write_model_row, observations.row_count, table, source, observations.values,
                 observations.keys[0].ids);
    Groups models = factor_groups(&observations, model_count, false);
    RELEASE(rows, source.model_indexes, observations.values, observations.keys[0].ids, models.origins,
            models.statistics);
    return models;
}

Groups factor_rows(LogisticTable table, NewtonState *state, uint32_t model_count)
{
    Groups models =
        table.group_ids ? factor_grouped_rows(table, state, model_count) : factor_ungrouped_rows(table);
    state->has_wide_models = table.group_ids && should_solve_as_wide(models, &state->options);
    models.starts = (uint64_t *)move_block(MEMORY_HOST, models.starts);
    models.rows = (double *)move_block(MEMORY_HOST, models.rows);
    return models;
}
