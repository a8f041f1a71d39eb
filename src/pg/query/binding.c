#include "pg/query/binding.h"

#include "catalog/namespace.h"
#include "catalog/pg_collation.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/guc.h"

/* A field is FIELD_START, its tag, the value's length in bytes, a colon, the value and FIELD_END. */
#define FIELD_START "/*gpugraph "
#define FIELD_END "*/"

typedef enum FieldTag : char {
    TAG_SEARCH_PATH = 'p',
    TAG_RELATION = 'r', /* OID, a space, name */
    TAG_CTE = 'c',
    TAG_STORED = 's'
} FieldTag;

static void append_field(StringInfo text, FieldTag tag, const char *value)
{
    appendStringInfo(text, FIELD_START "%c%zu:%s" FIELD_END, tag, strlen(value), value);
}

char *encode_binding(const Binding *binding)
{
    StringInfoData text;
    initStringInfo(&text);
    ListCell *name, *relation;
    foreach (name, binding->cte_names)
        append_field(&text, TAG_CTE, strVal(lfirst(name)));
    if (binding->is_stored)
        append_field(&text, TAG_STORED, "");
    if (binding->search_path)
        append_field(&text, TAG_SEARCH_PATH, binding->search_path);
    forboth (name, binding->relation_names, relation, binding->relation_oids)
        append_field(&text, TAG_RELATION, psprintf("%u %s", lfirst_oid(relation), strVal(lfirst(name))));
    return text.data;
}

static void apply_field(Binding *binding, FieldTag tag, char *value)
{
    if (tag == TAG_CTE) {
        binding->cte_names = list_append_unique(binding->cte_names, makeString(value));
    } else if (tag == TAG_STORED) {
        binding->is_stored = true;
    } else if (tag == TAG_SEARCH_PATH) {
        binding->search_path = value;
        binding->relation_names = binding->relation_oids = NIL;
    } else if (tag == TAG_RELATION && strchr(value, ' ')) {
        add_bound_relation(binding, strchr(value, ' ') + 1, atooid(value));
    }
}

const char *decode_binding(const char *text, Binding *binding)
{
    const size_t start_length = strlen(FIELD_START);
    *binding = (Binding){};
    while (strncmp(text, FIELD_START, start_length) == 0 && text[start_length]) {
        char *colon;
        size_t length = strtoul(text + start_length + 1, &colon, 10);
        if (*colon != ':' || strnlen(colon + 1, Min(length, MaxAllocSize)) != length ||
            strncmp(colon + 1 + length, FIELD_END, strlen(FIELD_END)) != 0)
            break;
        apply_field(binding, text[start_length], pnstrdup(colon + 1, length));
        text = colon + 1 + length + strlen(FIELD_END);
    }
    return text;
}

Node *make_bound_constant(const char *input, const Binding *binding, int location)
{
    Datum value = CStringGetTextDatum(psprintf("%s%s", encode_binding(binding), input));
    Const *constant = makeConst(TEXTOID, -1, DEFAULT_COLLATION_OID, -1, value, false, false);
    constant->location = location;
    return (Node *)constant;
}

Node *prepend_binding(Node *input, const Binding *binding)
{
    if (!IsA(input, Const))
        return (Node *)makeFuncExpr(F_TEXTCAT, TEXTOID,
                                    list_make2(make_bound_constant("", binding, -1), input),
                                    DEFAULT_COLLATION_OID, DEFAULT_COLLATION_OID, COERCE_EXPLICIT_CALL);
    const Const *constant = (const Const *)input;
    return constant->constisnull
               ? input
               : make_bound_constant(TextDatumGetCString(constant->constvalue), binding, constant->location);
}

Oid find_bound_relation(const Binding *binding, const char *name)
{
    ListCell *bound_name, *relation;
    forboth (bound_name, binding->relation_names, relation, binding->relation_oids)
        if (strcmp(strVal(lfirst(bound_name)), name) == 0)
            return lfirst_oid(relation);
    return InvalidOid;
}

void add_bound_relation(Binding *binding, const char *name, Oid relation)
{
    if (OidIsValid(find_bound_relation(binding, name)))
        return;
    binding->relation_names = lappend(binding->relation_names, makeString(pstrdup(name)));
    binding->relation_oids = lappend_oid(binding->relation_oids, relation);
}

int override_search_path(const char *search_path)
{
    if (!search_path || strcmp(search_path, namespace_search_path) == 0)
        return 0;
    int nest_level = NewGUCNestLevel();
    set_config_option("search_path", search_path, PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE, true, 0,
                      false);
    return nest_level;
}

void restore_search_path(int nest_level)
{
    if (nest_level > 0)
        AtEOXact_GUC(true, nest_level);
}
