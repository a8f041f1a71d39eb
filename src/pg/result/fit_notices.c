#include "pg/result/fit_notices.h"

#include "common/algorithms/fit_options.h"
#include "common/algorithms/lasso_path_options.h"
#include "common/descriptor.h"
#include "common/error_code.h"
#include "common/key_format.h"
#include "common/result_format.h"
#include "common/schema.h"
#include "common/size_limits.h"
#include "pg/call/dense_call.h"
#include "pg/ipc/engine_errors.h"
#include "pg/keys/keys.h"
#include "pg/reader/layout.h"

#include "utils/builtins.h"

static const FitOptions *get_fit_options(const Task *task)
{
    return (const FitOptions *)task->request.options;
}

static char *format_checked_key(const Keys *keys, uint32 key_id)
{
    require_valid_reply(key_id < keys->count);
    return format_key(keys, key_id);
}

void report_data_error(const Task *task, const Reply *reply)
{
    if (reply->data_error == ERROR_NO_USABLE_ROW)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("no usable row to fit: every row has a NULL or weight 0"));
    char *row = format_checked_key(task->keys[SPACE_ROWS], reply->error_key_id);
    if (reply->data_error == ERROR_REPEATED_Y)
        ereport(ERROR, errcode(ERRCODE_CARDINALITY_VIOLATION),
                errmsg("y has more than one value for row_id %s", row));
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("y has no value for row_id %s of the matrix", row),
            errhint("Add that row_id to y, or remove its entries from matrix."));
}

/* Names the group of a finding's first occurrence, in a grouped fit. */
static const char *format_group(const Task *task, Finding finding)
{
    if (!task->terms || task->keys[SPACE_GROUPS]->type.format == KEYS_ABSENT)
        return "";
    return psprintf(" in group \"%s\"", format_checked_key(task->keys[SPACE_GROUPS], finding.key_id));
}

static const char *format_term(const Task *task, Finding finding)
{
    if (!task->terms && finding.term_index == NO_NODE)
        return "the intercept";
    if (!task->terms)
        return psprintf("col_id %s", format_checked_key(task->keys[SPACE_COLUMNS], finding.term_index));
    require_valid_reply(finding.term_index < task->terms->count);
    return psprintf("term \"%s\"", TextDatumGetCString(task->terms->datums[finding.term_index]));
}

static void report_zero_weight_groups(const Task *task, const CallResult *result, Finding finding)
{
    const Layout *layout = task->scans[0].layout;
    require_valid_reply(task->terms && layout->weight_field != NO_FIELD);
    if (result->unfiltered_row_count == 0)
        report_zero_weights(layout);
    unsigned long long count = finding.count;
    ereport(NOTICE,
            errmsg_plural("%llu group with total weight 0 was skipped",
                          "%llu groups with total weight 0 were skipped", count, count),
            errdetail("Every weight is 0%s.", format_group(task, finding)));
}

static bool is_path(const Task *task)
{
    return find_table(task->call->algorithm, TABLE_L1_VALUES);
}

static void report_empty_folds(const Task *task, Finding finding)
{
    int fold_count = ((const LassoPathOptions *)task->request.options)->folds;
    require_valid_reply(finding.count < (uint64)fold_count);
    int used_count = fold_count - (int)finding.count;
    if (used_count < 2)
        ereport(
            ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("cross-validation needs rows in at least 2 folds, but only 1 of %d has any", fold_count),
            errdetail("A row's fold is a hash of its values, so equal rows share a fold."),
            errhint("Add rows, or pass folds => 0."));
    ereport(NOTICE, errmsg("only %d of %d folds have rows", used_count, fold_count),
            errdetail("A row's fold is a hash of its values. The empty folds are not used."));
}

static void report_aliased_terms(const Task *task, Finding finding)
{
    unsigned long long count = finding.count;
    ereport(NOTICE,
            errmsg_plural("%llu term is aliased, so the coefficients may not be unique",
                          "%llu terms are aliased, so the coefficients may not be unique", count, count),
            errdetail("The column of %s is a linear combination of other columns%s.",
                      format_term(task, finding), format_group(task, finding)),
            errhint("Remove redundant terms, add rows, or set l2 above 0."));
}

static void report_zero_terms(const Task *task, Finding finding)
{
    const char *other_groups =
        finding.count > 1 ? psprintf(" and %llu more", (unsigned long long)finding.count - 1) : "";
    ereport(NOTICE,
            errmsg("every term's coefficient is 0 at l1 = %g%s%s", get_fit_options(task)->l1,
                   format_group(task, finding), other_groups),
            errhint("Lower l1. It applies to the terms in their own units."));
}

static int add_convergence_hint(const Task *task, bool is_ill_conditioned)
{
    if (is_ill_conditioned)
        return errhint(
            "Reduce the range of row scales or weights, remove nearly collinear terms, or raise l2.");
    if (get_fit_options(task)->max_iterations != UNLIMITED)
        return errhint("Raise max_iterations, tolerance or l2.");
    return find_option(task->call->algorithm, "tolerance") ? errhint("Raise tolerance or l2.") : 0;
}

static void report_no_convergence(const Task *task, const CallResult *result, Finding ill_conditioned)
{
    const char *cause =
        ill_conditioned.count == 0
            ? ""
            : psprintf(
                  "The problem%s is too ill-conditioned to verify the coefficients in double precision. ",
                  format_group(task, ill_conditioned));
    ereport(WARNING, errmsg("%s did not converge", result->run.function),
            is_path(task)
                ? errdetail("%sFor at least one value of l1, it uses its best feasible point.", cause)
                : errdetail("%sIt returns its best feasible point, with converged = false.", cause),
            add_convergence_hint(task, ill_conditioned.count > 0));
}

void report_fit_findings(const Task *task, const CallResult *result, const Reply *reply)
{
    const Finding *findings = reply->findings;
    if (findings[FINDING_ZERO_WEIGHT_GROUP].count > 0 && is_path(task))
        report_empty_folds(task, findings[FINDING_ZERO_WEIGHT_GROUP]);
    else if (findings[FINDING_ZERO_WEIGHT_GROUP].count > 0)
        report_zero_weight_groups(task, result, findings[FINDING_ZERO_WEIGHT_GROUP]);
    unsigned long long skipped_count = result->skipped_row_count + findings[FINDING_SKIPPED_ROW].count;
    if (skipped_count > 0)
        ereport(NOTICE, errmsg_plural("%llu row with a NULL was skipped",
                                      "%llu rows with a NULL were skipped", skipped_count, skipped_count));
    if (findings[FINDING_ALIASED_TERM].count > 0)
        report_aliased_terms(task, findings[FINDING_ALIASED_TERM]);
    if (findings[FINDING_ALL_TERMS_ZERO].count > 0)
        report_zero_terms(task, findings[FINDING_ALL_TERMS_ZERO]);
    if (findings[FINDING_NOT_CONVERGED].count > 0)
        report_no_convergence(task, result, findings[FINDING_ILL_CONDITIONED]);
}
