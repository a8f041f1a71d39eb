/*
 * The graphs that the engine keeps between calls. Each has a copy on the host, on the GPU, or both. The
 * call's own graph is checked out into its job, and the others are evicted whenever memory is short.
 */
#ifndef GPUGRAPH_ENGINE_GRAPH_STORE_H
#define GPUGRAPH_ENGINE_GRAPH_STORE_H

#include "common/protocol.h"
#include "dataset/graph_copy.h"
#include "dataset/job.h"
#include "runtime/memory.h"

/* Drops the graphs that are no longer valid, and selects the call's. False if it is to be loaded but absent.
 */
bool begin_store_request(const Request *request);
void end_store_request(void);

/* The selected graph's copy in `space`, or nullptr. */
const GraphCopy *find_graph_copy(MemorySpace space);

/* Clones the other copy if there is none in `space`. */
void check_out_graph(Job *job, MemorySpace space);

/* `space` has the job's blocks. Evicts what exceeds gpugraph.cache_size, beginning with the job's views. */
void check_in_graph(Job *job, MemorySpace space);

/* Whether check_in_graph() would keep the job's dataset. */
bool can_store_graph(const Job *job);

void drop_graph_copy(MemorySpace space);
void drop_all_graphs(void);

/* Returns when a command can be read, and until then gives the other graphs up to an engine that waits. */
void yield_graphs_until_command(void);

/* For an idle engine. A graph that does not fit in host memory is dropped. */
void move_graphs_to_host(void);

#endif
