/* A numbered graph and its memoized views in one memory space, held between jobs. */
#ifndef GPUGRAPH_GRAPH_COPY_H
#define GPUGRAPH_GRAPH_COPY_H

#include "dataset/dataset.h"
#include "dataset/job.h"
#include "runtime/memory.h"

/* Its blocks survive release_all_blocks(). All zeros is no copy. */
typedef struct GraphCopy {
    bool is_present;
    size_t bytes;
    Dataset dataset;
    GraphViews views;
} GraphCopy;

/* Both leave their source empty. Detaching drops starts, targets and any view only this job can use. */
void detach_graph(GraphCopy *copy, Job *job);
void attach_graph(Job *job, GraphCopy *copy);

/* Gives the job its own blocks in `space`. After an error, the job is unchanged. */
void attach_graph_clone(Job *job, const GraphCopy *copy, MemorySpace space);

/* Moves the memoized strong components of `source` to the host copy `destination`, if that has none. */
void transfer_components(GraphCopy *destination, GraphCopy *source);

void release_graph_views(Job *job);
void release_graph_copy(GraphCopy *copy);

/* Of the job's dataset, with or without its views. */
size_t count_graph_bytes(const Job *job, bool includes_views);

#endif
