/* The filters, sort order and limit of a statement that the engine can apply to a call's result. */
#ifndef GPUGRAPH_PG_PUSHDOWN_H
#define GPUGRAPH_PG_PUSHDOWN_H

#include "pg/base/compat.h"

#include "common/descriptor.h"
#include "common/selection.h"

#include "nodes/pathnodes.h"

/* Values of one class compare with each other as their order codes or key words do. */
typedef enum ValueClass {
    CLASS_NONE,
    CLASS_INTEGER,
    CLASS_FLOAT,
    CLASS_BOOL,
    CLASS_TEXT,
    CLASS_UUID
} ValueClass;

/* Without pointers, so that a plan can store it as bytes. */
typedef struct Pushdown {
    uint32 predicate_count, sort_key_count;
    uint64 max_row_count;
    Predicate predicates[MAX_PREDICATES]; /* without operands, which execution evaluates */
    SortKey sort_keys[MAX_SORT_KEYS];
} Pushdown;

ValueClass get_value_class(Oid type);

/* Returns an operator expression for each predicate that it adds, with the column as the left argument. */
List *push_down_filters(Pushdown *pushdown, const RelOptInfo *relation, const Algorithm *algorithm);

/* False, with no change, unless the engine can sort by all of `pathkeys`. */
bool push_down_order(Pushdown *pushdown, List *pathkeys, const RelOptInfo *relation,
                     const Algorithm *algorithm);

/* Call after push_down_filters(). False, with no change, unless nothing but a sort precedes the LIMIT. */
bool push_down_limit(Pushdown *pushdown, const PlannerInfo *root, const RelOptInfo *relation,
                     const Algorithm *algorithm);

void explain_pushdown(const Pushdown *pushdown, List *clauses, List *column_names, Plan *plan,
                      List *ancestors, ExplainState *explain);

/* True if the expression has one value throughout an execution, with no help from other plan nodes. */
bool is_fixed_expression(Node *expression);

#endif
