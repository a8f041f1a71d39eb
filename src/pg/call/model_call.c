#include "pg/call/model_call.h"

#include "common/algorithms/fit_options.h"
#include "common/schema.h"

#include "pg/call/hints.h"
#include "pg/call/model_input.h"
#include "pg/call/named_columns.h"
#include "pg/keys/key_types.h"
#include "pg/query/columns.h"
#include "pg/query/input_plan.h"
#include "pg/reader/batch.h"
#include "pg/reader/model_rows.h"

#include "utils/builtins.h"
#include "utils/lsyscache.h"

/* The first `key_count` columns are keys, which can be arrays too. */
static InputScan *add_model_scan(Task *task, const Input *data, List *columns, int key_count,
                                 StringInfoData model)
{
    InputScan *scan = add_input_scan(task, data, columns, task->call->algorithm->tables[0].role, 0);
    scan->model = model;
    for (int f = key_count; f < list_length(columns); f++) {
        InputColumn element = *(InputColumn *)list_nth(columns, f);
        if (!type_is_array(element.type))
            continue;
        element.type = getBaseType(get_element_type(element.type));
        scan->layout->fields[f] = describe_field(&element);
        scan->layout->fields[f].is_array = true;
    }
    return scan;
}

static bool has_logit_link(const Call *call)
{
    const char *link = TextDatumGetCString(find_argument(call, "link")->value);
    if (pg_strcasecmp(link, "identity") != 0 && pg_strcasecmp(link, "logit") != 0)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("link must be 'identity' or 'logit', not %s", quote_literal_cstr(link)));
    return pg_strcasecmp(link, "logit") == 0;
}

static void prepare_prediction(Task *task, const Input *data, ModelRows rows)
{
    const Call *call = task->call;
    InputColumn *id = find_option_column(call, data, "id");
    task->keys[SPACE_ROWS]->type = resolve_key_type(id, nullptr);
    check_output_type(call, task->output_type, task->keys[SPACE_ROWS]->type);
    List *columns = list_make1(id);
    StringInfoData model = bind_model(rows, data, &columns);
    ((Model *)model.data)->has_logit_link = has_logit_link(call);
    add_model_scan(task, data, columns, 1, model);
}

static void send_coefficients(Task *task, Channel *channel)
{
    const SharedInputState *input_state = &channel->control->input_state;
    if (input_state->sent_row_count == 0)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("data has no usable row"),
                errdetail("Of %llu rows, %llu have a NULL in a used column, and the others have weight 0.",
                          (unsigned long long)input_state->read_row_count,
                          (unsigned long long)input_state->null_row_count));
    const Model *model = (const Model *)task->scans[0].model.data;
    double *coefficients = palloc((model->term_count + 1) * sizeof(double));
    coefficients[0] = model->intercept;
    for (int i = 0; i < model->term_count; i++)
        coefficients[1 + model->terms[i].position] = model->terms[i].coefficient;
    Batch batch = create_batch(channel, TABLE_MODEL);
    for (int i = !((const FitOptions *)task->request.options)->intercept; i <= model->term_count; i++) {
        *get_next_row_values(&batch) = coefficients[i];
        commit_rows(&batch, 1);
    }
    send_batch(&batch);
}

static void prepare_statistics(Task *task, const Input *data, ModelRows rows)
{
    if (rows.count - rows.has_intercept > MAX_TALL_TERMS)
        ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                errmsg("model has %d terms, and the limit for statistics is %d",
                       rows.count - rows.has_intercept, MAX_TALL_TERMS),
                errhint("Pass a query that omits the zeros: WHERE coefficient <> 0"));
    InputColumn *y = find_option_column(task->call, data, "y"),
                *weights = find_option_column(task->call, data, "weights");
    require_number_column(y);
    if (weights)
        require_number_column(weights);
    List *columns = NIL;
    StringInfoData model = bind_model(rows, data, &columns);
    if (list_member_ptr(columns, y))
        ereport(ERROR, errcode(ERRCODE_DUPLICATE_COLUMN),
                errmsg("column \"%s\" is both y and a term of the model", y->name),
                errhint("Pass the y that the model was fitted to."));
    columns = lappend(columns, y);
    InputScan *scan = add_model_scan(task, data, weights ? lappend(columns, weights) : columns, 0, model);
    if (weights)
        scan->layout->weight_field = scan->layout->field_count - 1;
    ((FitOptions *)task->request.options)->intercept = rows.has_intercept;
    task->terms = palloc0(sizeof(Keys));
    task->terms->datums = palloc(rows.count * sizeof(Datum));
    for (int i = 0; i < rows.count; i++)
        task->terms->datums[task->terms->count++] = CStringGetTextDatum(rows.rows[i].term);
    task->finish_input = send_coefficients;
}

static bool is_prediction(const Call *call)
{
    return find_table(call->algorithm, TABLE_PREDICTIONS);
}

void prepare_model_task(Task *task)
{
    const Input *data = open_call_input(task->call, "data");
    (is_prediction(task->call) ? prepare_prediction : prepare_statistics)(task, data,
                                                                          read_model_rows(task->call));
}

double estimate_model_row_count(const Call *call, const Input *input)
{
    return is_prediction(call) ? estimate_row_count(input, NIL) : list_length(input->columns);
}
