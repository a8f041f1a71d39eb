/* An input argument: the name of a relation, or one read-only query. */
#ifndef GPUGRAPH_PG_INPUT_H
#define GPUGRAPH_PG_INPUT_H

#include "pg/base/compat.h"

#include "pg/query/binding.h"

#include "nodes/plannodes.h"

typedef struct InputColumn {
    char *name;
    int position;
    Oid declared_type;
    Oid type; /* with domains resolved */
    Oid collation;
    Oid cast_to;          /* if it is to be read as another type */
    bool is_null_literal; /* so its type is arbitrary */
    Oid origin_table;     /* if the column is a direct reference to a table's column */
    AttrNumber origin_column;
} InputColumn;

typedef struct Input {
    const char *argument; /* its parameter's name */
    const char *text;
    const char *from_sql; /* as a FROM item, for hints */
    Node *from;           /* the same, parsed */
    Query *query;         /* selects all columns; analyzed */
    List *columns;
    Binding binding;               /* with each relation that the text names */
    QueryEnvironment *environment; /* of the enclosing statement, or NULL */
} Input;

/* Parses and analyzes `text`, the value of the parameter named `argument`. `environment` may be NULL. */
Input *open_input(const char *argument, const char *text, Binding binding, QueryEnvironment *environment);
char *format_relation_input(Oid relation); /* locks it */
void require_any_select_privilege(const Input *input);

/*
 * Opens a text or regclass argument, or returns NULL if it is not a constant. Adds to `binding` the relations
 * that it names, with those of the calls nested in it.
 */
Input *open_constant_input(Node *expression, Binding *binding);

/* The analyzed query that selects the InputColumns `columns` from `input`. */
Query *select_columns(const Input *input, List *columns, bool is_distinct);

#endif
