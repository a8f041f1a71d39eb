/*
 * Non-negative least squares of many targets on one basis. Most targets are solved from the basis's Gram
 * matrix. One that cannot be verified that way becomes a group of an ordinary dense fit.
 */
#include "backend/device.h"
#include "common/error_code.h"
#include "common/result_format.h"
#include "common/schema.h"
#include "common/size_limits.h"
#include "dataset/job.h"
#include "dataset/operations.h"
#include "fit/dense.h"
#include "fit/fit_state.h"
#include "fit/fits.h"
#include "fit/group_factors.h"
#include "fit/observations.h"
#include "fit/result_columns.h"
#include "fit/solvers/active_set.h"
#include "fit/solvers/shared_basis.h"
#include "fit/solvers/working_set.h"
#include "runtime/error.h"
#include "runtime/memory.h"
#include "runtime/tuning.h"

#include <stdio.h>

/* One thread solves each target, so a larger basis is faster on the CPU. */
static constexpr uint32_t MAX_GPU_VECTOR_COUNT = 256;

static constexpr size_t BATCH_BYTES =
    BACKEND_MEMORY_SPACE == MEMORY_GPU ? (size_t)512 << 20 : (size_t)16 << 20;

typedef struct TargetBatch {
    const double *vectors, *targets;
    size_t vector_count, length;
    const uint32_t *rows; /* of the table of targets */
} TargetBatch;

static void require_distinct_ids(const Job *job, const char *input, TableRole role, KeySpaceId space)
{
    size_t row_count = get_table(job, role)->row_count;
    if (row_count != get_id_count(job, space))
        raise_error(ERROR_INVALID_INPUT, "%s repeats an id: its row count is %zu, and its count of ids is %u",
                    input, row_count, get_id_count(job, space));
}

static void check_inputs(const Job *job)
{
    const Table *basis = get_table(job, TABLE_MATRIX), *targets = get_table(job, TABLE_RESPONSES);
    if (basis->row_count == 0)
        raise_error(ERROR_INVALID_INPUT, "basis has no rows");
    if (basis->row_count > MAX_TALL_TERMS)
        raise_error(ERROR_LIMIT_EXCEEDED, "basis has %zu rows, but the maximum is %d", basis->row_count,
                    MAX_TALL_TERMS);
    if (targets->row_count > 0 && targets->width != basis->width)
        raise_error(ERROR_INTERNAL, "the engine received targets of length %u, expected %u", targets->width,
                    basis->width);
    require_distinct_ids(job, "basis", TABLE_MATRIX, SPACE_COLUMNS);
    require_distinct_ids(job, "targets", TABLE_RESPONSES, SPACE_ROWS);
    if (basis->row_count > MAX_GPU_VECTOR_COUNT) {
        char reason[96];
        (void)snprintf(reason, sizeof reason, "CPU fallback: basis has %zu rows, above the GPU limit of %u",
                       basis->row_count, MAX_GPU_VECTOR_COUNT);
        request_cpu_fallback(reason);
    }
}

DEVICE_INLINE void copy_in_id_order(size_t i, const double *values, const uint32_t *ids, size_t length,
                                    double *vectors)
{
    vectors[ids[i / length] * length + i % length] = values[i];
}

DEVICE_INLINE bool accept_unconverged_row(size_t row, uint32_t *output, const uint8_t *converged)
{
    *output = (uint32_t)row;
    return !converged[row];
}

DEVICE_INLINE void write_observation(size_t i, TargetBatch batch, double *observations, uint32_t *group_ids)
{
    size_t group = i / batch.length, element = i % batch.length;
    double *observation = observations + i * (batch.vector_count + 2);
    observation[0] = 1;
    for (size_t j = 0; j < batch.vector_count; j++)
        observation[1 + j] = batch.vectors[j * batch.length + element];
    observation[1 + batch.vector_count] = batch.targets[batch.rows[group] * batch.length + element];
    group_ids[i] = (uint32_t)group;
}

/* Returns 1 if a value overflowed. */
DEVICE_INLINE uint64_t store_group_fit(size_t group, TargetBatch batch, Fits fits, TargetFits target_fits)
{
    size_t row = batch.rows[group];
    bool is_finite = isfinite(fits.diagnostics[group].residual_norm);
    for (size_t j = 0; j < batch.vector_count; j++) {
        double coefficient = fits.coefficients[group * (batch.vector_count + 1) + 1 + j];
        target_fits.coefficients[row * batch.vector_count + j] = coefficient;
        is_finite = is_finite && isfinite(coefficient);
    }
    target_fits.residual_norms[row] = fits.diagnostics[group].residual_norm;
    target_fits.converged[row] = fits.diagnostics[group].converged;
    return !is_finite;
}

DEVICE_INLINE uint64_t has_finding(size_t group, const FitDiagnostics *diagnostics, FindingKind kind)
{
    return kind == FINDING_NOT_CONVERGED ? !diagnostics[group].converged
           : kind == FINDING_ILL_CONDITIONED
               ? diagnostics[group].ill_conditioned
               : diagnostics[group].converged && diagnostics[group].aliased_count > 0;
}

static void solve_as_groups(Job *job, TargetBatch batch, uint32_t target_count, TargetFits target_fits)
{
    Table observations =
        create_grouped_observations(target_count * batch.length, (uint32_t)batch.vector_count + 2);
    LAUNCH(write_observation, observations.row_count, batch, observations.values, observations.keys[0].ids);
    Groups r_factors = factor_groups(&observations, target_count, false);
    FitProblem problem = create_fit_problem(r_factors, nullptr, *get_fit_options(job));
    uint64_t iteration_count = 0;
    Fits fits = BACKEND_MEMORY_SPACE == MEMORY_HOST && should_solve_as_wide(r_factors, &problem.options)
                    ? solve_wide_fits(problem, &iteration_count)
                    : solve_active_set(problem);
    uint64_t overflow_count = REDUCE_SUM(store_group_fit, target_count, batch, fits, target_fits);
    if (overflow_count > 0)
        raise_overflow_error("a coefficient or residual_norm");
    const FindingKind kinds[] = {FINDING_NOT_CONVERGED, FINDING_ILL_CONDITIONED, FINDING_ALIASED_TERM};
    for (size_t i = 0; i < sizeof kinds / sizeof kinds[0]; i++)
        job->result.findings[kinds[i]].count +=
            REDUCE_SUM(has_finding, target_count, fits.diagnostics, kinds[i]);
    RELEASE(observations.values, observations.keys[0].ids, r_factors.starts, r_factors.rows,
            r_factors.origins, r_factors.statistics, fits.coefficients, fits.diagnostics);
}

static void solve_targets(Job *job, TargetFits fits)
{
    const Table *basis = get_table(job, TABLE_MATRIX), *targets = get_table(job, TABLE_RESPONSES);
    size_t vector_count = basis->row_count, length = basis->width;
    double *vectors = NEW(double, (vector_count * length));
    LAUNCH(copy_in_id_order, vector_count * length, basis->values, get_key_ids(basis, ROLE_COLUMN_ID), length,
           vectors);
    solve_with_gram_matrix(vectors, (uint32_t)vector_count, targets, get_fit_options(job), fits);

    uint32_t *rows = NEW(uint32_t, targets->row_count);
    size_t remaining_count = FILTER(accept_unconverged_row, targets->row_count, rows, fits.converged);
    size_t batch_size = MAX(select_threshold(BATCH_BYTES / sizeof(double) / (length * (vector_count + 2)), 0),
                            (size_t)cpu_thread_count);
    for (size_t first = 0; first < remaining_count; first += batch_size) {
        *job->iteration_count = first;
        TargetBatch batch = {vectors, targets->values, vector_count, length, rows + first};
        solve_as_groups(job, batch, (uint32_t)MIN(batch_size, remaining_count - first), fits);
    }
    *job->iteration_count = remaining_count;
    RELEASE(vectors, rows);
}

static void run_many_targets(Job *job)
{
    check_inputs(job);
    begin_computing(job);
    const Table *targets = get_table(job, TABLE_RESPONSES);
    size_t row_count = targets->row_count, vector_count = get_id_count(job, SPACE_COLUMNS);
    TargetFits fits = {NEW(double, (row_count * vector_count)), NEW(double, row_count),
                       NEW(uint8_t, row_count)};
    if (row_count > 0)
        solve_targets(job, fits);
    job->result.row_count = row_count;
    add_result_column(&job->result, ENCODING_UINT32,
                      NEW_COPY(uint32_t, get_key_ids(targets, ROLE_ROW_ID), row_count));
    add_result_array_column(&job->result, ENCODING_FLOAT64, fits.coefficients, vector_count);
    add_result_column(&job->result, ENCODING_FLOAT64, fits.residual_norms);
    add_result_column(&job->result, ENCODING_BOOL, fits.converged);
}

DEFINE_KERNEL(nnls_multi, run_many_targets, nullptr);
