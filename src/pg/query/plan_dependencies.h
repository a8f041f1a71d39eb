/* Gives the enclosing statement the locks, invalidations and parallel restrictions of a call's input. */
#ifndef GPUGRAPH_PG_PLAN_DEPENDENCIES_H
#define GPUGRAPH_PG_PLAN_DEPENDENCIES_H

#include "pg/base/compat.h"

#include "pg/query/input.h"

#include "nodes/pathnodes.h"

void add_input_dependencies(PlannerInfo *root, const Input *input);
void install_dependency_hook(void);

#endif
