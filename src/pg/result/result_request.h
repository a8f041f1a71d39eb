/* What a scan needs of a call's result. */
#ifndef GPUGRAPH_PG_RESULT_REQUEST_H
#define GPUGRAPH_PG_RESULT_REQUEST_H

#include "pg/base/compat.h"

#include "common/descriptor.h"
#include "common/key_format.h"
#include "common/selection.h"
#include "pg/call/task.h"
#include "pg/result/pushdown.h"

/* All zeros requests every row and column, in the backend's own memory. */
typedef struct ResultRequest {
    Selection selection;
    KeyFormat operand_formats[MAX_PREDICATES]; /* the key format that each predicate assumes, if any */
    bool is_shared;                            /* with parallel workers */
} ResultRequest;

/* Evaluates the operands of `clauses`, which push_down_filters() returned, in the plan node `state`. */
void fill_result_request(ResultRequest *request, const Pushdown *pushdown, List *clauses,
                         const Algorithm *algorithm, PlanState *state);

/* The request's selection, without the predicates on keys that the task sends in another format. */
void adapt_selection(Selection *selection, const ResultRequest *request, const Task *task);

#endif
