/* Returns the predictions that the readers computed (src/pg/reader/model_rows.c), with their ids. */
#include "common/result_format.h"
#include "common/schema.h"
#include "dataset/job.h"
#include "dataset/operations.h"
#include "dataset/result.h"

static void run_predict(Job *job)
{
    const Table *table = get_table(job, TABLE_PREDICTIONS);
    begin_computing(job);
    job->result.row_count = table->row_count;
    add_result_column(&job->result, ENCODING_UINT32, get_key_ids(table, ROLE_ROW_ID));
    add_result_column(&job->result, ENCODING_FLOAT64, table->values);
}

DEFINE_KERNEL(predict, run_predict, nullptr);
