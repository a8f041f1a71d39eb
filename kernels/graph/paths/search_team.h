/*
 * The team (backend/team.h) that runs one search: a thread block on the GPU, and one thread on the CPU, where
 * its atomics are plain operations. Its size is constant, so its functions need no argument for it.
 *
 * A TEAM_SHARED local variable has one instance for the team, and no initializer. All members must call
 * sync_team(), sum_over_members() and min_over_members() together; each makes earlier writes visible to the
 * team. The team_* atomics are for memory that no other team uses.
 */
#ifndef GPUGRAPH_SEARCH_TEAM_H
#define GPUGRAPH_SEARCH_TEAM_H

#include "backend/device.h"
#include "backend/team.h"
#include "runtime/tuning.h"

#ifdef __CUDACC__

static constexpr uint32_t TEAM_SIZE = THREADS_PER_BLOCK;
#define TEAM_SHARED __shared__

/* Half of the resident threads, which leaves each 64 registers. */
static inline uint32_t get_max_team_count(void)
{
    return MAX(resident_block_count / 2, 1);
}

#define get_team_member() ((uint32_t)threadIdx.x)

#define team_load(address) load_coherent(address)
#define team_add(address, value) atomic_add(address, value)
#define team_compare_swap(address, expected, value) atomic_compare_swap(address, expected, value)

DEVICE_INLINE uint64_t team_and(uint64_t *address, uint64_t mask)
{
    return atomicAnd(cast_for_atomic(address), mask);
}

DEVICE_INLINE uint64_t team_min(uint64_t *address, uint64_t value)
{
    uint64_t previous = team_load(address);
    return value < previous ? atomic_min(address, value) : previous;
}

DEVICE_INLINE void team_append_if(bool condition, uint32_t item, uint32_t *items, uint32_t *count,
                                  uint32_t capacity)
{
    if (condition) {
        uint32_t index = team_add(count, 1U);
        items[MIN(index, capacity)] = item;
    }
}

#else

static constexpr uint32_t TEAM_SIZE = 1;
#define TEAM_SHARED

static inline uint32_t get_max_team_count(void)
{
    return (uint32_t)cpu_thread_count;
}

#define get_team_member() 0U
#define team_load(address) (*(address))

/* Stores `expression`, which can use previous_, and returns the previous value. */
#define REPLACE_VALUE(address, expression)                                                                   \
    ({                                                                                                       \
        __typeof__(*(address)) previous_ = *(address);                                                       \
        *(address) = (expression);                                                                           \
        previous_;                                                                                           \
    })
#define team_add(address, value) REPLACE_VALUE(address, previous_ + (value))
#define team_and(address, mask) REPLACE_VALUE(address, previous_ &(mask))
#define team_min(address, value) REPLACE_VALUE(address, MIN(previous_, value))
#define team_compare_swap(address, expected, value)                                                          \
    REPLACE_VALUE(address, previous_ == (expected) ? (value) : previous_)

/* `items` has `capacity` + 1 elements, and a larger count means an overflow. There is no branch to
 * mispredict. */
DEVICE_INLINE void team_append_if(bool condition, uint32_t item, uint32_t *items, uint32_t *count,
                                  uint32_t capacity)
{
    items[MIN(*count, capacity)] = item;
    *count += condition;
}

#endif

DEVICE_INLINE Team get_search_team(void)
{
    Team team = {get_team_member(), TEAM_SIZE, nullptr};
    return team;
}

#define sync_team() synchronize_team(get_search_team())
#define sum_over_members(value) sum_over_team(get_search_team(), value)
#define min_over_members(value) (~max_over_team(get_search_team(), ~(uint64_t)(value)))

/* On the CPU, the largest team size gives each search a thread of its own. */
#define LAUNCH_SEARCH_TEAMS(step, team_count, ...)                                                           \
    LAUNCH_TEAMS(step, team_count, BACKEND_MEMORY_SPACE == MEMORY_GPU ? TEAM_SIZE : 1024, 0, __VA_ARGS__)

/* Distributes the indexes below `count` among the members. */
#define FOR_EACH_IN_TEAM(index, count)                                                                       \
    for (uint32_t index = get_team_member(); (index) < (count); (index) += TEAM_SIZE)

/* Evaluates `expression` in the first member, and returns its value to all. */
#define EVALUATE_ONCE(expression) sum_over_members(get_team_member() == 0 ? (uint64_t)(expression) : 0)

#endif
