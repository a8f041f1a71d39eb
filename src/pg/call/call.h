/* One call of a SQL function. Arguments are read by name, so that one C function serves every overload. */
#ifndef GPUGRAPH_PG_CALL_H
#define GPUGRAPH_PG_CALL_H

#include "pg/base/compat.h"

#include "common/descriptor.h"
#include "pg/query/binding.h"
#include "pg/query/input.h"

typedef struct Argument {
    const char *name;
    Oid type;
    Datum value;
    bool is_null;
    bool is_in_statement; /* and not in a view that the statement reads */
    bool is_correlated;   /* can have another value each time the statement makes the call */
    Binding binding;      /* of an input */
    const char *hint_sql; /* replaces the value in a hint, unless it is NULL */
} Argument;

#define MAX_ARGUMENTS 16

typedef struct Call {
    Oid function;
    uint32 algorithm_id;
    const Algorithm *algorithm;
    int argument_count;
    Argument arguments[MAX_ARGUMENTS];
    QueryEnvironment *environment; /* of the enclosing statement, or NULL */
    EState *estate;                /* likewise */
} Call;

/* False if `function` is not an algorithm. Otherwise call set_call_argument() for each argument. */
bool describe_call(Call *call, Oid function);
void set_call_argument(Call *call, int index, const Node *expression, Datum value, bool is_null);
const Argument *find_argument(const Call *call, const char *name); /* NULL if this overload has none */

/* Like find_argument(), but raises an error if the value is SQL NULL. */
const Argument *require_argument(const Call *call, const char *name);
Input *open_call_input(const Call *call, const char *name);

/* Whether the statement can make this call again with other arguments but the same first input. */
bool is_repeated_with_constant_input(const Call *call);

#endif
