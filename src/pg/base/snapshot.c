#include "pg/base/snapshot.h"

#include "access/genam.h"
#include "access/heapam.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "catalog/pg_class.h"
#include "tcop/pquery.h"
#include "utils/fmgroids.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"

static bool is_catalog_row_committed_before(Oid table, Snapshot snapshot)
{
    HeapTuple row = SearchSysCache1(RELOID, ObjectIdGetDatum(table));
    if (!HeapTupleIsValid(row))
        elog(ERROR, "cache lookup failed for relation %u", table);
    TransactionId xmin = HeapTupleHeaderGetXmin(row->t_data);
    ReleaseSysCache(row);
    return !TransactionIdIsCurrentTransactionId(xmin) && !XidInMVCCSnapshot(xmin, snapshot);
}

static bool is_current_file_visible(Relation table, Snapshot snapshot)
{
    ScanKeyData key;
    ScanKeyInit(&key, Anum_pg_class_oid, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(table->rd_id));
    Relation catalog = table_open(RelationRelationId, AccessShareLock);
    SysScanDesc scan = systable_beginscan(catalog, ClassOidIndexId, true, snapshot, 1, &key);
    HeapTuple row = systable_getnext(scan);
    bool is_visible = row && ((Form_pg_class)GETSTRUCT(row))->relfilenode == table->rd_rel->relfilenode;
    systable_endscan(scan);
    table_close(catalog, AccessShareLock);
    return is_visible;
}

/* VACUUM FULL and CLUSTER replace the file too, but keep the rows visible. */
static bool has_visible_committed_row(Relation table, Snapshot snapshot)
{
    if (table->rd_tableam != GetHeapamTableAmRoutine())
        return false;
    TableScanDesc scan = table_beginscan(table, snapshot, 0, nullptr);
    HeapTuple row;
    do
        row = heap_getnext(scan, ForwardScanDirection);
    while (row && TransactionIdIsCurrentTransactionId(HeapTupleHeaderGetXmin(row->t_data)));
    table_endscan(scan);
    return row != nullptr;
}

void check_snapshot_sees_tables(const PlannedStmt *plan)
{
    Snapshot snapshot = GetActiveSnapshot();
    ListCell *cell;
    foreach (cell, plan->rtable) {
        const RangeTblEntry *entry = lfirst(cell);
        if (entry->rtekind != RTE_RELATION ||
            (entry->relkind != RELKIND_RELATION && entry->relkind != RELKIND_MATVIEW) ||
            is_catalog_row_committed_before(entry->relid, snapshot))
            continue;
        Relation table = table_open(entry->relid, NoLock);
        if (!is_current_file_visible(table, snapshot) && !has_visible_committed_row(table, snapshot))
            ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
                    errmsg("could not read table \"%s\": it was created, truncated or rewritten after the "
                           "snapshot was taken",
                           RelationGetRelationName(table)),
                    errhint("Retry the transaction. A constant input, or LOCK TABLE beforehand, avoids this "
                            "under READ COMMITTED."));
        table_close(table, NoLock);
    }
}

static TransactionId *copy_transaction_ids(const TransactionId *ids, size_t count)
{
    TransactionId *copy = MemoryContextAlloc(TopTransactionContext, count * sizeof *ids);
    return count > 0 ? memcpy(copy, ids, count * sizeof *ids) : copy;
}

/*
 * Modifies the snapshot in place, since the portal points to it. The older xmin stays valid, and keeps the
 * heap of registered snapshots ordered.
 */
void advance_statement_snapshot(void)
{
    if (IsolationUsesXactSnapshot())
        return;
    Snapshot active = GetActiveSnapshot(), latest = GetTransactionSnapshot();
    active->xmax = latest->xmax;
    active->xcnt = latest->xcnt;
    active->xip = copy_transaction_ids(latest->xip, latest->xcnt);
    active->subxcnt = latest->subxcnt;
    active->subxip = copy_transaction_ids(latest->subxip, latest->subxcnt);
    active->suboverflowed = latest->suboverflowed;
    active->takenDuringRecovery = latest->takenDuringRecovery;
}

/* These statements execute under a copy of the portal's snapshot, so the original is active only before. */
bool is_planning_utility_statement(void)
{
    if (!ActivePortal || list_length(ActivePortal->stmts) != 1 || !ActiveSnapshotSet() ||
        ActivePortal->portalSnapshot != GetActiveSnapshot())
        return false;
    const Node *statement = linitial_node(PlannedStmt, ActivePortal->stmts)->utilityStmt;
    return statement && (IsA(statement, CreateTableAsStmt) || IsA(statement, DeclareCursorStmt) ||
                         IsA(statement, ExplainStmt) || IsA(statement, RefreshMatViewStmt) ||
                         (IsA(statement, CopyStmt) && ((const CopyStmt *)statement)->query));
}
