#include "common/descriptor.h"

#include <string.h>

#define LIST_ALGORITHM(name) &name##_algorithm,
const Algorithm *const algorithms[] = {FOR_EACH_ALGORITHM(LIST_ALGORITHM)};
const uint32_t algorithm_count = sizeof algorithms / sizeof algorithms[0];

int count_options(const Algorithm *algorithm)
{
    int count = 0;
    while (count < MAX_OPTIONS && algorithm->options[count].name)
        count++;
    return count;
}

int count_result_columns(const Algorithm *algorithm)
{
    int count = 0;
    while (count < MAX_RESULT_COLUMNS && algorithm->results[count].name)
        count++;
    return count;
}

int count_inputs(const Algorithm *algorithm)
{
    int count = 0;
    while (count < MAX_TABLES && algorithm->tables[count].input_parameter)
        count++;
    return count;
}

const TableDescriptor *find_table(const Algorithm *algorithm, TableRole role)
{
    for (const TableDescriptor *table = algorithm->tables; table < algorithm->tables + MAX_TABLES; table++)
        if (table->role == role && table->columns[0].role != ROLE_NONE)
            return table;
    return nullptr;
}

const ColumnDescriptor *find_table_column(const Algorithm *algorithm, TableRole table_role, ColumnRole role)
{
    const TableDescriptor *table = find_table(algorithm, table_role);
    for (int c = 0; table && c < MAX_TABLE_COLUMNS; c++)
        if (table->columns[c].role == role)
            return &table->columns[c];
    return nullptr;
}

const OptionDescriptor *find_option(const Algorithm *algorithm, const char *name)
{
    for (int i = 0; i < count_options(algorithm); i++)
        if (strcmp(algorithm->options[i].name, name) == 0)
            return &algorithm->options[i];
    return nullptr;
}

const ResultDescriptor *find_result_of_type(const Algorithm *algorithm, ResultType type)
{
    for (int c = 0; c < count_result_columns(algorithm); c++)
        if (algorithm->results[c].type == type)
            return &algorithm->results[c];
    return nullptr;
}

const ResultDescriptor *get_result_descriptor(const Algorithm *algorithm, int column)
{
    static const ResultDescriptor group = {"grp", RESULT_KEY_TEXT, SPACE_GROUPS, false};
    return column >= 0 && column < count_result_columns(algorithm) ? &algorithm->results[column] : &group;
}

TableSchema resolve_schema(const Algorithm *algorithm, TableRole role, RoleSet optional_roles)
{
    const TableDescriptor *table = find_table(algorithm, role);
    TableSchema schema = {};
    for (int c = 0; table && c < MAX_TABLE_COLUMNS && table->columns[c].role != ROLE_NONE; c++) {
        const ColumnDescriptor *column = &table->columns[c];
        if (!column->is_required && !(optional_roles & ROLE_BIT(column->role)))
            continue;
        schema.roles |= ROLE_BIT(column->role);
        if (column->key_space != SPACE_NONE) {
            schema.key_roles[schema.key_count] = column->role;
            schema.key_spaces[schema.key_count++] = column->key_space;
        } else {
            schema.min_width++;
            schema.max_width += column->role == ROLE_TERMS ? MAX_TERMS : 1;
        }
    }
    if (table && algorithm->is_groupable && optional_roles & ROLE_BIT(ROLE_GROUP)) {
        schema.roles |= ROLE_BIT(ROLE_GROUP);
        schema.key_roles[schema.key_count] = ROLE_GROUP;
        schema.key_spaces[schema.key_count++] = SPACE_GROUPS;
    }
    return schema;
}

double load_option(const OptionDescriptor *option, const void *options)
{
    const char *field = (const char *)options + option->offset;
    if (option->type <= OPTION_INTERVAL)
        return *(const double *)field;
    return option->type == OPTION_INT32 ? *(const int32_t *)field : *(const uint8_t *)field;
}

void store_option(const OptionDescriptor *option, void *options, double value)
{
    char *field = (char *)options + option->offset;
    if (option->type <= OPTION_INTERVAL)
        *(double *)field = value;
    else if (option->type == OPTION_INT32)
        *(int32_t *)field = (int32_t)value;
    else
        *(uint8_t *)field = (uint8_t)value;
}

bool is_in_option_range(const OptionDescriptor *option, double value)
{
    return value >= option->min_value && value <= option->max_value;
}
