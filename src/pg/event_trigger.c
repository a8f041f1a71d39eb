/* The event trigger that binds and locks inputs for the statements that store a query or its rows. */
#include "pg/base/compat.h"

#include "pg/base/snapshot.h"
#include "pg/query/binding.h"
#include "pg/query/input.h"
#include "pg/query/input_plan.h"
#include "pg/query/signature.h"
#include "pg/query/view_binding.h"

#include "access/relation.h"
#include "catalog/namespace.h"
#include "commands/event_trigger.h"
#include "executor/spi.h"
#include "rewrite/rewriteDefine.h"
#include "rewrite/rewriteSupport.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

/* A dump begins with these settings. Its views may precede their tables, so they are stored as written. */
static bool is_restoring(void)
{
    return !check_function_bodies && fetch_search_path(false) == NIL;
}

static void reject_temporary_relation(const ViewBinder *binder)
{
    if (OidIsValid(binder->temporary_relation))
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("a materialized view must not use the temporary relation \"%s\" as an input",
                       get_rel_name(binder->temporary_relation)));
}

/* An existing view is bound as its owner, since analyzing an input can run functions that the owner chose. */
static void bind_stored_view(Oid view_id, const char *search_path, ViewBinder *binder)
{
    Relation view = relation_open(view_id, AccessShareLock);
    Oid owner = view->rd_rel->relowner, saved_user;
    Query *query = nullptr;
    for (int i = 0; view->rd_rules && i < view->rd_rules->numLocks; i++)
        if (view->rd_rules->rules[i]->event == CMD_SELECT)
            query = copyObject(linitial_node(Query, view->rd_rules->rules[i]->actions));
    relation_close(view, AccessShareLock); /* keeping the lock would deadlock two REFRESH statements */
    if (!query)
        return;

    int security_context, nest_level = NewGUCNestLevel();
    GetUserIdAndSecContext(&saved_user, &security_context);
    if (!binder->is_new_view)
        SetUserIdAndSecContext(owner, security_context | SECURITY_RESTRICTED_OPERATION);
    override_search_path(search_path);
    bind_view_inputs(query, binder);
    if (binder->has_changed) {
        DefineQueryRewrite(ViewSelectRuleName, view_id, nullptr, CMD_SELECT, true, true, list_make1(query));
        CommandCounterIncrement();
    }
    AtEOXact_GUC(false, nest_level);
    SetUserIdAndSecContext(saved_user, security_context);
}

static char *prepend_relation_schema(Oid relation, const char *search_path)
{
    const char *schema = quote_identifier(get_namespace_name(get_rel_namespace(relation)));
    return *search_path ? psprintf("%s, %s", schema, search_path) : pstrdup(schema);
}

static List *list_defined_views(void)
{
    MemoryContext caller_memory = CurrentMemoryContext;
    SPI_connect();
    SPI_execute("SELECT objid FROM pg_catalog.pg_event_trigger_ddl_commands() "
                "WHERE command_tag OPERATOR(pg_catalog.=) 'CREATE VIEW'",
                true, 0);
    MemoryContext spi_memory = MemoryContextSwitchTo(caller_memory);
    List *views = NIL;
    for (uint64 i = 0; i < SPI_processed; i++) {
        bool is_null;
        Datum view = SPI_getbinval(SPI_tuptable->vals[i], SPI_tuptable->tupdesc, 1, &is_null);
        views = list_append_unique_oid(views, DatumGetObjectId(view));
    }
    MemoryContextSwitchTo(spi_memory);
    SPI_finish();
    return views;
}

static void bind_defined_views(Node *statement, Oid extension_schema)
{
    ListCell *cell;
    foreach (cell, is_restoring() ? NIL : list_defined_views()) {
        Oid view = lfirst_oid(cell);
        ViewBinder binder = {.extension_schema = extension_schema, .is_new_view = true};
        bind_stored_view(
            view,
            IsA(statement, CreateSchemaStmt) ? prepend_relation_schema(view, namespace_search_path) : nullptr,
            &binder);
        if (OidIsValid(binder.temporary_relation) && get_rel_persistence(view) != RELPERSISTENCE_TEMP)
            ereport(NOTICE, errmsg("view \"%s\" will be dropped with the temporary relation \"%s\"",
                                   get_rel_name(view), get_rel_name(binder.temporary_relation)));
    }
}

/* REFRESH runs under a restricted search_path, so a materialized view of version 0.1.0 is bound first. */
static void bind_refreshed_view(const RefreshMatViewStmt *statement, Oid extension_schema)
{
    Oid view = RangeVarGetRelid(statement->relation, NoLock, true);
    if (get_rel_relkind(view) != RELKIND_MATVIEW || statement->skipData || !is_relation_owner(view))
        return;
    /* A dump does not record the search_path that the view was written for. */
    const char *search_path =
        is_restoring() ? prepend_relation_schema(view, GetConfigOptionResetString("search_path")) : nullptr;
    ViewBinder binder = {.extension_schema = extension_schema};
    bind_stored_view(view, search_path, &binder);
    reject_temporary_relation(&binder);
}

static void lock_input(const InputArgument *argument, void *has_constant_input)
{
    const Input *input =
        open_constant_input(*argument->expression, &(Binding){.cte_names = argument->cte_names});
    if (!input)
        return;
    bool is_parallel_unsafe;
    require_any_select_privilege(input);
    plan_all_columns(input, &is_parallel_unsafe); /* locks partitions and the base tables of views */
    *(bool *)has_constant_input = true;
}

static void prepare_create_table_as(CreateTableAsStmt *statement, Oid extension_schema)
{
    if (statement->objtype == OBJECT_MATVIEW && !is_restoring()) {
        /* The trigger's memory is freed when it returns. */
        MemoryContext trigger_memory = MemoryContextSwitchTo(GetMemoryChunkContext(statement));
        ViewBinder binder = {.extension_schema = extension_schema, .is_new_view = true};
        bind_view_inputs(castNode(Query, statement->query), &binder);
        reject_temporary_relation(&binder);
        if (binder.has_changed)
            statement->into->viewQuery = (void *)copyObject(statement->query);
        MemoryContextSwitchTo(trigger_memory);
    }
    bool has_constant_input = false;
    if (!statement->into->skipData)
        visit_input_arguments(castNode(Query, statement->query), lock_input, &has_constant_input);
    if (has_constant_input)
        advance_statement_snapshot();
}

PG_FUNCTION_INFO_V1(gpugraph_event_trigger);
Datum gpugraph_event_trigger(PG_FUNCTION_ARGS)
{
    if (!CALLED_AS_EVENT_TRIGGER(fcinfo))
        ereport(ERROR, errcode(ERRCODE_E_R_I_E_EVENT_TRIGGER_PROTOCOL_VIOLATED),
                errmsg("gpugraph_event_trigger must be called as an event trigger"));
    Node *statement = ((EventTriggerData *)fcinfo->context)->parsetree;
    Oid extension_schema = get_func_namespace(fcinfo->flinfo->fn_oid);
    if (IsA(statement, CreateTableAsStmt))
        prepare_create_table_as((CreateTableAsStmt *)statement, extension_schema);
    else if (IsA(statement, RefreshMatViewStmt))
        bind_refreshed_view((RefreshMatViewStmt *)statement, extension_schema);
    else
        bind_defined_views(statement, extension_schema);
    PG_RETURN_VOID();
}
