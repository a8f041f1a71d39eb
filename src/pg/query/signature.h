/* Recognizes calls of the algorithms in catalogs and query trees. */
#ifndef GPUGRAPH_PG_SIGNATURE_H
#define GPUGRAPH_PG_SIGNATURE_H

#include "pg/base/compat.h"

#define NO_ALGORITHM (-1)

/* The index in `algorithms`, or NO_ALGORITHM. The C symbol identifies it, even after a rename. */
int find_algorithm(Oid function);

typedef struct InputArgument {
    FuncExpr *call;
    int parameter_index;
    Node **expression; /* may be replaced */
    List *cte_names;   /* the CTEs in scope at the call, as Strings */
} InputArgument;

/* Calls `visit` for each input argument of each call in the analyzed query, at any depth. */
void visit_input_arguments(Query *query, void (*visit)(const InputArgument *, void *), void *context);

#endif
