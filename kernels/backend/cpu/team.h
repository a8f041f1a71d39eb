/* Teams of one lane on CPU threads: the OpenMP side of team.h. */
#ifndef GPUGRAPH_CPU_TEAM_H
#define GPUGRAPH_CPU_TEAM_H

#include "backend/device.h"

#define EMPTY_SLOT UINT32_MAX

typedef struct Team {
    uint32_t lane, size;
    void *scratch;
} Team;

static inline size_t get_max_scratch_bytes(void)
{
    return (size_t)768 << 10;
}

DEVICE_INLINE void synchronize_team(Team)
{
}

DEVICE_INLINE uint64_t sum_over_team(Team, uint64_t value)
{
    return value;
}

DEVICE_INLINE uint64_t max_over_team(Team, uint64_t value)
{
    return value;
}

DEVICE_INLINE uint32_t add_in_team(uint32_t *address, uint32_t value)
{
    *address += value;
    return *address - value;
}

DEVICE_INLINE void add_uint64_in_team(uint64_t *address, uint64_t value)
{
    *address += value;
}

/* Without a branch, which would be unpredictable. */
DEVICE_INLINE uint32_t claim_in_team(uint32_t *address, uint32_t value)
{
    return *address &= value | -(uint32_t)(*address != EMPTY_SLOT);
}

/* `team_size` is a measure of a step's cost, so it determines the grain. */
#define LAUNCH_TEAMS(step, count, team_size, scratch_bytes, ...)                                             \
    PARALLEL_FOR(count, select_threshold(1024 / (team_size), 1), , {                                         \
        uint64_t scratch_[(scratch_bytes) / sizeof(uint64_t) + 1];                                           \
        FOR_EACH_INDEX step(i_, (Team){0, 1, scratch_}, __VA_ARGS__);                                        \
    })

#endif
