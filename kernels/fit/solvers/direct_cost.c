/* Cost models of the dense, band and Newton solvers. They read only the structure of the matrix. */
#include "fit/solvers/direct_cost.h"

#include "backend/device.h"
#include "fit/fit_state.h"
#include "fit/solvers/band.h"
#include "runtime/memory.h"

static constexpr double MAX_DENSE_COLUMN_COUNT = 4000;
static constexpr double MAX_NEWTON_VALUES = 1 << 25; /* which it stores, zeros included */
static constexpr double NEWTON_STEP_COUNT = 8;
static constexpr double MAX_BAND_COST = 1e9;

double estimate_dense_flops(Csr matrix)
{
    double column_count = matrix.column_count;
    return column_count > MAX_DENSE_COLUMN_COUNT
               ? HUGE_VAL
               : (2.0 * matrix.row_count + 4 * column_count) * column_count * column_count;
}

double estimate_newton_flops(Csr matrix)
{
    return (double)matrix.row_count * (matrix.column_count + 2) > MAX_NEWTON_VALUES
               ? HUGE_VAL
               : NEWTON_STEP_COUNT * estimate_dense_flops(matrix);
}

double get_problem_size(Csr matrix)
{
    return (double)matrix.entry_count + matrix.column_count + 1;
}

static void *download_block(const void *block, size_t count, size_t element_size)
{
    void *copy = allocate_block(MEMORY_HOST, count, element_size);
    download_memory(copy, block, count * element_size);
    return copy;
}

/* The matrix's structure in host memory, without its values. */
static Csr download_structure(Csr matrix)
{
    matrix.offsets =
        (uint64_t *)download_block(matrix.offsets, (size_t)matrix.row_count + 1, sizeof(uint64_t));
    matrix.targets = (uint32_t *)download_block(matrix.targets, matrix.entry_count, sizeof(uint32_t));
    return matrix;
}

double estimate_band_cost(Job *job)
{
    if (get_fit_state(job)->sparse.band_cost > 0)
        return get_fit_state(job)->sparse.band_cost;
    if ((double)get_fit_state(job)->forward.entry_count > MAX_BAND_ENTRIES)
        return HUGE_VAL;
    Csr forward = BACKEND_MEMORY_SPACE == MEMORY_GPU ? download_structure(get_fit_state(job)->forward)
                                                     : get_fit_state(job)->forward;
    Csr backward = BACKEND_MEMORY_SPACE == MEMORY_GPU ? download_structure(get_fit_state(job)->backward)
                                                      : get_fit_state(job)->backward;
    BandOrder order = find_band_order(forward, backward, get_fit_options(job)->intercept);
    release_band_order(order);
    if (BACKEND_MEMORY_SPACE == MEMORY_GPU)
        RELEASE(forward.offsets, forward.targets, backward.offsets, backward.targets);
    bool is_within_limit = order.cost <= MAX(MAX_BAND_COST, NARROW_BAND_COST * get_problem_size(forward));
    return get_fit_state(job)->sparse.band_cost = is_within_limit ? order.cost : HUGE_VAL;
}

uint64_t estimate_direct_iterations(Job *job)
{
    Csr matrix = get_fit_state(job)->forward;
    double flops = get_fit_options(job)->is_logistic
                       ? estimate_newton_flops(matrix)
                       : fmin(estimate_dense_flops(matrix), BAND_FLOPS * estimate_band_cost(job));
    return isinf(flops) ? UINT64_MAX : (uint64_t)(flops / (ITERATION_FLOPS * get_problem_size(matrix)));
}
