/* The statistics of a least-squares model. The input is an ungrouped dense fit's, and the coefficients. */
#include "common/error_code.h"
#include "common/schema.h"
#include "dataset/job.h"
#include "dataset/operations.h"
#include "fit/dense.h"
#include "fit/fit_state.h"
#include "fit/model_statistics.h"

static void run_fit_statistics(Job *job)
{
    finish_qr(job);
    request_cpu_fallback("CPU fallback: the statistics of one R factor are serial");
    const Table *model = get_table(job, TABLE_MODEL);
    FittedModel fitted = {get_fit_options(job)->intercept != 0, model->values, model->row_count};
    add_statistics_columns(&job->result, get_fit_state(job)->factor,
                           job->dataset->received_row_count - model->row_count, fitted);
}

DEFINE_KERNEL(fit_statistics, run_fit_statistics, reduce_observations);
