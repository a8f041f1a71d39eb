/* The progress notices of a long call. */
#ifndef GPUGRAPH_PG_PROGRESS_H
#define GPUGRAPH_PG_PROGRESS_H

#include "pg/base/compat.h"

#include "common/descriptor.h"
#include "common/protocol.h"

bool is_progress_due(const Control *control);

/* Sends a notice if one is due. `is_reading` is whether the input is still being read. */
void report_progress(Control *control, bool is_reading);

/* The engine can write to `control`, so the id is reduced to the valid range. */
static inline const Algorithm *get_requested_algorithm(const Control *control)
{
    return algorithms[control->request.algorithm_id % algorithm_count];
}

#endif
