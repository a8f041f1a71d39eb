/*
 * Steps that a team of lanes runs together, with fast scratch memory: part of a warp or a thread block with
 * shared memory on the GPU, and one lane with stack memory on the CPU.
 *
 *   LAUNCH_TEAMS(step, count, team_size, scratch_bytes, args...)    void step(i, Team team, args...)
 *
 * `team_size` is the GPU's lane count, a power of two up to 1024. team.scratch is uninitialized, is aligned
 * to 8 bytes, and has `scratch_bytes` <= get_max_scratch_bytes(). All lanes of a team must call these
 * together:
 *
 *   synchronize_team(team)         a barrier, after which each lane sees the others' writes
 *   sum_over_team(team, value)     return the result to every lane, and are barriers too
 *   max_over_team(team, value)
 *
 * These update scratch memory, and are atomic within a team:
 *
 *   add_in_team(address, value)         for a uint32_t; returns the previous value
 *   add_uint64_in_team(address, value)  the sum is valid after the next barrier
 *   claim_in_team(address, value)       stores `value` if the word is EMPTY_SLOT; returns the word's new
 * value
 */
#ifndef GPUGRAPH_TEAM_H
#define GPUGRAPH_TEAM_H

#include "backend/device.h"

#ifdef __CUDACC__
#include "backend/cuda/team.cuh"
#else
#include "backend/cpu/team.h"
#endif

/* Appends to a list in scratch memory if `is_accepted`. The list needs space for a rejected value too. */
DEVICE_INLINE void append_in_team(uint32_t *values, uint32_t *count, uint32_t value, bool is_accepted)
{
    if (BACKEND_MEMORY_SPACE == MEMORY_HOST || is_accepted) /* on the CPU, a branch is slower than a store */
        values[add_in_team(count, is_accepted)] = value;
}

#endif
