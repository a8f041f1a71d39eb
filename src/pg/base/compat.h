/* The differences between PostgreSQL 15, 16, 17 and 18. */
#ifndef GPUGRAPH_PG_COMPAT_H
#define GPUGRAPH_PG_COMPAT_H

#include "postgres.h"

#include "catalog/pg_class.h"
#include "catalog/pg_proc.h"
#include "commands/explain.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/acl.h"

#if PG_VERSION_NUM < 150000
#error "gpugraph needs PostgreSQL 15 or later"
#endif

#if PG_VERSION_NUM >= 160000
#include "varatt.h"
#define AS_WALKER(function) function
#define build_pathkeys(root, key, operator_id, relids)                                                       \
    build_expression_pathkey(root, key, operator_id, relids, false)
#define is_relation_owner(relation) object_ownercheck(RelationRelationId, relation, GetUserId())
#define has_read_privileges(plan) ExecCheckPermissions((plan)->rtable, (plan)->permInfos, false)
#define check_execute_privilege(function)                                                                    \
    object_aclcheck(ProcedureRelationId, function, GetUserId(), ACL_EXECUTE)
#define RETURNED_TUPLE_COUNT(relation) ((relation)->pgstat_info->counts.tuples_returned)
#define RELATION_FILE(relation) ((relation)->rd_locator)
#define has_uncommitted_file(relation) ((relation)->rd_createSubid || (relation)->rd_firstRelfilelocatorSubid)
#else
/* Tree walkers are declared without a prototype, which C23 reads as having no parameters. */
#define AS_WALKER(function) ((bool (*)(void))(void (*)(void))(function))
#define build_pathkeys(root, key, operator_id, relids)                                                       \
    build_expression_pathkey(root, key, nullptr, operator_id, relids, false)
#define is_relation_owner(relation) pg_class_ownercheck(relation, GetUserId())
#define has_read_privileges(plan) ExecCheckRTPerms((plan)->rtable, false)
#define check_execute_privilege(function) pg_proc_aclcheck(function, GetUserId(), ACL_EXECUTE)
#define RETURNED_TUPLE_COUNT(relation) ((relation)->pgstat_info->t_counts.t_tuples_returned)
#define RELATION_FILE(relation) ((relation)->rd_node)
#define has_uncommitted_file(relation) ((relation)->rd_createSubid || (relation)->rd_firstRelfilenodeSubid)
#endif

#if PG_VERSION_NUM >= 170000
#define can_snapshots_expire() false
#else
#define can_snapshots_expire() OldSnapshotThresholdActive()
#endif

#if PG_VERSION_NUM >= 180000
#include "commands/explain_format.h"
#include "commands/explain_state.h"
#define is_descending_pathkey(pathkey) ((pathkey)->pk_cmptype == COMPARE_GT)
#define run_executor(query, count) ExecutorRun(query, ForwardScanDirection, count)
#define open_range_table_relation(estate, index) ExecGetRangeTableRelation(estate, index, false)
#else
#define is_descending_pathkey(pathkey) ((pathkey)->pk_strategy == BTGreaterStrategyNumber)
#define run_executor(query, count) ExecutorRun(query, ForwardScanDirection, count, true)
#define open_range_table_relation(estate, index) ExecGetRangeTableRelation(estate, index)
#endif

#endif
