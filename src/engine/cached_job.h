/* Connects a job to the graph that the call's request selects in the graph store. */
#ifndef GPUGRAPH_ENGINE_CACHED_JOB_H
#define GPUGRAPH_ENGINE_CACHED_JOB_H

#include "dataset/job.h"

/*
 * Replaces the job's dataset, which has only numbered starts and targets, and chooses its device. The job
 * owns the new dataset if that was derived from the graph. `options` is the writable form of the job's.
 * Returns the node count that reading the input would give.
 */
size_t load_cached_job(Job *job, void *options);

/* Stores the dataset of a job that has read its input and finished. */
void store_finished_job(Job *job);

#endif
