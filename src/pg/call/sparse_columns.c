#include "pg/call/sparse_columns.h"

#include "pg/call/hints.h"
#include "pg/query/column_names.h"
#include "pg/query/columns.h"

typedef struct Role {
    const char *name;
    const char *const *words; /* that suggest the role in another name */
} Role;

static const char *const row_words[] = {"row", "rows", "rowid", "i", nullptr};
static const char *const column_words[] = {"col", "cols", "colid", "column", "feature", "j", nullptr};
static const char *const entry_words[] = {"value", "val", "weight", nullptr};
static const char *const response_words[] = {"value", "val", "y", "response", nullptr};

static const Role matrix_roles[] = {{"row_id", row_words}, {"col_id", column_words}, {"value", entry_words}};
static const Role response_roles[] = {{"row_id", row_words}, {"value", response_words}};

/* The last role is the value, which cannot be an identifier. A name can match several roles. */
static bool can_have_role(const InputColumn *column, const Role *roles, int role_count, int role)
{
    if (has_word_in_column_name(column, roles[role].words))
        return true;
    for (int other = 0; other < role_count; other++)
        if (has_word_in_column_name(column, roles[other].words))
            return false;
    return role < role_count - 1 || !has_identifier_name(column);
}

/* The column with the role's name, or else the only one whose name suggests it, or else NULL. */
static InputColumn *find_suggested_column(const Input *input, List *candidates, Role role)
{
    List *matches = NIL;
    ListCell *cell;
    foreach (cell, candidates)
        if (has_word_in_column_name(lfirst(cell), role.words))
            matches = lappend(matches, lfirst(cell));
    InputColumn *named = find_column_by_role(input, role.name, nullptr);
    return named ? named : list_length(matches) == 1 ? linitial(matches) : nullptr;
}

/* Hints a complete call if the names are unambiguous. Otherwise the error's detail lists the columns. */
static int add_column_hint(const Call *call, const Input *input, List *candidates, const Role *roles,
                           int role_count, const InputColumn *weight)
{
    List *chosen = NIL, *unused = list_copy(candidates);
    for (int role = 0; role < role_count; role++) {
        chosen = lappend(chosen, find_suggested_column(input, unused, roles[role]));
        unused = list_delete_ptr(unused, llast(chosen));
    }
    StringInfoData select_list;
    initStringInfo(&select_list);
    for (int role = 0; role < role_count; role++) {
        const InputColumn *column = list_nth(chosen, role);
        if (!column && list_length(unused) == 1 && can_have_role(linitial(unused), roles, role_count, role)) {
            column = linitial(unused);
            unused = NIL;
        }
        if (!column || (role == role_count - 1 && !is_number_type(column->type)))
            return errhint("Pass a query that gives the columns those names with AS.");
        appendStringInfo(&select_list, "%s%s", role ? ", " : "", format_column_as(column, roles[role].name));
    }
    if (weight)
        appendStringInfo(&select_list, ", %s", format_column_as(weight, "weight"));
    return errhint("Choose the columns, as in: %s",
                   format_call_with_query(call, input, select_list.data, nullptr));
}

/* By name, or else by position if no name contradicts that. `weight` is not among the candidates. */
static List *find_role_columns(const Call *call, const Input *input, const Role *roles, int role_count,
                               InputColumn *weight)
{
    List *candidates = list_delete_ptr(list_copy(input->columns), weight), *named = NIL;
    bool is_positional = list_length(candidates) == role_count;
    StringInfoData role_names;
    initStringInfo(&role_names);
    for (int role = 0; role < role_count; role++) {
        named = lappend(named, find_column_by_role(input, roles[role].name, nullptr));
        is_positional = is_positional && can_have_role(list_nth(candidates, role), roles, role_count, role);
        appendStringInfo(&role_names, "%s%s", role ? ", " : "", roles[role].name);
    }
    bool is_named = !list_member_ptr(named, nullptr);
    if (!is_named && !is_positional)
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
                errmsg("%s needs the columns %s, by name or as its only columns in that order",
                       input->argument, role_names.data),
                add_column_detail(input),
                add_column_hint(call, input, candidates, roles, role_count, weight));
    List *columns = is_named ? named : candidates;
    require_number_column(llast(columns));
    return columns;
}

List *find_matrix_columns(const Call *call, const Input *input)
{
    List *columns = find_role_columns(call, input, matrix_roles, lengthof(matrix_roles), nullptr);
    const InputColumn *weight = find_column_by_role(input, "weight", nullptr);
    if (weight && !list_member_ptr(columns, weight))
        ereport(ERROR, errcode(ERRCODE_AMBIGUOUS_COLUMN),
                errmsg("matrix has a column \"%s\", but row weights are read from y", weight->name),
                add_column_detail(input),
                errhint("Give y a column \"weight\" to weight the rows, and select only row_id, col_id and "
                        "value for matrix."));
    return columns;
}

List *find_response_columns(const Call *call, const Input *input)
{
    InputColumn *weight = find_column_by_role(input, "weight", nullptr);
    List *columns = find_role_columns(call, input, response_roles, lengthof(response_roles), weight);
    if (!weight)
        return columns;
    require_number_column(weight);
    return lappend(columns, weight);
}
