/*
 * A row's set is the union of its successors' sets and its own bits. A weight is written in base 64, and each
 * digit position is solved separately with that many bits for the row, so a population count sums the
 * weights. Weak components use the same bit positions, since no set contains bits of two.
 *
 * A slice is a range of bit positions, for all rows, and a band is the slices that are in memory together.
 */
#include "graph/reach/bit_sets.h"

#include "backend/bits.h"
#include "backend/device.h"
#include "primitives/csr.h"
#include "runtime/memory.h"
#include "runtime/tuning.h"

static constexpr int DIGIT_BITS = 6;
static constexpr uint32_t WORDS_PER_LANE = BACKEND_MEMORY_SPACE == MEMORY_GPU ? 4 : 16;
static constexpr uint32_t MAX_SLICE_WORDS = WORDS_PER_LANE * LANE_COUNT;
static constexpr size_t MAX_BAND_BYTES = (size_t)4 << 30;
static constexpr size_t PREFETCH_DISTANCE = 16;
static constexpr size_t MIN_PARALLEL_LEVEL_SIZE = 1024;

typedef struct Band {
    Csr successors;
    Pair *own_bits; /* of each row: the first position, and the number of bits */
    uint32_t slice_words, slice_count;
    uint32_t first_bit;
    uint32_t first_row;   /* the sets of earlier rows are empty, and are not written */
    uint16_t *bit_counts; /* by slice and row */
    uint64_t *sets;       /* likewise; not written where the count is 0 */
} Band;

/* Returns the end of the row's bits. Rows start in about their order, so a band's first row is late. */
DEVICE_INLINE uint64_t assign_own_bits(size_t row, WeightedDag dag, int shift, uint32_t *component_bit_counts,
                                       Pair *own_bits)
{
    uint32_t digit = dag.weights[row] >> shift & ((1U << DIGIT_BITS) - 1);
    uint32_t first = digit > 0 ? atomic_add(&component_bit_counts[dag.components[row]], digit) : 0;
    own_bits[row] = make_pair(first, digit);
    return first + digit;
}

/* The part of `bits` in the word that starts at `word_position`. */
DEVICE_INLINE uint64_t get_own_word(Pair bits, uint64_t word_position)
{
    uint64_t mask = ((uint64_t)1 << bits.second) - 1;
    int64_t shift = (int64_t)bits.first - (int64_t)word_position;
    return shift >= 64 || shift <= -64 ? 0 : shift >= 0 ? mask << shift : mask >> -shift;
}

DEVICE_INLINE void compute_set_words(size_t row, size_t slice, uint32_t lane, Band band, uint32_t slice_words)
{
    uint16_t *bit_counts = band.bit_counts + slice * band.successors.row_count;
    uint64_t *sets = band.sets + slice * band.successors.row_count * slice_words;
    uint64_t words[WORDS_PER_LANE] = {}, first_bit = band.first_bit + slice * slice_words * 64;
    Pair own_bits = band.own_bits[row];
    bool has_bits =
        own_bits.first + own_bits.second > first_bit && own_bits.first < first_bit + slice_words * 64;
    if (has_bits)
        for (uint32_t k = 0, w = lane; k < WORDS_PER_LANE; k++, w += LANE_COUNT)
            words[k] = w < slice_words ? get_own_word(own_bits, first_bit + w * 64) : 0;
    for (uint64_t e = band.successors.offsets[row], end = band.successors.offsets[row + 1]; e < end; e++) {
        if (BACKEND_MEMORY_SPACE == MEMORY_HOST && e + PREFETCH_DISTANCE < band.successors.entry_count) {
            const uint64_t *later_set =
                sets + (size_t)band.successors.targets[e + PREFETCH_DISTANCE] * slice_words;
            prefetch(later_set);
            prefetch(later_set + slice_words - 1);
        }
        size_t successor = band.successors.targets[e];
        if (successor < band.first_row || bit_counts[successor] == 0)
            continue;
        has_bits = true;
        for (uint32_t k = 0, w = lane; k < WORDS_PER_LANE; k++, w += LANE_COUNT)
            if (w < slice_words)
                words[k] |= sets[successor * slice_words + w];
    }
    uint64_t bit_count = 0;
    if (has_bits) {
        for (uint32_t k = 0, w = lane; k < WORDS_PER_LANE; k++, w += LANE_COUNT)
            if (w < slice_words) {
                sets[row * slice_words + w] = words[k];
                bit_count += count_bits((uint32_t)words[k]) + count_bits((uint32_t)(words[k] >> 32));
            }
        bit_count = sum_over_lanes(bit_count);
    }
    if (lane == 0)
        bit_counts[row] = (uint16_t)bit_count;
}

/* The constant in the usual case lets the compiler vectorize. */
DEVICE_INLINE void compute_set(size_t row, size_t slice, uint32_t lane, Band band)
{
    if (band.slice_words == MAX_SLICE_WORDS)
        compute_set_words(row, slice, lane, band, MAX_SLICE_WORDS);
    else
        compute_set_words(row, slice, lane, band, band.slice_words);
}

DEVICE_INLINE void compute_set_in_level(size_t i, uint32_t lane, Band band, size_t first_row)
{
    compute_set(first_row + i / band.slice_count, i % band.slice_count, lane, band);
}

/* CPU threads take a slice each, which needs no barrier between levels. */
static void compute_sets_by_slice([[maybe_unused]] Band band)
{
#ifndef __CUDACC__
#pragma omp parallel for num_threads((int)band.slice_count)
    for (size_t slice = 0; slice < band.slice_count; slice++)
        for (size_t row = band.first_row; row < band.successors.row_count; row++)
            compute_set(row, slice, 0, band);
#endif
}

static void compute_sets_by_level(Band band, WeightedDag dag)
{
    for (uint32_t level = 0; level < dag.level_count; level++) {
        size_t first = MAX(dag.level_offsets[level], band.first_row), end = dag.level_offsets[level + 1];
        if (first < end)
            LAUNCH_WARPS(compute_set_in_level, (end - first) * band.slice_count, band, first);
    }
}

/* Complemented, so that the largest result is the first row with a bit in this band or a later one. */
DEVICE_INLINE uint64_t encode_first_row(size_t row, Band band)
{
    return band.own_bits[row].first + band.own_bits[row].second > band.first_bit ? ~row : 0;
}

DEVICE_INLINE void add_bit_counts(size_t offset, Band band, int shift, uint32_t *sums)
{
    size_t row = band.first_row + offset;
    uint32_t bit_count = 0;
    for (size_t slice = 0; slice < band.slice_count; slice++)
        bit_count += band.bit_counts[slice * band.successors.row_count + row];
    sums[row] += bit_count << shift;
}

static size_t count_band_bytes(Band band)
{
    return (size_t)band.slice_count * band.successors.row_count *
           (band.slice_words * sizeof *band.sets + sizeof *band.bit_counts);
}

static bool can_allocate_band(Band band)
{
    return count_band_bytes(band) <= MAX_BAND_BYTES &&
           (BACKEND_MEMORY_SPACE == MEMORY_GPU || can_allocate_host_bytes(count_band_bytes(band)));
}

static Band allocate_band(Csr successors, Pair *own_bits, uint32_t bit_count)
{
    uint32_t word_count = (bit_count + 63) / 64;
    uint32_t slice_words = MIN(word_count, (uint32_t)select_threshold(MAX_SLICE_WORDS, 1));
    size_t max_slice_count =
        select_threshold(BACKEND_MEMORY_SPACE == MEMORY_GPU ? 64 : (size_t)cpu_thread_count, 2);
    uint32_t slice_count = (uint32_t)MIN((word_count + slice_words - 1) / slice_words, max_slice_count);
    Band band = {successors, own_bits, slice_words, slice_count, 0, 0, nullptr, nullptr};
    while (band.slice_words * band.slice_count > 1 && !can_allocate_band(band)) {
        if (band.slice_count > 1)
            band.slice_count--;
        else
            band.slice_words /= 2;
    }
    size_t set_count = (size_t)band.slice_count * successors.row_count;
    band.bit_counts = NEW(uint16_t, set_count);
    band.sets = NEW(uint64_t, set_count *band.slice_words);
    return band;
}

DEVICE_INLINE uint64_t read_degree(size_t row, Csr successors)
{
    return get_degree(successors, row);
}

/* In each band, the GPU launches every level, and one warp reads all the successors of a row. */
static bool is_cpu_faster(Band band, WeightedDag dag, uint32_t bit_count)
{
    uint64_t max_degree = REDUCE_MAX(read_degree, dag.successors.row_count, dag.successors);
    double band_count = ceil(bit_count / (64.0 * band.slice_words * band.slice_count));
    double gpu_ns = band_count * (8000.0 * dag.level_count + 800.0 * (double)max_degree);
    double graph_size = (double)(dag.successors.row_count + dag.successors.entry_count);
    double cpu_ns = 5e6 + graph_size * (200 + bit_count / 256.0) / cpu_thread_count;
    return cpu_ns < gpu_ns;
}

static void add_digit_sums(WeightedDag dag, Pair *own_bits, uint32_t bit_count, int shift, uint32_t *sums,
                           uint64_t *band_count)
{
    uint32_t row_count = dag.successors.row_count;
    Band band = allocate_band(dag.successors, own_bits, bit_count);
    if (BACKEND_MEMORY_SPACE == MEMORY_GPU && is_cpu_faster(band, dag, bit_count))
        request_cpu_fallback("CPU fallback: the graph has too many levels, or a node too many successors");
    bool is_by_level = BACKEND_MEMORY_SPACE == MEMORY_GPU || debug_kernels ||
                       (2 * band.slice_count <= (uint32_t)cpu_thread_count &&
                        row_count / dag.level_count >= MIN_PARALLEL_LEVEL_SIZE);
    for (; band.first_bit < bit_count; band.first_bit += 64 * band.slice_words * band.slice_count) {
        band.first_row = (uint32_t)~REDUCE_MAX(encode_first_row, row_count, band);
        if (is_by_level)
            compute_sets_by_level(band, dag);
        else
            compute_sets_by_slice(band);
        LAUNCH(add_bit_counts, row_count - band.first_row, band, shift, sums);
        ++*band_count;
    }
    RELEASE(band.bit_counts, band.sets);
}

uint32_t *sum_reached_weights(WeightedDag dag, uint64_t *band_count)
{
    uint32_t row_count = dag.successors.row_count;
    uint32_t *sums = NEW_ZEROED(uint32_t, row_count), *component_bit_counts = NEW(uint32_t, row_count);
    Pair *own_bits = NEW(Pair, row_count);
    *band_count = 0;
    for (int shift = 0; shift < 32; shift += DIGIT_BITS) {
        fill_memory(component_bit_counts, 0, row_count * sizeof *component_bit_counts);
        uint64_t bit_count =
            REDUCE_MAX(assign_own_bits, row_count, dag, shift, component_bit_counts, own_bits);
        if (bit_count > 0)
            add_digit_sums(dag, own_bits, (uint32_t)bit_count, shift, sums, band_count);
    }
    RELEASE(component_bit_counts, own_bits);
    return sums;
}
