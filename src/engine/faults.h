/* Fault injection for tests: SET gpugraph.fault = 'phase:action'. Compiled in only by `make FAULTS=1`. */
#ifndef GPUGRAPH_ENGINE_FAULTS_H
#define GPUGRAPH_ENGINE_FAULTS_H

#include "dataset/job.h"

#ifdef GPUGRAPH_FAULTS
void inject_fault(Phase phase);
#else
#define inject_fault(phase) ((void)0)
#endif

#endif
