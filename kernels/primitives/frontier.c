#include "primitives/frontier.h"

#include "runtime/tuning.h"

/* Keeps each launch short, so that other connections can use the GPU between launches. */
static constexpr uint32_t MAX_LEVELS_PER_LAUNCH = 2048;
static constexpr uint64_t SMALL_FRONTIER_SIZE = 64;

/* Reordering is expensive on the CPU, so a search there first runs one level per this many entries. */
static constexpr size_t ENTRIES_PER_LEVEL = 16;

Frontier create_frontier(uint32_t node_count)
{
    Frontier frontier = {NEW(uint32_t, node_count), NEW(uint32_t, node_count), 0, 0, 0, NO_WORK_BUDGET};
    return frontier;
}

void release_frontier(Frontier frontier)
{
    RELEASE(frontier.nodes, frontier.next_nodes);
}

uint32_t choose_level_count(const Frontier *frontier, Csr csr, uint32_t last_level, bool can_restart)
{
    if (frontier->count == 0 || frontier->work_budget < 0)
        return 0;
    /* By now the levels have cost about as much as moving the graph to the host. */
    bool is_deep = frontier->level > select_threshold(MAX_LEVELS_PER_LAUNCH + csr.entry_count / 2048, 0);
    if (is_deep && frontier->expanded_count / frontier->level < SMALL_FRONTIER_SIZE) {
        if (can_restart && (BACKEND_MEMORY_SPACE == MEMORY_GPU ||
                            frontier->level > select_threshold(csr.entry_count / ENTRIES_PER_LEVEL, 0)))
            return 0;
        static_assert(SMALL_FRONTIER_SIZE == 64, "the message contains this value");
        request_cpu_fallback("CPU fallback: mean frontier size is below 64");
    }
    return MIN(MAX_LEVELS_PER_LAUNCH, last_level - frontier->level);
}
