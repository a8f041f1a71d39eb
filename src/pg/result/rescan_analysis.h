/* Decides from a plan's shape whether a node's rows can be needed again after its last one. */
#ifndef GPUGRAPH_PG_RESCAN_ANALYSIS_H
#define GPUGRAPH_PG_RESCAN_ANALYSIS_H

#include "pg/base/compat.h"

bool can_be_rescanned(const PlanState *state);

#endif
