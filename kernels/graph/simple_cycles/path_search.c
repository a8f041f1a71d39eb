#include "graph/simple_cycles/path_search.h"

#include "backend/counting.h"
#include "backend/device.h"
#include "common/size_limits.h"
#include "primitives/arrays.h"
#include "primitives/segments.h"
#include "runtime/memory.h"
#include "runtime/tuning.h"

static constexpr size_t PREFETCH_DISTANCE = 8;

/* Once the stack has this many chunks of paths, deeper levels use smaller chunks. */
static constexpr size_t MAX_FULL_CHUNKS = 8;
static constexpr size_t SMALL_CHUNK_DIVISOR = 64;

/* The paths [first_path, end_path) of the stack, which have `length` edges. */
typedef struct Level {
    size_t first_path, end_path;
    uint32_t length;
} Level;

/* What the steps need to make paths of `length` edges. */
typedef struct Extender {
    Adjacency adjacency;
    ReturnFilter filter;
    PathBuffers buffers;
    uint64_t max_duration;
    uint32_t length;
    uint32_t remaining_length; /* that those paths may still grow by */
    bool marks_filter;
    bool records_cycles;
} Extender;

size_t get_path_chunk_size(void)
{
    size_t cpu_size = (size_t)MIN(cpu_thread_count, 16) << 15;
    return select_threshold(BACKEND_MEMORY_SPACE == MEMORY_GPU ? (size_t)4 << 20 : cpu_size, 256);
}

static Extender create_extender(const PathSearch *search, uint32_t length)
{
    double duration = search->options.max_duration;
    uint32_t max_length =
        search->cycles ? (uint32_t)search->options.max_length : search->filter.max_hop_count;
    Extender extender = {search->adjacency,
                         search->filter,
                         *search->buffers,
                         duration == UNLIMITED || duration >= 0x1p64 ? UINT64_MAX : (uint64_t)duration,
                         length,
                         max_length - length,
                         !search->cycles,
                         search->cycles && length >= (uint32_t)search->options.min_length};
    return extender;
}

DEVICE_INLINE int64_t add_saturating(int64_t time, uint64_t duration)
{
    return duration > (uint64_t)INT64_MAX - (uint64_t)time ? INT64_MAX : (int64_t)((uint64_t)time + duration);
}

/* Sets the entries that can extend the path, and returns whether there are any. */
DEVICE_INLINE bool find_next_entries(Path *path, Extender extender)
{
    Csr csr = extender.adjacency.csr;
    const int64_t *times = extender.adjacency.times;
    uint32_t first = (uint32_t)csr.offsets[path->node], end = (uint32_t)csr.offsets[path->node + 1];
    if (!times) {
        first = find_first_target(csr.targets, first, end, path->root);
        if (extender.remaining_length == 1 && !extender.marks_filter)
            end = first + (first < end && csr.targets[first] == path->root);
    } else if (extender.length > 0) {
        int64_t deadline = add_saturating(times[path->first_entry], extender.max_duration);
        first = find_first_later(times, first, end, times[path->last_entry]);
        if (first == end || times[first] > deadline)
            return false;
        end = find_first_later(times, first + 1, end, deadline);
    }
    path->next_entry = first;
    path->next_count = end - first;
    return first < end;
}

DEVICE_INLINE bool start_path(size_t i, Path *path, uint32_t first_root, Extender extender)
{
    uint32_t root = first_root + (uint32_t)i;
    Path empty_path = {NO_NODE, root, root, 0, 0, 0, 0, 0};
    *path = empty_path;
    return find_next_entries(path, extender);
}

DEVICE_INLINE void copy_next_count(size_t i, const Path *paths, uint32_t *next_counts)
{
    next_counts[i] = paths[i].next_count;
}

/* The extensions [first, first + count) of a level, in the order of its paths. */
typedef struct ExtensionRange {
    Level level;
    const uint64_t *offsets;
    uint64_t first;
    size_t count;
    size_t tile_size;
} ExtensionRange;

/* Every path has an extension, so each extension of a tile advances by at most one path. */
DEVICE_INLINE void list_extensions(size_t tile, ExtensionRange range, PathBuffers buffers)
{
    size_t first = tile * range.tile_size, end = MIN(first + range.tile_size, range.count);
    uint32_t segment = find_segment(range.offsets, (uint32_t)(range.level.end_path - range.level.first_path),
                                    range.first + first);
    for (size_t i = first; i < end; i++) {
        segment += range.first + i == range.offsets[segment + 1];
        uint32_t path = (uint32_t)range.level.first_path + segment;
        buffers.extensions[i] = make_pair(path, buffers.paths[path].next_entry +
                                                    (uint32_t)(range.first + i - range.offsets[segment]));
    }
}

/* A CPU thread would otherwise stall on three dependent cache misses for each extension. */
DEVICE_INLINE void prefetch_extension(size_t i, size_t count, Extender extender)
{
    if (BACKEND_MEMORY_SPACE == MEMORY_GPU || i + 3 * PREFETCH_DISTANCE >= count)
        return;
    Csr csr = extender.adjacency.csr;
    const Pair *extensions = extender.buffers.extensions + i;
    prefetch(&csr.targets[extensions[3 * PREFETCH_DISTANCE].second]);
    /* Otherwise, the row of the target is seldom read. */
    if (extender.remaining_length <= (extender.marks_filter ? 0 : extender.filter.max_hop_count))
        return;
    prefetch(&csr.offsets[csr.targets[extensions[2 * PREFETCH_DISTANCE].second]]);
    const uint64_t *offsets = &csr.offsets[csr.targets[extensions[PREFETCH_DISTANCE].second]];
    if (extender.adjacency.times) {
        prefetch(extender.adjacency.times + offsets[0]);
        prefetch(extender.adjacency.times + offsets[1]);
    } else {
        prefetch(csr.targets + (offsets[0] + offsets[1]) / 2);
    }
}

DEVICE_INLINE bool contains_node(const Path *paths, uint32_t path, uint32_t node)
{
    for (; paths[path].node_mask >> node % 32 & 1; path = paths[path].parent)
        if (paths[path].node == node)
            return true;
    return false;
}

/* Accepts the longer path if it can be extended in turn. */
DEVICE_INLINE bool extend_path(size_t i, Path *longer_path, size_t count, Extender extender)
{
    prefetch_extension(i, count, extender);
    Pair extension = extender.buffers.extensions[i];
    const Path *path = &extender.buffers.paths[extension.first];
    uint32_t root = path->root, node = extender.adjacency.csr.targets[extension.second];
    if (node == root) {
        if (extender.records_cycles)
            extender.buffers.closings[atomic_add(extender.buffers.closing_count, 1U)] = extension;
        return false;
    }
    if (extender.marks_filter)
        mark_return(extender.filter, root, node, extender.length);
    if (extender.remaining_length == 0 ||
        (!extender.marks_filter && !can_return(extender.filter, root, node, extender.remaining_length)) ||
        contains_node(extender.buffers.paths, extension.first, node))
        return false;
    Path extended = {extension.first,
                     root,
                     node,
                     extender.length == 1 ? extension.second : path->first_entry,
                     extension.second,
                     path->node_mask | 1U << node % 32,
                     0,
                     0};
    if (!find_next_entries(&extended, extender))
        return false;
    *longer_path = extended;
    return true;
}

DEVICE_INLINE void store_cycle(size_t i, PathBuffers buffers, uint32_t length, uint32_t *lengths,
                               uint32_t *entries)
{
    lengths[i] = length;
    uint32_t *cycle = entries + i * length, path = buffers.closings[i].first;
    cycle[length - 1] = buffers.closings[i].second;
    for (uint32_t step = length - 1; step-- > 0; path = buffers.paths[path].parent)
        cycle[step] = buffers.paths[path].last_entry;
}

static void store_closed_cycles(const PathSearch *search, uint32_t length)
{
    PathBuffers buffers = *search->buffers;
    uint32_t count;
    download_memory(&count, buffers.closing_count, sizeof count);
    if (count == 0)
        return;
    CycleList *cycles = search->cycles;
    size_t first_cycle = cycles->count, first_row = cycles->row_count;
    extend_cycle_list(cycles, count, length, search->options.max_cycles);
    LAUNCH(store_cycle, count, buffers, length, cycles->lengths + first_cycle, cycles->entries + first_row);
    fill_memory(buffers.closing_count, 0, sizeof count);
}

/* Pushes the level of the longer paths onto the stack, and returns it. */
static Level extend_chunk(PathSearch *search, ExtensionRange range)
{
    PathBuffers *buffers = search->buffers;
    Level next = {range.level.end_path, 0, range.level.length + 1};
    RESERVE(buffers->paths, next.first_path + range.count);
    RESERVE(buffers->extensions, range.count);
    RESERVE(buffers->closings, range.count);
    Extender extender = create_extender(search, next.length);
    size_t tile_count = (range.count + range.tile_size - 1) / range.tile_size;
    LAUNCH_HEAVY(list_extensions, tile_count, range, extender.buffers);
    next.end_path = next.first_path +
                    FILTER(extend_path, range.count, buffers->paths + next.first_path, range.count, extender);
    if (extender.records_cycles)
        store_closed_cycles(search, next.length);
    ++*search->iteration_count;
    return next;
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_CYCLE_LENGTH */
static bool search_level(PathSearch *search, Level level)
{
    PathBuffers *buffers = search->buffers;
    size_t path_count = level.end_path - level.first_path;
    if (path_count == 0)
        return true;
    /* Each level has one more offset than paths. */
    size_t first_offset = level.first_path + level.length;
    RESERVE(buffers->next_counts, path_count);
    RESERVE(buffers->offsets, first_offset + path_count + 1);
    LAUNCH(copy_next_count, path_count, buffers->paths + level.first_path, buffers->next_counts);
    uint64_t extension_count = scan_counts(buffers->next_counts, buffers->offsets + first_offset, path_count);
    search->extension_count += extension_count;
    if (search->extension_count > search->max_extension_count)
        return false;

    size_t chunk_size = get_path_chunk_size();
    if (level.end_path > MAX_FULL_CHUNKS * chunk_size)
        chunk_size /= SMALL_CHUNK_DIVISOR;
    size_t tile_size = select_threshold(BACKEND_MEMORY_SPACE == MEMORY_GPU ? 4 : 1024, 4);
    for (uint64_t first = 0; first < extension_count; first += chunk_size) {
        ExtensionRange range = {level, buffers->offsets + first_offset, first,
                                MIN(chunk_size, extension_count - first), tile_size};
        if (!search_level(search, extend_chunk(search, range)))
            return false;
    }
    return true;
}

bool search_paths(PathSearch *search, uint32_t first_root, uint32_t root_count)
{
    PathBuffers *buffers = search->buffers;
    if (!buffers->closing_count)
        buffers->closing_count = NEW_ZEROED(uint32_t, 1);
    for (uint32_t end_root = first_root + root_count; first_root < end_root; first_root += root_count) {
        root_count = (uint32_t)MIN(end_root - first_root, get_path_chunk_size());
        RESERVE(buffers->paths, root_count);
        Extender extender = create_extender(search, 0);
        Level roots = {0, FILTER(start_path, root_count, buffers->paths, first_root, extender), 0};
        if (!search_level(search, roots))
            return false;
    }
    return true;
}

void release_path_buffers(PathBuffers *buffers)
{
    RELEASE(buffers->paths, buffers->offsets, buffers->next_counts, buffers->extensions, buffers->closings,
            buffers->closing_count);
}
