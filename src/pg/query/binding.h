/*
 * Maps the names in an input's text to relations. A binding is fixed when a view is defined or a statement is
 * planned, and is passed to the executor as comments before the text, so it works for every kind of scan. A
 * forged binding grants no privilege: it only selects relations that the caller could have named.
 */
#ifndef GPUGRAPH_PG_BINDING_H
#define GPUGRAPH_PG_BINDING_H

#include "pg/base/compat.h"

typedef struct Binding {
    const char *search_path; /* NULL for the current setting */
    List *relation_names;    /* as written in the text, quoted; Strings */
    List *relation_oids;     /* of each name */
    List *cte_names;         /* of the enclosing query, which the input must not reference; Strings */
    bool is_stored;          /* in a view, so the CTE names of the query that reads the view are ignored */
} Binding;

char *encode_binding(const Binding *binding);

/* Returns the text after the binding. Of several bindings in a row, the last search_path applies. */
const char *decode_binding(const char *text, Binding *binding);

/* A text expression for `input` with `binding` in front of any that it has. */
Node *prepend_binding(Node *input, const Binding *binding);
Node *make_bound_constant(const char *input, const Binding *binding, int location);

void add_bound_relation(Binding *binding, const char *name, Oid relation);
Oid find_bound_relation(const Binding *binding, const char *name); /* InvalidOid if there is none */

/* Sets search_path, unless it is NULL. Returns the level for restore_search_path(). */
int override_search_path(const char *search_path);
void restore_search_path(int nest_level);

#endif
