#include "pg/call/sparse_call.h"

#include "common/algorithms/fit_options.h"
#include "common/schema.h"
#include "pg/call/hints.h"
#include "pg/call/sparse_columns.h"
#include "pg/ipc/channel.h"
#include "pg/keys/key_types.h"
#include "pg/query/input_plan.h"
#include "pg/reader/layout.h"
#include "pg/reader/sink.h"

#include "utils/float.h"

static void require_rows(Task *, Channel *channel)
{
    if (channel->control->input_state.sent_row_count == 0)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("no usable row to fit: matrix and y have no \"value\""));
}

/* Before the input is read. */
static void check_bounds(const FitOptions *options)
{
    if (options->lower > options->upper)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("lower bound %s exceeds upper bound %s", float8out_internal(options->lower),
                       float8out_internal(options->upper)),
                options->lower == 0 ? errhint("Pass lower => '-infinity' for no lower bound.") : 0);
}

void prepare_sparse_task(Task *task)
{
    check_bounds((const FitOptions *)task->request.options);
    const Call *call = task->call;
    Input *matrix = open_call_input(call, "matrix"), *y = open_call_input(call, "y");
    List *matrix_columns = find_matrix_columns(call, matrix);
    List *response_columns = find_response_columns(call, y);
    task->keys[SPACE_ROWS]->type = resolve_key_type(linitial(matrix_columns), linitial(response_columns));
    task->keys[SPACE_COLUMNS]->type = resolve_key_type(lsecond(matrix_columns), nullptr);
    check_output_type(call, task->output_type, task->keys[SPACE_COLUMNS]->type);
    add_input_scan(task, matrix, matrix_columns, TABLE_MATRIX, 0);
    bool has_weight = list_length(response_columns) == 3;
    InputScan *scan =
        add_input_scan(task, y, response_columns, TABLE_RESPONSES, has_weight ? ROLE_BIT(ROLE_WEIGHT) : 0);
    scan->layout->weight_field = has_weight ? 2 : NO_FIELD;
    task->finish_input = require_rows;
}

double estimate_sparse_row_count(const Call *call, const Input *input)
{
    InputColumn *column = lsecond(find_matrix_columns(call, input));
    resolve_key_type(column, nullptr);
    return estimate_distinct_count(input, column);
}
