/* One shortest route from each start to each target. paths/pair_searches.c has the requirements. */
#include "dataset/job.h"
#include "dataset/operations.h"
#include "graph/paths/pair_searches.h"

static void run_route(Job *job)
{
    run_pair_searches(job, true);
}

DEFINE_KERNEL(route, run_route, nullptr);
