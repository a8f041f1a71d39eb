/* A result as a parallel worker finds it in the plan's shared memory. */
#ifndef GPUGRAPH_PG_SHARED_RESULT_H
#define GPUGRAPH_PG_SHARED_RESULT_H

#include "pg/base/compat.h"

#include "common/build_id.h"
#include "common/size_limits.h"
#include "pg/ipc/shared_file.h"
#include "pg/keys/keys.h"
#include "pg/result/result.h"

/* Its pointers are the leader's. */
typedef struct SharedResult {
    BuildId build_id;
    SharedFile array_file;
    SharedFile datum_file; /* unmapped if no column has datums for keys */
    CallResult result;
    Keys keys[MAX_RESULT_COLUMNS]; /* of each column */
    size_t datum_offsets[MAX_RESULT_COLUMNS];
} SharedResult;

/* `result` must have been requested as shared. Both functions allocate in the current memory context. */
SharedResult *share_result(const CallResult *result, TupleDesc tuple_descriptor);
CallResult *attach_result(const SharedResult *shared, TupleDesc tuple_descriptor);

#endif
