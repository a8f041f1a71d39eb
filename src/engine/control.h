/* The shared Control block, which open_channel() maps. */
#ifndef GPUGRAPH_ENGINE_CONTROL_H
#define GPUGRAPH_ENGINE_CONTROL_H

#include "common/protocol.h"

#include <string.h>

extern Control *control;

/* Whether gpugraph.fault is `fault`. Always false without FAULTS=1. */
static inline bool is_fault_set([[maybe_unused]] const char *fault)
{
#ifdef GPUGRAPH_FAULTS
    return strncmp(control->request.settings.fault, fault, sizeof control->request.settings.fault) == 0;
#else
    return false;
#endif
}

#endif
