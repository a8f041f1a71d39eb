/* Binds the inputs of a view's calls to the relations that they name under the current search_path. */
#ifndef GPUGRAPH_PG_VIEW_BINDING_H
#define GPUGRAPH_PG_VIEW_BINDING_H

#include "pg/base/compat.h"

typedef struct ViewBinder {
    Oid extension_schema;
    bool is_new_view;
    bool has_changed;       /* output: whether an input was not bound yet */
    Oid temporary_relation; /* output: one that an input names, if any */
} ViewBinder;

void bind_view_inputs(Query *query, ViewBinder *binder);

#endif
