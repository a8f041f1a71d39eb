#include "pg/call/named_columns.h"

#include "pg/keys/keys.h"
#include "pg/query/columns.h"

InputColumn *require_named_column(const Input *input, const char *name, const char *argument)
{
    InputColumn *column = find_input_column(input, name);
    if (!column)
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
                errmsg("the input has no column \"%s\" for %s", name, argument), add_column_detail(input));
    return column;
}

InputColumn *find_option_column(const Call *call, const Input *input, const char *argument)
{
    const Argument *option = find_argument(call, argument);
    return option && !option->is_null
               ? require_named_column(input, format_datum(option->value, option->type), argument)
               : nullptr;
}
