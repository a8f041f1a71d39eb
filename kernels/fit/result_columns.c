/* Writes the result columns of fits, and collects the findings that the server reports as messages. */
#include "fit/result_columns.h"

#include "backend/device.h"
#include "common/error_code.h"
#include "common/result_format.h"
#include "dataset/result.h"
#include "fit/fit_state.h"
#include "fit/row_statistics.h"
#include "runtime/error.h"

#include <float.h>

typedef struct FitColumns {
    uint32_t *terms, *groups;
    double *coefficients, *residual_norms, *optimalities;
    uint8_t *converged;
} FitColumns;

/* Returns 1 if a value overflowed. `group_ids` lists the groups to return, or is NULL for all. */
DEVICE_INLINE uint64_t write_term_row(size_t row, Fits fits, const uint32_t *group_ids, bool intercept,
                                      uint32_t intercept_term, FitColumns columns)
{
    size_t index = row / (fits.term_count + intercept),
           variable = row % (fits.term_count + intercept) + !intercept;
    size_t group = group_ids ? group_ids[index] : index;
    columns.terms[row] = variable == 0 ? intercept_term : (uint32_t)variable - 1;
    columns.groups[row] = (uint32_t)group;
    columns.coefficients[row] = fits.coefficients[group * (fits.term_count + 1) + variable];
    columns.residual_norms[row] = fits.diagnostics[group].residual_norm;
    columns.optimalities[row] = fits.diagnostics[group].optimality;
    columns.converged[row] = fits.diagnostics[group].converged;
    return !isfinite(columns.coefficients[row]) || !isfinite(columns.residual_norms[row]);
}

DEVICE_INLINE uint64_t get_iteration_count(size_t group, const FitDiagnostics *diagnostics)
{
    return diagnostics[group].iteration_count;
}

DEVICE_INLINE bool accept_weighted_group(size_t group, uint32_t *group_id, Fits fits)
{
    *group_id = (uint32_t)group;
    return !fits.statistics || has_weight(fits.statistics[group]);
}

DEVICE_INLINE uint64_t count_group_findings(size_t group, Fits fits, FindingKind kind)
{
    uint32_t group_id;
    bool is_weighted = accept_weighted_group(group, &group_id, fits);
    if (kind == FINDING_ZERO_WEIGHT_GROUP || !is_weighted)
        return kind == FINDING_ZERO_WEIGHT_GROUP && !is_weighted;
    FitDiagnostics diagnostics = fits.diagnostics[group];
    if (kind == FINDING_NOT_CONVERGED)
        return !diagnostics.converged;
    if (kind == FINDING_ILL_CONDITIONED)
        return diagnostics.ill_conditioned;
    if (kind == FINDING_ALIASED_TERM)
        return diagnostics.converged ? diagnostics.aliased_count : 0;
    for (size_t j = 1; j <= fits.term_count; j++)
        if (fits.coefficients[group * (fits.term_count + 1) + j] != 0)
            return 0;
    return fits.term_count > 0 && diagnostics.converged;
}

/* The maximum of these identifies the first group that has the finding. */
DEVICE_INLINE uint64_t encode_finding(size_t group, Fits fits, FindingKind kind)
{
    return count_group_findings(group, fits, kind)
               ? (uint64_t)(uint32_t)~group << 32 | fits.diagnostics[group].first_aliased_term
               : 0;
}

static void collect_finding(Job *job, Fits fits, FindingKind kind)
{
    uint64_t finding_count = REDUCE_SUM(count_group_findings, fits.fit_count, fits, kind);
    uint64_t first_key = finding_count ? REDUCE_MAX(encode_finding, fits.fit_count, fits, kind) : 0;
    Finding finding = {finding_count, ~(uint32_t)(first_key >> 32), (uint32_t)first_key};
    job->result.findings[kind] = finding;
}

void collect_solver_findings(Job *job, Fits fits)
{
    collect_finding(job, fits, FINDING_ALIASED_TERM);
    collect_finding(job, fits, FINDING_NOT_CONVERGED);
    collect_finding(job, fits, FINDING_ILL_CONDITIONED);
    *job->iteration_count = REDUCE_MAX(get_iteration_count, fits.fit_count, fits.diagnostics);
}

void raise_overflow_error(const char *values)
{
    raise_error(ERROR_OVERFLOW, "%s overflows double precision: the maximum magnitude is %g", values,
                DBL_MAX);
}

uint32_t *add_fit_columns(Job *job, Fits fits, uint32_t intercept_term)
{
    collect_solver_findings(job, fits);
    collect_finding(job, fits, FINDING_ZERO_WEIGHT_GROUP);
    if (get_fit_options(job)->l1 > 0)
        collect_finding(job, fits, FINDING_ALL_TERMS_ZERO);
    uint32_t *group_ids = nullptr;
    size_t group_count = fits.fit_count;
    if (job->result.findings[FINDING_ZERO_WEIGHT_GROUP].count > 0) {
        group_ids = NEW(uint32_t, fits.fit_count);
        group_count = FILTER(accept_weighted_group, fits.fit_count, group_ids, fits);
    }
    bool intercept = get_fit_options(job)->intercept;
    size_t row_count = job->result.row_count = group_count * (fits.term_count + intercept);
    FitColumns columns = {NEW(uint32_t, row_count), NEW(uint32_t, row_count), NEW(double, row_count),
                          NEW(double, row_count),   NEW(double, row_count),   NEW(uint8_t, row_count)};
    uint64_t overflow_count =
        REDUCE_SUM(write_term_row, row_count, fits, group_ids, intercept, intercept_term, columns);
    if (overflow_count > 0)
        raise_overflow_error("a coefficient or residual_norm");

    add_result_column(&job->result, ENCODING_UINT32, columns.terms);
    add_result_column(&job->result, ENCODING_FLOAT64, columns.coefficients);
    add_result_column(&job->result, ENCODING_FLOAT64, columns.residual_norms);
    add_result_column(&job->result, ENCODING_FLOAT64, columns.optimalities);
    add_result_column(&job->result, ENCODING_BOOL, columns.converged);
    return columns.groups;
}
