/* A separate weighted search from each start, for gpu_distances and gpu_route. */
#ifndef GPUGRAPH_PAIR_SEARCHES_H
#define GPUGRAPH_PAIR_SEARCHES_H

#include "dataset/job.h"

/* Runs the whole job, which has SearchOptions, and adds the columns of either function. */
void run_pair_searches(Job *job, bool are_routes);

#endif
