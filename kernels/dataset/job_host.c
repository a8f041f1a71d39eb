/* The parts of job.h that are the same on both back ends. */
#include "common/schema.h"
#include "dataset/dataset.h"
#include "dataset/job.h"
#include "dataset/result.h"
#include "runtime/memory.h"
#include "runtime/owner.h"

void move_job(Job *job, MemorySpace memory_space)
{
    for (KeySpace *space = job->dataset->spaces; space < job->dataset->spaces + SPACE_COUNT; space++) {
        RELEASE(space->slots); /* may contain a partly inserted batch */
        space->slots = nullptr;
        space->slot_count = 0;
    }
    job->result = (Result){};
    Owner *const owners[] = {&job->dataset->owner, &job->graph.owner, &job->workspace.owner};
    move_owned_blocks(owners, sizeof owners / sizeof owners[0], memory_space);
}
