/* Resolves the relation names in an input's raw parse tree. */
#ifndef GPUGRAPH_PG_INPUT_NAMES_H
#define GPUGRAPH_PG_INPUT_NAMES_H

#include "pg/base/compat.h"

#include "pg/query/binding.h"

/*
 * Locks each relation that `from` names, adds it to `binding`, and replaces the name by the relation's
 * current qualified name. Names that do not exist are left for parse analysis to report. `environment` has
 * a trigger's transition tables, and may be NULL.
 */
void resolve_relation_names(Node *from, Binding *binding, QueryEnvironment *environment);

/* Raises an error if `name` is in `cte_names` or is a transition table. An input can read neither. */
void reject_outer_name(char *name, List *cte_names, QueryEnvironment *environment);

/* Locks the relation, and returns its qualified name. */
RangeVar *lock_relation_name(Oid relation);

#endif
