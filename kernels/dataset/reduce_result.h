/* Shrinks a result to what its statement reads, before it leaves the device. */
#ifndef GPUGRAPH_REDUCE_RESULT_H
#define GPUGRAPH_REDUCE_RESULT_H

#include "common/selection.h"
#include "dataset/job.h"

/* With `can_replace_keys`, a result that uses few of the nodes gets a key list of its own. */
void reduce_result(Job *job, const Selection *selection, bool can_replace_keys);

#endif
