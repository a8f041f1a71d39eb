/* Sums by key, segmented sorts, warp and team launches, and traversal levels, against serial loops. */
#include "harness.h"

#include "backend/device.h"
#include "backend/team.h"
#include "primitives/csr.h"
#include "primitives/frontier.h"
#include "primitives/levels.h"
#include "primitives/row_schedule.h"
#include "primitives/segments.h"

/* Host offsets of `segment_count` random segments, possibly empty, that cover `size` items. */
static uint64_t *generate_offsets(size_t size, uint32_t segment_count)
{
    uint64_t *offsets = NEW_ON_HOST(uint64_t, segment_count + 1);
    for (size_t i = 0; i < size; i++)
        offsets[1 + generate_word() % segment_count]++;
    for (uint32_t segment = 0; segment < segment_count; segment++)
        offsets[segment + 1] += offsets[segment];
    return offsets;
}

static void check_sum_by_key(size_t size, uint64_t mean_run_length, bool has_values)
{
    uint64_t *keys = NEW_ON_HOST(uint64_t, size), *values = NEW_ON_HOST(uint64_t, size);
    KeySums expected = {0, NEW_ON_HOST(uint64_t, size), NEW_ON_HOST(uint64_t, size)};
    for (size_t i = 0; i < size; i++) {
        expected.count += i == 0 || generate_word() % mean_run_length == 0;
        keys[i] = expected.keys[expected.count - 1] = (uint64_t)expected.count << 40;
        values[i] = has_values ? generate_word() : 1;
        expected.sums[expected.count - 1] += values[i];
    }
    KeySums actual = sum_by_key(NEW_COPY(uint64_t, keys, size),
                                has_values ? NEW_COPY(uint64_t, values, size) : nullptr, size);
    ASSERT_EQUAL(actual.count, expected.count);
    const uint64_t *actual_keys = DOWNLOAD(uint64_t, actual.keys, actual.count);
    const uint64_t *actual_sums = DOWNLOAD(uint64_t, actual.sums, actual.count);
    for (size_t i = 0; i < expected.count; i++) {
        ASSERT_EQUAL(actual_keys[i], expected.keys[i]);
        ASSERT_EQUAL(actual_sums[i], expected.sums[i]);
    }
}

static void test_sum_by_key(size_t size)
{
    const uint64_t mean_run_lengths[] = {1, 3, 100, UINT64_MAX};
    for (size_t i = 0; i < sizeof mean_run_lengths / sizeof mean_run_lengths[0]; i++) {
        check_sum_by_key(size, mean_run_lengths[i], true);
        check_sum_by_key(size, mean_run_lengths[i], false);
    }
}

/* The values are the input indexes, so strictly ascending (key, value) pairs prove a stable permutation. */
static void check_sort_segments(size_t size, uint32_t segment_count, int key_bit_count)
{
    const uint64_t *offsets = generate_offsets(size, segment_count);
    const uint32_t *inputs = generate_ids(size, UINT32_MAX >> (32 - key_bit_count));
    uint64_t *indexes = NEW_ON_HOST(uint64_t, size);
    for (size_t i = 0; i < size; i++)
        indexes[i] = i;
    const uint64_t *device_offsets = NEW_COPY(uint64_t, offsets, segment_count + 1);
    uint32_t *keys = NEW_COPY(uint32_t, inputs, size), *keys_only = NEW_COPY(uint32_t, inputs, size);
    uint64_t *values = NEW_COPY(uint64_t, indexes, size), *no_values = nullptr;
    sort_segments(device_offsets, segment_count, keys, &values, size, key_bit_count);
    sort_segments(device_offsets, segment_count, keys_only, &no_values, size, key_bit_count);
    keys = DOWNLOAD(uint32_t, keys, size);
    keys_only = DOWNLOAD(uint32_t, keys_only, size);
    values = DOWNLOAD(uint64_t, values, size);
    for (uint32_t segment = 0; segment < segment_count; segment++)
        for (size_t i = offsets[segment]; i < offsets[segment + 1]; i++) {
            ASSERT_TRUE(values[i] >= offsets[segment] && values[i] < offsets[segment + 1]);
            ASSERT_EQUAL(keys[i], inputs[values[i]]);
            ASSERT_EQUAL(keys_only[i], keys[i]);
            if (i > offsets[segment])
                ASSERT_TRUE(keys[i - 1] < keys[i] || (keys[i - 1] == keys[i] && values[i - 1] < values[i]));
        }
}

static void test_sort_segments(size_t size)
{
    for (uint32_t segment_count = 1; segment_count <= 1 << 18; segment_count *= 64) {
        check_sort_segments(size, segment_count, 3);
        check_sort_segments(size, segment_count, 32);
    }
}

/* Every lane adds the segment's sum, so a lane that is missing or gets another sum changes the total. */
DEVICE_INLINE void add_segment_sum(size_t segment, uint32_t lane, const uint64_t *offsets,
                                   const uint32_t *inputs, uint64_t *totals)
{
    uint64_t lane_sum = 0;
    for (uint64_t i = offsets[segment] + lane; i < offsets[segment + 1]; i += LANE_COUNT)
        lane_sum += inputs[i];
    atomic_add(&totals[segment], sum_over_lanes(lane_sum));
}

static void test_launch_warps(size_t size)
{
    for (uint32_t segment_count = 1; segment_count <= 1 << 18; segment_count *= 64) {
        const uint64_t *offsets = generate_offsets(size, segment_count);
        const uint32_t *inputs = generate_ids(size, UINT32_MAX),
                       *device_inputs = NEW_COPY(uint32_t, inputs, size);
        const uint64_t *device_offsets = NEW_COPY(uint64_t, offsets, segment_count + 1);
        uint64_t *totals = NEW_ZEROED(uint64_t, segment_count);
        LAUNCH_WARPS(add_segment_sum, segment_count, device_offsets, device_inputs, totals);
        const uint64_t *actual = DOWNLOAD(uint64_t, totals, segment_count);
        for (uint32_t segment = 0; segment < segment_count; segment++) {
            uint64_t expected = 0;
            for (size_t i = offsets[segment]; i < offsets[segment + 1]; i++)
                expected += inputs[i];
            ASSERT_EQUAL(actual[segment], expected * LANE_COUNT);
        }
    }
}

/* Collects a task's odd inputs in scratch memory, then combines them in two ways for every lane. */
DEVICE_INLINE void summarize_task(size_t i, Team team, RowBatch batch, const uint64_t *offsets,
                                  const uint32_t *inputs, uint64_t *sums, uint64_t *maximums)
{
    RowTask task = get_row_task(batch, i);
    uint32_t *count = (uint32_t *)team.scratch + 2, *values = count + 1;
    uint64_t *scratch_sum = (uint64_t *)team.scratch, lane_sum = 0, lane_maximum = 0;
    if (team.lane == 0)
        *scratch_sum = *count = 0;
    synchronize_team(team);
    for (uint32_t k = team.lane; k < task.length; k += team.size) {
        uint32_t input = inputs[offsets[task.row] + task.first + k];
        append_in_team(values, count, input, input % 2 == 1);
    }
    synchronize_team(team);
    for (uint32_t k = team.lane; k < *count; k += team.size) {
        add_uint64_in_team(scratch_sum, values[k]);
        lane_sum += values[k];
        lane_maximum = MAX(lane_maximum, values[k]);
    }
    uint64_t sum = sum_over_team(team, lane_sum), maximum = max_over_team(team, lane_maximum);
    if (team.lane == team.size - 1 || sum != *scratch_sum) {
        atomic_add(&sums[task.row], sum + *scratch_sum);
        atomic_max(&maximums[task.row], maximum);
    }
}

/* The mean lengths cover every tier, and hubs. */
static void test_row_schedule(size_t size)
{
    for (uint32_t row_count = 1; row_count <= 1 + size / 4; row_count *= 6) {
        const uint64_t *offsets = generate_offsets(size, row_count);
        const uint32_t *inputs = generate_ids(size, UINT32_MAX),
                       *device_inputs = NEW_COPY(uint32_t, inputs, size);
        uint32_t *lengths = NEW_ON_HOST(uint32_t, row_count);
        for (uint32_t row = 0; row < row_count; row++)
            lengths[row] = (uint32_t)(offsets[row + 1] - offsets[row]);
        const uint64_t *device_offsets = NEW_COPY(uint64_t, offsets, row_count + 1);
        uint64_t *sums = NEW_ZEROED(uint64_t, row_count), *maximums = NEW_ZEROED(uint64_t, row_count);
        RowGrouping grouping = {3, row_count};
        RowSchedule schedule =
            schedule_long_rows(NEW_COPY(uint32_t, lengths, row_count), row_count, 1, grouping);
        for (uint32_t group = 0; group < grouping.group_count; group++)
            LAUNCH_TIERS(summarize_task, &schedule, group, TIER_COUNT, MAX_SCRATCH_BYTES_PER_ENTRY,
                         device_offsets, device_inputs, sums, maximums);
        sums = DOWNLOAD(uint64_t, sums, row_count);
        maximums = DOWNLOAD(uint64_t, maximums, row_count);
        for (uint32_t row = 0; row < row_count; row++) {
            uint64_t expected_sum = 0, expected_maximum = 0;
            for (size_t i = offsets[row]; i < offsets[row + 1]; i++) {
                uint32_t value = inputs[i] % 2 == 1 ? inputs[i] : 0;
                expected_sum += value;
                expected_maximum = MAX(expected_maximum, value);
            }
            ASSERT_EQUAL(sums[row], 2 * expected_sum);
            ASSERT_EQUAL(maximums[row], expected_maximum);
        }
    }
}

DEVICE_INLINE uint32_t visit_unreached(EdgeVisit visit, uint32_t *depths)
{
    return claim_depth(depths, visit.to, visit.level + 1) ? visit.to : NO_NODE;
}

/* A mean out-degree of 3 leaves some nodes unreached. */
static void test_traverse_levels(size_t size)
{
    uint32_t node_count = (uint32_t)(1 + size / 3), source_count = 1 + node_count / 4;
    const uint64_t *offsets = generate_offsets(size, node_count);
    const uint32_t *targets = generate_ids(size, node_count);
    uint32_t *depths = NEW_ON_HOST(uint32_t, node_count), *queue = NEW_ON_HOST(uint32_t, node_count);
    for (uint32_t node = 0; node < node_count; node++) {
        depths[node] = node < source_count ? 0 : NO_NODE;
        queue[node] = node;
    }

    Csr graph = {};
    graph.row_count = graph.column_count = node_count;
    graph.entry_count = size;
    graph.offsets = NEW_COPY(uint64_t, offsets, node_count + 1);
    graph.targets = NEW_COPY(uint32_t, targets, size);
    uint32_t *device_depths = NEW_COPY(uint32_t, depths, node_count);
    Frontier frontier = create_frontier(node_count);
    copy_memory(frontier.nodes, queue, source_count * sizeof *queue);
    frontier.count = source_count;
    Csr levels = TRAVERSE_LEVELS(visit_unreached, &frontier, graph, device_depths, device_depths);
    const uint64_t *level_offsets = DOWNLOAD(uint64_t, levels.offsets, levels.row_count + 1);
    const uint32_t *level_nodes = DOWNLOAD(uint32_t, levels.targets, levels.entry_count);

    size_t reached_count = source_count;
    for (size_t i = 0; i < reached_count; i++)
        for (uint64_t edge = offsets[queue[i]]; edge < offsets[queue[i] + 1]; edge++)
            if (depths[targets[edge]] == NO_NODE) {
                depths[targets[edge]] = depths[queue[i]] + 1;
                queue[reached_count++] = targets[edge];
            }
    ASSERT_EQUAL(levels.entry_count, reached_count);
    ASSERT_EQUAL(levels.row_count, depths[queue[reached_count - 1]] + 1);
    size_t index = 0;
    for (uint32_t level = 0; level < levels.row_count; level++) {
        ASSERT_EQUAL(level_offsets[level], index);
        for (uint32_t node = 0; node < node_count; node++)
            if (depths[node] == level)
                ASSERT_EQUAL(level_nodes[index++], node);
    }
    ASSERT_EQUAL(level_offsets[levels.row_count], reached_count);
}

DEFINE_SUITE(segments, TEST_CASE(test_sum_by_key), TEST_CASE(test_sort_segments),
             TEST_CASE(test_launch_warps), TEST_CASE(test_row_schedule), TEST_CASE(test_traverse_levels));
