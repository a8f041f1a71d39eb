/* Formats hints that are complete, executable calls. */
#ifndef GPUGRAPH_PG_HINTS_H
#define GPUGRAPH_PG_HINTS_H

#include "pg/base/compat.h"

#include "pg/call/call.h"
#include "pg/keys/key_types.h"
#include "pg/query/input.h"

char *format_call(const Call *call);

/* The call as SQL, with the expression `sql` as the argument `name`, which is replaced or added. */
char *format_call_with_argument(const Call *call, const char *name, const char *sql);

/* The result of replace_input() as SQL. */
char *format_call_with_query(const Call *call, const Input *input, const char *select_list,
                             const char *condition);
const char *format_column_as(const InputColumn *column, const char *alias);
char *format_text_array(List *texts);

/* Raises an error, with a corrected call as its hint, unless `output_type` can represent `keys`. */
void check_output_type(const Call *call, Oid output_type, KeyType keys);

/* A copy of the call that reads SELECT select_list FROM input WHERE condition. `condition` may be NULL. */
Call replace_input(const Call *call, const Input *input, const char *select_list, const char *condition);

/* The call as SQL, with a key_type or start that can return `keys`. NULL if start cannot be converted. */
char *format_call_for_keys(const Call *call, Oid output_type, KeyType keys);

/* For a select list of replace_input(). These also work where the input repeats a column name. */
const char *format_column_reference(const Input *input, const InputColumn *column);
const char *format_select_item(const Input *input, const InputColumn *column, const char *alias);

char *format_column_names(List *columns);
char *format_type_sql(Oid type);

#endif
