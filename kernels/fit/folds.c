/*
 * Assigns a row to a fold by a hash of its terms and y, so that no order of rows matters. The weight is
 * excluded, which makes a row of weight 2 equivalent to a repeated row.
 */
#include "fit/folds.h"

#include "backend/bits.h"
#include "backend/device.h"

static constexpr uint64_t GOLDEN_RATIO = 0x9E3779B97F4A7C15;
static constexpr uint64_t MULTIPLIER = 0xBF58476D1CE4E5B9;

/* The two halves of a 128-bit product, combined. */
DEVICE_INLINE uint64_t mix_bits(uint64_t bits)
{
    unsigned __int128 product = (unsigned __int128)bits * MULTIPLIER;
    return (uint64_t)(product >> 64) ^ (uint64_t)product;
}

/* The hash is a sum, so that the lanes read adjacent values. Adding 0.0 turns -0 into 0. */
DEVICE_INLINE void store_fold(size_t row, uint32_t lane, const double *rows, uint32_t width,
                              uint32_t fold_count, uint8_t *fold_ids)
{
    uint64_t sum = 0;
    for (size_t j = 1 + lane; j < width; j += LANE_COUNT)
        sum += mix_bits(double_to_bits(rows[row * width + j] + 0.0) + j * GOLDEN_RATIO);
    uint64_t hash = mix_bits(sum_over_lanes(sum));
    if (lane == 0)
        fold_ids[row] = (uint8_t)((hash >> 32) * fold_count >> 32);
}

uint8_t *assign_folds(const double *rows, size_t row_count, uint32_t width, uint32_t fold_count)
{
    if (fold_count == 1)
        return nullptr;
    uint8_t *fold_ids = NEW(uint8_t, row_count);
    LAUNCH_WARPS(store_fold, row_count, rows, width, fold_count, fold_ids);
    return fold_ids;
}
