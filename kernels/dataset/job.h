/*
 * One algorithm's work on a dataset. An operation can fail on the GPU and be repeated on the CPU, so it
 * changes the job only once its allocations have succeeded.
 */
#ifndef GPUGRAPH_JOB_H
#define GPUGRAPH_JOB_H

#include "backend/csr_matrix.h"
#include "common/schema.h"
#include "dataset/csr_properties.h"
#include "dataset/dataset.h"
#include "dataset/result.h"
#include "runtime/memory.h"
#include "runtime/owner.h"

#define MAX_CSR_VIEWS 12
#define MAX_JOB_CSR_VIEWS 4 /* the others are for the views of earlier jobs on a cached graph */
#define WORKSPACE_STATE_BYTES 512

typedef enum Phase {
    PHASE_START,
    PHASE_READ,
    PHASE_BUILD,
    PHASE_COMPUTE,
    PHASE_REPLY,
    PHASE_COUNT
} Phase;

typedef struct CsrView {
    CsrProperties properties;
    bool has_input_weights;
    Csr csr; /* unused while its offsets are NULL */
} CsrView;

/* What is derived from the edge table and memoized (graph.h). */
typedef struct GraphViews {
    Owner owner;
    CsrView views[MAX_CSR_VIEWS];
    uint32_t *strong_components;
    uint32_t *key_ranks; /* of each node; NULL until reorder_nodes() changes the order of the ids */
} GraphViews;

/* What an algorithm keeps from one operation to the next, and across a CPU fallback. */
typedef struct Workspace {
    Owner owner;
    /* Of a dataset that the job does not own. A copy without a schema is unused. */
    Table table_copies[TABLE_ROLE_COUNT];
    alignas(8) char state[WORKSPACE_STATE_BYTES];
} Workspace;

typedef struct Job {
    uint32_t algorithm_id;
    const void *options; /* the algorithm's own struct */
    Dataset *dataset;
    bool owns_dataset;                                     /* if not, it never changes */
    bool ignores_weights, ignores_edge_ids, ignores_times; /* which a cached graph has for other calls */
    GraphViews graph;
    Workspace workspace;
    Result result;
    uint64_t *iteration_count; /* in shared memory, for progress reports */
    void (*enter_phase)(Phase phase);
} Job;

/* The algorithm's state, initially zero. Its pointers must be registered with the workspace's owner. */
#define GET_WORKSPACE_STATE(job, Type)                                                                       \
    ({                                                                                                       \
        static_assert(sizeof(Type) <= WORKSPACE_STATE_BYTES);                                                \
        (Type *)(job)->workspace.state;                                                                      \
    })

#ifdef __cplusplus
extern "C" {
#endif

/* Moves everything that the job and its dataset own, and discards any result. */
void move_job(Job *job, MemorySpace memory_space);

#ifdef __cplusplus
}
#endif

static inline const Table *get_table(const Job *job, TableRole role)
{
    const Table *copy = &job->workspace.table_copies[role];
    return copy->schema.roles ? copy : &job->dataset->tables[role];
}

static inline uint32_t get_id_count(const Job *job, KeySpaceId space)
{
    return job->dataset->spaces[space].id_count;
}

/* The dataset's own table if the job owns it, and otherwise a copy, which get_table() then returns too. */
Table *get_writable_table(Job *job, TableRole role);

/* Frees a table that the algorithm has finished with, if the job owns it. */
void discard_table(Job *job, TableRole role);

/* Ends the build phase: the input is resident in the form that the algorithm starts from. */
void begin_computing(Job *job);

#endif
