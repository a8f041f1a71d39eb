/*
 * Prints the CREATE FUNCTION statements of the descriptors: those that the current SQL version adds or, with
 * --all, every one. `make sql` writes the former into the upgrade script.
 *
 * An algorithm is overloaded for each way to pass its inputs and keys, because a polymorphic parameter can
 * have no default, and regclass does not cast to text implicitly.
 */
#include "common/descriptor.h"
#include "common/schema.h"

#include <stdio.h>
#include <string.h>

#define CURRENT_VERSION SQL_0_2_0

typedef struct KeyForm {
    const char *parameter; /* follows the inputs */
    const char *result_type;
    SqlVersion since;
} KeyForm;

static const KeyForm without_keys[] = {{"", "", SQL_0_1_0}, {}};
static const KeyForm with_key_type[] = {
    {"", "bigint", SQL_0_1_0}, {", key_type anyelement", "anyelement", SQL_0_1_0}, {}};

/* A text option in this position would take f('edges', NULL::text), so an unused parameter precedes it. */
static const KeyForm before_text_option[] = {
    {", key_type cstring", "bigint", SQL_0_2_0}, {", key_type anyelement", "anyelement", SQL_0_2_0}, {}};

/* Without the narrower integer types, an integer start would be ambiguous. */
static const KeyForm with_start[] = {
    {", start bigint", "bigint", SQL_0_1_0},
    {", start smallint[]", "bigint", SQL_0_1_0},
    {", start integer[]", "bigint", SQL_0_1_0},
    {", start anyarray", "anyelement", SQL_0_1_0},
    {", start smallint", "bigint", SQL_0_2_0},
    {", start integer", "bigint", SQL_0_2_0},
    {", start text", "text", SQL_0_2_0},
    {", start anynonarray", "anynonarray", SQL_0_2_0},
    {},
};

static const char *const option_types[] = {
    [OPTION_FLOAT64] = "float8",         [OPTION_INT32] = "integer",     [OPTION_BOOL] = "boolean",
    [OPTION_DIRECTION] = "text",         [OPTION_COLUMN_NAME] = "text",  [OPTION_COLUMN_NAMES] = "text[]",
    [OPTION_FLOAT64_ARRAY] = "float8[]", [OPTION_INTERVAL] = "interval",
};

static const char *const result_types[] = {
    [RESULT_KEY_TEXT] = "text", [RESULT_TERM] = "text",      [RESULT_INT32] = "integer",
    [RESULT_INT64] = "bigint",  [RESULT_FLOAT64] = "float8", [RESULT_FLOAT64_ARRAY] = "float8[]",
    [RESULT_BOOL] = "boolean",
};

typedef struct Overload {
    const Algorithm *algorithm;
    unsigned regclass_inputs; /* a bit for each input */
    const KeyForm *keys;
    bool is_grouped;
    bool has_any_target; /* instead of a text one, which untyped literals and parameters resolve to */
} Overload;

static const ColumnDescriptor *find_target(const Algorithm *algorithm)
{
    return find_table_column(algorithm, TABLE_TARGETS, ROLE_NODE);
}

typedef enum SignatureForm {
    SIGNATURE_WITH_DEFAULTS,
    SIGNATURE_WITH_NAMES,
    SIGNATURE_RELEASED /* only the types, without the options that the current version adds */
} SignatureForm;

static void print_parameters(Overload overload, SignatureForm form)
{
    const Algorithm *algorithm = overload.algorithm;
    bool has_names = form != SIGNATURE_RELEASED;
    for (int i = 0; i < count_inputs(algorithm); i++)
        printf("%s%s%s%s", i > 0 ? ", " : "(", has_names ? algorithm->tables[i].input_parameter : "",
               has_names ? " " : "", overload.regclass_inputs >> i & 1 ? "regclass" : "text");
    const char *keys = overload.keys->parameter;
    if (*keys)
        printf(has_names ? "%s" : ",%s", has_names ? keys : strrchr(keys, ' '));
    if (overload.keys == before_text_option && form == SIGNATURE_WITH_DEFAULTS)
        printf(" DEFAULT NULL");
    const ColumnDescriptor *target = find_target(algorithm);
    if (target)
        printf(", target %s", overload.has_any_target ? "\"any\"" : "text");
    /* With a default in both overloads, a call without a target would be ambiguous. */
    if (target && !target->is_required && !overload.has_any_target && form == SIGNATURE_WITH_DEFAULTS)
        printf(" DEFAULT NULL");
    if (overload.is_grouped) /* as text, it would take the position of key_type in f('edges', NULL::text) */
        printf(", group_by cstring");
    for (int i = 0; i < count_options(algorithm); i++) {
        const OptionDescriptor *option = &algorithm->options[i];
        if (has_names)
            printf(", %s %s", option->name, option_types[option->type]);
        else if (option->since != CURRENT_VERSION)
            printf(", %s", option_types[option->type]);
        if (form == SIGNATURE_WITH_DEFAULTS && option->default_sql)
            printf(" DEFAULT %s", option->default_sql);
    }
    printf(")");
}

static void print_declaration(const char *name, Overload overload)
{
    const Algorithm *algorithm = overload.algorithm;
    printf("\nCREATE FUNCTION %s", name);
    print_parameters(overload, SIGNATURE_WITH_DEFAULTS);
    printf("\nRETURNS TABLE (");
    for (int c = 0; c < count_result_columns(algorithm); c++) {
        const ResultDescriptor *result = &algorithm->results[c];
        printf("%s%s %s", c > 0 ? ", " : "", result->name,
               result->type == RESULT_KEY ? overload.keys->result_type : result_types[result->type]);
    }
    printf("%s)\n", overload.is_grouped ? ", grp text" : "");
}

static void print_new_overload(Overload overload)
{
    const Algorithm *algorithm = overload.algorithm;
    print_declaration(algorithm->name, overload);
    printf("AS 'MODULE_PATHNAME' LANGUAGE c PARALLEL RESTRICTED SUPPORT gpugraph_support;\n"
           "COMMENT ON FUNCTION %s",
           algorithm->name);
    print_parameters(overload, SIGNATURE_WITH_NAMES);
    printf("\nIS '");
    for (const char *character = algorithm->comment; *character; character++)
        printf(*character == '\'' ? "'%c" : "%c", *character);
    printf("';\n");
}

/* Views prevent dropping a function, so it keeps its OID and takes the parameters of a temporary one. */
static void print_appended_options(Overload overload)
{
    const char *name = overload.algorithm->name;
    const char *columns =
        "pronargs, pronargdefaults, proargtypes, proallargtypes, proargmodes, proargnames, proargdefaults";
    print_declaration("gpugraph_new_signature", overload);
    printf(
        "AS 'MODULE_PATHNAME', '%s' LANGUAGE c;\nUPDATE pg_proc SET (%s)\n"
        "= (SELECT %s\n   FROM pg_proc WHERE oid = 'gpugraph_new_signature'::regproc::oid)\nWHERE oid = '%s",
        name, columns, columns, name);
    print_parameters(overload, SIGNATURE_RELEASED);
    printf("'::regprocedure::oid;\nDROP FUNCTION gpugraph_new_signature;\n");
}

static void print_overload(Overload overload, bool prints_all)
{
    const Algorithm *algorithm = overload.algorithm;
    int option_count = count_options(algorithm);
    if (prints_all || overload.is_grouped || algorithm->since == CURRENT_VERSION ||
        overload.keys->since == CURRENT_VERSION)
        print_new_overload(overload);
    else if (option_count > 0 && algorithm->options[option_count - 1].since == CURRENT_VERSION)
        print_appended_options(overload);
}

static const KeyForm *choose_key_forms(const Algorithm *algorithm)
{
    if (find_table(algorithm, TABLE_STARTS))
        return with_start;
    if (!find_result_of_type(algorithm, RESULT_KEY))
        return without_keys;
    return strcmp(option_types[algorithm->options[0].type], "text") == 0 ? before_text_option : with_key_type;
}

int main(int argument_count, char **arguments)
{
    bool prints_all = argument_count > 1 && strcmp(arguments[1], "--all") == 0;
    for (uint32_t id = 0; id < algorithm_count; id++) {
        const Algorithm *algorithm = algorithms[id];
        const KeyForm *forms = choose_key_forms(algorithm);
        for (int is_grouped = 0; is_grouped <= algorithm->is_groupable; is_grouped++)
            for (unsigned inputs = 0; inputs < 1U << count_inputs(algorithm); inputs++)
                /* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): each array ends with a NULL parameter
                 */
                for (const KeyForm *keys = forms; keys->parameter; keys++)
                    for (int is_any = 0; is_any <= (find_target(algorithm) != nullptr); is_any++)
                        print_overload((Overload){algorithm, inputs, keys, is_grouped, is_any}, prints_all);
    }
    return fflush(stdout) != 0;
}
