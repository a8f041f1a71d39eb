/*
 * Blocked Householder QR of an R factor above a block of rows, as in LAPACK's dtpqrt, with AVX2. A panel is
 * four columns, stored as one vector for each row, so the rows need no transposition. The reflectors stay
 * unnormalized, which is safe only for moderate magnitudes.
 */
#include "backend/cpu/narrow_qr.h"

#ifdef __x86_64__

#include "backend/algebra.h"
#include "backend/device.h"

#define AVX2_FUNCTION [[gnu::target("avx2,fma")]] static
#define AVX2_INLINE [[gnu::always_inline]] AVX2_FUNCTION inline

typedef double Vector __attribute__((vector_size(32), aligned(8)));
typedef int64_t Mask __attribute__((vector_size(32)));

static constexpr size_t LANES = 4;
static constexpr size_t MAX_PANELS = 32;
static constexpr size_t BLOCK_ROWS = 256;
static constexpr size_t PANEL_STRIDE = BLOCK_ROWS + 2; /* so that panels map to different cache sets */
static constexpr size_t MAX_FUSED_PANELS = 3;          /* 12 sums and their operands fill the registers */
static constexpr size_t CACHE_LINE_BYTES = 64;

static constexpr double MIN_MAGNITUDE = 1e-100;
static constexpr double MAX_MAGNITUDE = 1e100;
static constexpr double MAX_FACTOR_MAGNITUDE = 1e120;
static constexpr double NEGLIGIBLE_SQUARES = 1e-290; /* far below the rounding error of any value */

static_assert((MAX_PANELS * LANES + PANEL_STRIDE) * MAX_PANELS * LANES + CACHE_LINE_BYTES / sizeof(double) <=
              NARROW_QR_SCRATCH_LENGTH);

typedef struct Block {
    size_t panel_count;
    size_t height;    /* a multiple of LANES */
    Vector *r_factor; /* row-major, padded with zeros to whole panels */
    Vector *panels;
} Block;

/* Reflector c is I - taus[c] * v * transpose(v), where v is a unit vector above scales[c] times column c. */
typedef struct Reflectors {
    double taus[LANES], scales[LANES];
    double products[LANES][LANES]; /* [c][d] is the dot product of two vectors v, for d < c */
} Reflectors;

/* Returns false if a value's magnitude is out of range. */
AVX2_FUNCTION bool load_block(Block block, const double *const *rows, size_t row_count, size_t width,
                              const Vector *origin, bool is_weighted)
{
    Mask is_extreme = {};
    size_t tail_count = width % LANES;
    for (size_t i = 0; i < row_count; i++) {
        const double *row = rows[i], *tail = row + width - tail_count;
        double root_weight = is_weighted ? get_row_root_weight(row) : 1;
        for (size_t p = 0; p < block.panel_count; p++) {
            prefetch(rows[MIN(i + 4, row_count - 1)] + p * LANES);
            Vector values = p < width / LANES ? ((const Vector *)row)[p]
                                              : (Vector){tail[0], tail_count > 1 ? tail[1] : 0,
                                                         tail_count > 2 ? tail[2] : 0, 0};
            values = (values - origin[p]) * root_weight;
            if (p == 0 && is_weighted)
                values[0] = root_weight;
            Vector magnitudes = (Vector)((Mask)values & INT64_MAX);
            is_extreme |= (magnitudes > MAX_MAGNITUDE) | ((magnitudes < MIN_MAGNITUDE) & (magnitudes > 0));
            block.panels[p * PANEL_STRIDE + i] = values;
        }
    }
    for (size_t i = row_count; i < block.height; i++)
        for (size_t p = 0; p < block.panel_count; p++)
            block.panels[p * PANEL_STRIDE + i] = (Vector){};
    return !(is_extreme[0] | is_extreme[1] | is_extreme[2] | is_extreme[3]);
}

/* Subtracts `multiples` of the previous column from each, and returns their dot products with `column`. */
AVX2_INLINE Vector sweep_panel(Vector *panel, size_t height, size_t column, Vector multiples)
{
    Vector sums[LANES] = {};
    for (size_t i = 0; i < height; i += LANES)
#pragma GCC unroll 4
        for (size_t k = 0; k < LANES; k++) {
            Vector row = panel[i + k];
            if (column > 0)
                panel[i + k] = row -= ((const double *)&panel[i + k])[column - 1] * multiples;
            sums[k] += row[column] * row;
        }
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

AVX2_FUNCTION void factor_panel(Block block, size_t p, Reflectors *reflectors)
{
    Vector multiples = {};
#pragma GCC unroll 4
    for (size_t c = 0; c < LANES; c++) {
        Vector products = sweep_panel(block.panels + p * PANEL_STRIDE, block.height, c, multiples);
        Vector *r_row = &block.r_factor[(p * LANES + c) * block.panel_count + p];
        double previous_diagonal = (*r_row)[c], diagonal = previous_diagonal, scale = 0, tau = 0;
        if (products[c] > NEGLIGIBLE_SQUARES) {
            diagonal = -copysign(sqrt(diagonal * diagonal + products[c]), diagonal);
            scale = 1 / (previous_diagonal - diagonal);
            tau = (diagonal - previous_diagonal) / diagonal;
        }
        reflectors->taus[c] = tau;
        reflectors->scales[c] = scale;
        for (size_t d = 0; d < c; d++)
            reflectors->products[c][d] = products[d] * reflectors->scales[d] * scale;
        Vector change =
            (Vector)((Mask)(tau * (*r_row + scale * products)) & ((Mask){0, 1, 2, 3} > (int64_t)c));
        *r_row -= change;
        (*r_row)[c] = diagonal;
        multiples = scale * change;
    }
}

/* Applies the reflectors of panel `p` to `count` panels from `first`. */
AVX2_INLINE void reflect_panels(Block block, size_t p, const Reflectors *reflectors, size_t first,
                                size_t count)
{
    const double *columns = (const double *)(block.panels + p * PANEL_STRIDE);
    Vector *panels = block.panels + first * PANEL_STRIDE, sums[MAX_FUSED_PANELS][LANES] = {};
    for (size_t i = 0; i < block.height; i++)
#pragma GCC unroll 4
        for (size_t c = 0; c < LANES; c++)
#pragma GCC unroll 3
            for (size_t k = 0; k < count; k++)
                sums[k][c] += columns[i * LANES + c] * panels[k * PANEL_STRIDE + i];

    Vector multiples[MAX_FUSED_PANELS][LANES];
#pragma GCC unroll 3
    for (size_t k = 0; k < count; k++) {
        Vector changes[LANES];
#pragma GCC unroll 4
        for (size_t c = 0; c < LANES; c++) {
            Vector *r_row = &block.r_factor[(p * LANES + c) * block.panel_count + first + k];
            Vector product = *r_row + reflectors->scales[c] * sums[k][c];
            for (size_t d = 0; d < c; d++)
                product -= reflectors->products[c][d] * changes[d];
            changes[c] = reflectors->taus[c] * product;
            *r_row -= changes[c];
            multiples[k][c] = reflectors->scales[c] * changes[c];
        }
    }

    for (size_t i = 0; i < block.height; i++) {
        Vector rows[MAX_FUSED_PANELS];
#pragma GCC unroll 3
        for (size_t k = 0; k < count; k++)
            rows[k] = panels[k * PANEL_STRIDE + i];
#pragma GCC unroll 4
        for (size_t c = 0; c < LANES; c++)
#pragma GCC unroll 3
            for (size_t k = 0; k < count; k++)
                rows[k] -= columns[i * LANES + c] * multiples[k][c];
#pragma GCC unroll 3
        for (size_t k = 0; k < count; k++)
            panels[k * PANEL_STRIDE + i] = rows[k];
    }
}

AVX2_FUNCTION void factor_block(Block block)
{
    for (size_t p = 0; p < block.panel_count; p++) {
        Reflectors reflectors;
        factor_panel(block, p, &reflectors);
        size_t first = p + 1;
        for (; first + MAX_FUSED_PANELS <= block.panel_count; first += MAX_FUSED_PANELS)
            reflect_panels(block, p, &reflectors, first, MAX_FUSED_PANELS);
        if (first + 2 == block.panel_count)
            reflect_panels(block, p, &reflectors, first, 2);
        else if (first + 1 == block.panel_count)
            reflect_panels(block, p, &reflectors, first, 1);
    }
}

static bool can_update_factor(const double *r_factor, size_t width)
{
    if (width > MAX_PANELS * LANES || !__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma"))
        return false;
    bool is_in_range = true;
    for (size_t i = 0; i < width * width; i++)
        is_in_range &= fabs(r_factor[i]) <= MAX_FACTOR_MAGNITUDE;
    return is_in_range;
}

void update_narrow_qr(double *r_factor, size_t width, RowSelection *selection, double *scratch)
{
    if (!can_update_factor(r_factor, width))
        return;
    size_t panel_count = (width + LANES - 1) / LANES, padded_width = panel_count * LANES;
    double *padded_factor = (double *)((char *)scratch + -(uintptr_t)scratch % CACHE_LINE_BYTES);
    Block block = {.panel_count = panel_count,
                   .r_factor = memset(padded_factor, 0, padded_width * padded_width * sizeof(double)),
                   .panels = (Vector *)(padded_factor + padded_width * padded_width)};
    for (size_t i = 0; i < width; i++)
        memcpy(padded_factor + i * padded_width, r_factor + i * width, width * sizeof(double));
    double origin[MAX_PANELS * LANES] = {};
    if (selection->origin)
        memcpy(origin, selection->origin, width * sizeof(double));

    for (size_t remaining_count = count_selected_rows(selection); remaining_count > 0;) {
        const double *rows[BLOCK_ROWS];
        size_t row_count = MIN(remaining_count, BLOCK_ROWS), first_row = selection->next_row;
        take_selected_rows(selection, width, rows, row_count);
        block.height = (row_count + LANES - 1) / LANES * LANES;
        if (!load_block(block, rows, row_count, width, (const Vector *)origin, selection->origin)) {
            selection->next_row = first_row;
            break;
        }
        factor_block(block);
        remaining_count -= row_count;
    }
    for (size_t i = 0; i < width; i++)
        memcpy(r_factor + i * width, padded_factor + i * padded_width, width * sizeof(double));
}

#else

void update_narrow_qr(double *, size_t, RowSelection *, double *)
{
}

#endif
