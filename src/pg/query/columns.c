#include "pg/query/columns.h"

#include "catalog/pg_collation.h"
#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/formatting.h"
#include "utils/lsyscache.h"

int add_column_detail(const Input *input)
{
    StringInfoData list;
    initStringInfo(&list);
    ListCell *cell;
    foreach (cell, input->columns) {
        InputColumn *column = lfirst(cell);
        if (column->position < MAX_LISTED_COLUMNS)
            appendStringInfo(&list, "%s%s %s", list.len ? ", " : "", quote_identifier(column->name),
                             format_type_be(column->declared_type));
    }
    if (list_length(input->columns) > MAX_LISTED_COLUMNS)
        appendStringInfo(&list, " and %d more", list_length(input->columns) - MAX_LISTED_COLUMNS);
    return errdetail("Its columns are: %s.", list.len ? list.data : "none");
}

static InputColumn *require_unique_match(const Input *input, List *matches, const char *name)
{
    if (list_length(matches) > 1)
        ereport(ERROR, errcode(ERRCODE_AMBIGUOUS_COLUMN),
                errmsg("columns \"%s\" and \"%s\" of the input could both be \"%s\"",
                       ((InputColumn *)linitial(matches))->name, ((InputColumn *)lsecond(matches))->name,
                       name),
                add_column_detail(input), errhint("Pass a query that selects only one of them."));
    return matches ? linitial(matches) : nullptr;
}

/* Column names imported from a CSV header often keep the spaces around its commas. */
static char *trim_spaces(const char *name)
{
    size_t length = strlen(name += strspn(name, " "));
    while (length > 0 && name[length - 1] == ' ')
        length--;
    return pnstrdup(name, length);
}

static char *fold_case(const char *name)
{
    char *trimmed = trim_spaces(name);
    return str_tolower(trimmed, strlen(trimmed), DEFAULT_COLLATION_OID);
}

InputColumn *find_input_column(const Input *input, const char *name)
{
    List *matches = NIL;
    for (int pass = 0; pass < 2 && matches == NIL; pass++) {
        const char *expected = pass == 0 ? name : fold_case(name);
        ListCell *cell;
        foreach (cell, input->columns) {
            InputColumn *column = lfirst(cell);
            if (strcmp(pass == 0 ? column->name : fold_case(column->name), expected) == 0)
                matches = lappend(matches, column);
        }
    }
    return require_unique_match(input, matches, name);
}

static bool has_column_name(const InputColumn *column, const char *name)
{
    return pg_strcasecmp(trim_spaces(column->name), name) == 0;
}

List *list_columns_by_role(const Input *input, const char *name, const char *short_name)
{
    List *matches = NIL;
    ListCell *cell;
    foreach (cell, input->columns) {
        InputColumn *column = lfirst(cell);
        if (has_column_name(column, name) || (short_name && has_column_name(column, short_name)))
            matches = lappend(matches, column);
    }
    return matches;
}

InputColumn *find_column_by_role(const Input *input, const char *name, const char *short_name)
{
    return require_unique_match(input, list_columns_by_role(input, name, short_name), name);
}

bool is_number_type(Oid type)
{
    return type == FLOAT8OID || type == FLOAT4OID || type == INT8OID || type == INT4OID || type == INT2OID ||
           type == NUMERICOID || type == BOOLOID;
}

static int add_conversion_hint(const InputColumn *column)
{
    const char *name = quote_identifier(column->name);
    Oid element_type = get_element_type(column->type);
    char category;
    bool is_preferred;
    get_type_category_preferred(column->type, &category, &is_preferred);
    if (category == TYPCATEGORY_DATETIME || category == TYPCATEGORY_TIMESPAN)
        return errhint("Pass a query that converts it to seconds: extract(epoch FROM %s)", name);
    if (column->type == MONEYOID)
        return errhint("Pass a query that casts it: %s::numeric", name);
    if (OidIsValid(element_type) && is_number_type(getBaseType(element_type)))
        return errhint("Pass a query that selects one element, such as: %s[1]", name);
    const char *label_hint = psprintf(
        "For labels, pass a query that selects a boolean for each, such as: %s::text = 'label'", name);
    if (category == TYPCATEGORY_ENUM)
        return errhint("%s", label_hint);
    if (category == TYPCATEGORY_STRING)
        return errhint("%s\nFor numbers stored as text, pass a query that casts them: %s::numeric",
                       label_hint, name);
    return errhint("Pass a query that computes a number from it.");
}

void require_number_column(const InputColumn *column)
{
    if (!is_number_type(column->type))
        ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                errmsg("column \"%s\" is of type %s, not a number", column->name,
                       format_type_be(column->declared_type)),
                add_conversion_hint(column));
}
