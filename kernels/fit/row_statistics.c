/* Reduces dense rows to the RowStatistics of their groups. Rows of weight 0 are ignored. */
#include "fit/row_statistics.h"

#include "backend/algebra.h"
#include "backend/bits.h"
#include "runtime/memory.h"

static constexpr size_t ROWS_PER_RUN = (BACKEND_MEMORY_SPACE == MEMORY_GPU ? 1 : 256);
static constexpr int EXPONENT_SHIFT = 52;
static constexpr uint64_t MAX_EXPONENT = 2047;

DEVICE_INLINE void update_maximum(uint64_t *maximum, uint64_t value)
{
    if (value > load_coherent(maximum))
        atomic_max(maximum, value);
}

/* The 1-norm of x and y. Four sums hide the latency of the additions. */
DEVICE_INLINE double compute_row_norm(const double *row, size_t width)
{
    double sums[4] = {};
    size_t j = 1;
    for (; j + 4 <= width; j += 4) {
        prefetch(row + j + 256);
        for (size_t lane = 0; lane < 4; lane++)
            sums[lane] += fabs(row[j + lane]);
    }
    for (; j < width; j++)
        sums[0] += fabs(row[j]);
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

/* The origin is the smallest row of the largest weight, since an outlier would absorb the others' digits. */
DEVICE_INLINE void add_row(RowStatistics *statistics, size_t i, const double *row, size_t width,
                           double constant_term)
{
    if (row[0] == 0)
        return;
    double norm = compute_row_norm(row, width), root_weight = get_row_root_weight(row);
    uint64_t norm_bits = double_to_bits(root_weight * (norm + constant_term));
    uint64_t key = (double_to_bits(root_weight) >> EXPONENT_SHIFT) << 43 |
                   (MAX_EXPONENT - (double_to_bits(norm) >> EXPONENT_SHIFT)) << 32 | (uint32_t)~i;
    statistics->origin_key = MAX(statistics->origin_key, key);
    statistics->max_norm_bits = MAX(statistics->max_norm_bits, norm_bits);
    statistics->inverted_min_norm_bits = MAX(statistics->inverted_min_norm_bits, norm_bits ? ~norm_bits : 0);
}

/* Consecutive rows of one group share one update of its statistics. */
DEVICE_INLINE void measure_rows(size_t run, const double *rows, size_t row_count, uint32_t width,
                                const uint32_t *group_ids, double constant_term, RowStatistics *statistics)
{
    for (size_t i = run * ROWS_PER_RUN, end = MIN(i + ROWS_PER_RUN, row_count); i < end;) {
        uint32_t group = group_ids ? group_ids[i] : 0;
        RowStatistics run_statistics = {};
        for (; i < end && (!group_ids || group_ids[i] == group); i++)
            add_row(&run_statistics, i, rows + i * width, width, constant_term);
        update_maximum(&statistics[group].origin_key, run_statistics.origin_key);
        update_maximum(&statistics[group].max_norm_bits, run_statistics.max_norm_bits);
        update_maximum(&statistics[group].inverted_min_norm_bits, run_statistics.inverted_min_norm_bits);
    }
}

void update_row_statistics(const double *rows, size_t row_count, uint32_t width, const uint32_t *group_ids,
                           bool intercept, RowStatistics *statistics)
{
    size_t run_count = (row_count + ROWS_PER_RUN - 1) / ROWS_PER_RUN;
    double constant_term = intercept;
    if (BACKEND_MEMORY_SPACE == MEMORY_GPU)
        LAUNCH(measure_rows, run_count, rows, row_count, width, group_ids, constant_term, statistics);
    else
        LAUNCH_HEAVY(measure_rows, run_count, rows, row_count, width, group_ids, constant_term, statistics);
}
