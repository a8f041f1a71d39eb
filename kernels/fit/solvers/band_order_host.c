/* Orders a sparse matrix's columns by breadth-first search (Cuthill and McKee, 1969), for a narrow band. */
#include "backend/bits.h"
#include "backend/csr_matrix.h"
#include "backend/device.h"
#include "backend/sort.h"
#include "fit/solvers/band.h"
#include "primitives/arrays.h"
#include "primitives/csr.h"
#include "runtime/memory.h"

static constexpr uint32_t MAX_BANDWIDTH = 4096;
static constexpr double MAX_FACTOR_ENTRIES = 1e8;
static constexpr uint32_t MAX_DENSE_COUNT = 64; /* of rows, and of columns */
static constexpr uint64_t MIN_DENSE_DEGREE = 32;
static constexpr uint32_t EXCLUDED = UINT32_MAX;

typedef struct BfsState {
    Csr forward, backward;
    uint32_t *row_marks, *column_marks; /* the latest pass that reached each, or EXCLUDED if it is dense */
    uint32_t *queue;
} BfsState;

/* Marks up to MAX_DENSE_COUNT rows of `csr` that are far longer than the mean. Returns their count. */
static uint32_t exclude_dense_rows(Csr csr, uint32_t *marks)
{
    uint64_t threshold = MAX(MIN_DENSE_DEGREE, 4 * csr.entry_count / MAX(csr.row_count, 1));
    uint32_t dense_count;
    for (;; threshold *= 2) {
        dense_count = 0;
        for (size_t row = 0; row < csr.row_count; row++)
            dense_count += get_degree(csr, row) > threshold;
        if (dense_count <= MAX_DENSE_COUNT)
            break;
    }
    for (size_t row = 0; row < csr.row_count; row++)
        marks[row] = get_degree(csr, row) > threshold ? EXCLUDED : 0;
    return dense_count;
}

/* Enqueues the component of `start` at index `head`. Returns the queue's end; 0 above MAX_BANDWIDTH. */
static uint32_t search_component(BfsState search, uint32_t start, uint32_t head, uint32_t pass)
{
    uint32_t end = head;
    search.queue[end++] = start;
    search.column_marks[start] = pass;
    for (; head < end; head++) {
        uint32_t column = search.queue[head];
        for (uint64_t e = search.backward.offsets[column]; e < search.backward.offsets[column + 1]; e++) {
            uint32_t row = search.backward.targets[e];
            if (search.row_marks[row] >= pass)
                continue;
            search.row_marks[row] = pass;
            for (uint64_t f = search.forward.offsets[row]; f < search.forward.offsets[row + 1]; f++) {
                uint32_t neighbor = search.forward.targets[f];
                if (search.column_marks[neighbor] < pass) {
                    search.column_marks[neighbor] = pass;
                    search.queue[end++] = neighbor;
                }
            }
        }
        if (end - head > MAX_BANDWIDTH)
            return 0;
    }
    return end;
}

/*
 * The second search starts where the first ended, at the component's periphery. Returns false if the band
 * exceeds MAX_BANDWIDTH.
 */
static bool order_columns(BfsState search, BandOrder *order)
{
    uint32_t ordered_count = 0;
    for (uint32_t column = 0; column < search.backward.row_count; column++) {
        if (search.column_marks[column] != 0)
            continue;
        uint32_t end = search_component(search, column, ordered_count, 1);
        ordered_count = end ? search_component(search, search.queue[end - 1], ordered_count, 2) : 0;
        if (ordered_count == 0)
            return false;
    }
    for (uint32_t column = 0; column < search.backward.row_count; column++)
        if (search.column_marks[column] == EXCLUDED)
            search.queue[ordered_count++] = column;
    order->positions = create_inverse(search.queue, ordered_count);
    return true;
}

static void order_rows(BfsState search, BandOrder *order)
{
    Csr matrix = search.forward;
    uint32_t band_count = order->band_count, *first_positions = NEW(uint32_t, matrix.row_count);
    order->band_ends = NEW_ZEROED(uint32_t, (size_t)band_count + 2);
    order->row_starts = NEW_ZEROED(uint32_t, (size_t)band_count + 3);
    for (size_t row = 0; row < matrix.row_count; row++) {
        uint32_t first = band_count, end = 0;
        for (uint64_t e = matrix.offsets[row]; e < matrix.offsets[row + 1]; e++) {
            uint32_t position = order->positions[matrix.targets[e]];
            first = MIN(first, position);
            end = position < band_count ? MAX(end, position + 1) : end;
        }
        first = first_positions[row] = search.row_marks[row] == EXCLUDED ? band_count + 1 : first;
        order->band_ends[first] = MAX(order->band_ends[first], end);
        order->row_starts[first + 1]++;
    }
    for (uint32_t position = 0, end = 0; position <= band_count; position++) {
        end = MIN(MAX(MAX(end, position + 1), order->band_ends[position]), band_count);
        order->band_ends[position] = end;
        order->row_starts[position + 1] += order->row_starts[position];
    }
    order->rows = create_identity(matrix.row_count);
    sort_ids(&first_positions, &order->rows, matrix.row_count, count_id_bits(band_count + 2));
    RELEASE(first_positions);
}

static double estimate_factorization_cost(BandOrder order)
{
    double tail_width = order.variable_count - order.band_count + 1 + order.dense_row_count;
    double cost = 0, factor_entry_count = 0, rotation_overhead = 8;
    for (uint32_t position = 0; position <= order.band_count; position++) {
        double width = order.band_ends[position] - position + tail_width;
        double row_count = order.row_starts[position + 1] - order.row_starts[position] + 1;
        cost += (row_count * width + order.dense_row_count) * (width / 2 + rotation_overhead);
        factor_entry_count += width;
    }
    return factor_entry_count > MAX_FACTOR_ENTRIES ? HUGE_VAL : cost;
}

BandOrder find_band_order(Csr forward, Csr backward, bool intercept)
{
    BfsState search = {forward, backward, NEW(uint32_t, forward.row_count), NEW(uint32_t, backward.row_count),
                       NEW(uint32_t, backward.row_count)};
    BandOrder order = {.band_count = backward.row_count - exclude_dense_rows(backward, search.column_marks),
                       .variable_count = backward.row_count + intercept,
                       .dense_row_count = exclude_dense_rows(forward, search.row_marks),
                       .cost = HUGE_VAL};
    if (order_columns(search, &order)) {
        order_rows(search, &order);
        order.cost = estimate_factorization_cost(order);
    }
    RELEASE(search.row_marks, search.column_marks, search.queue);
    return order;
}

void release_band_order(BandOrder order)
{
    RELEASE(order.positions, order.rows, order.row_starts, order.band_ends);
}
