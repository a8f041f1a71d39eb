/* Strong components, for the algorithms that use the condensation. */
#ifndef GPUGRAPH_SCC_H
#define GPUGRAPH_SCC_H

#include "dataset/job.h"

/* Each node's component, as its smallest member. Memoized in the job; ends the build phase. */
uint32_t *find_strong_components(Job *job);

#endif
