#include "pg/base/build_check.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/dependency.h"
#include "catalog/pg_extension.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/regproc.h"
#include "utils/rel.h"

[[noreturn]] static void report_build_mismatch(const char *detail)
{
    ereport(ERROR, errcode(ERRCODE_SYSTEM_ERROR),
            errmsg("this connection has loaded another build of gpugraph than the installed one; reconnect"),
            errdetail_internal("%s", detail),
            errhint("If gpugraph is in shared_preload_libraries, restart the server. If a new connection has "
                    "the same error, install gpugraph again."));
}

void require_current_build(const BuildId *build_id, const char *component)
{
    if (!is_current_build(build_id))
        report_build_mismatch(psprintf("The build of %s differs from the connection's.", component));
}

void report_unknown_function(Oid function)
{
    report_build_mismatch(psprintf("The loaded library does not implement %s.", format_procedure(function)));
}

/* NULL if the function belongs to no extension. */
static char *get_extension_version(Oid function)
{
    ScanKeyData key;
    ScanKeyInit(&key, Anum_pg_extension_oid, BTEqualStrategyNumber, F_OIDEQ,
                ObjectIdGetDatum(getExtensionOfObject(ProcedureRelationId, function)));
    Relation catalog = table_open(ExtensionRelationId, AccessShareLock);
    SysScanDesc scan = systable_beginscan(catalog, ExtensionOidIndexId, true, nullptr, 1, &key);
    HeapTuple tuple = systable_getnext(scan);
    bool is_null = true;
    Datum value =
        tuple ? heap_getattr(tuple, Anum_pg_extension_extversion, RelationGetDescr(catalog), &is_null) : 0;
    char *version = is_null ? nullptr : TextDatumGetCString(value);
    systable_endscan(scan);
    table_close(catalog, AccessShareLock);
    return version;
}

/*
 * A later SQL version can declare parameters that this library would ignore. A function's parameters never
 * change while it keeps its OID, so repeated calls skip the catalog scans.
 */
void require_known_sql_version(Oid function)
{
    static Oid checked_function;
    if (function == checked_function)
        return;
    const char *version = get_extension_version(function);
    if (version && strverscmp(version, latest_sql_version) > 0)
        report_build_mismatch(psprintf("The extension has version %s, and the loaded library has version %s.",
                                       version, latest_sql_version));
    checked_function = function;
}
