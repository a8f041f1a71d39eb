#include "pg/call/dense_call.h"

#include "common/algorithms/lasso_path_options.h"
#include "common/descriptor.h"
#include "common/key_format.h"
#include "common/protocol.h"
#include "common/schema.h"
#include "pg/call/bounds.h"
#include "pg/call/dense_columns.h"
#include "pg/call/dense_terms.h"
#include "pg/call/named_columns.h"
#include "pg/ipc/channel.h"
#include "pg/keys/key_types.h"
#include "pg/keys/keys.h"
#include "pg/query/columns.h"
#include "pg/query/input_plan.h"
#include "pg/reader/batch.h"
#include "pg/reader/category_dictionary.h"
#include "pg/reader/fit_rows.h"
#include "pg/reader/sink.h"

#include "utils/builtins.h"
#include "utils/lsyscache.h"

static int get_first_term_field(const Task *task)
{
    return task->keys[SPACE_GROUPS]->type.format != KEYS_ABSENT;
}

void report_zero_weights(const Layout *layout)
{
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("no usable row to fit \"%s\": column \"%s\" is always zero",
                   NameStr(layout->fields[get_y_field(layout)].name),
                   NameStr(layout->fields[layout->weight_field].name)));
}

static void report_no_rows(const Layout *layout, const SharedInputState *input_state)
{
    const char *y = NameStr(layout->fields[get_y_field(layout)].name);
    if (input_state->null_row_count > 0 && input_state->null_field < (uint32)layout->field_count)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("no usable row to fit \"%s\": column \"%s\" is NULL", y,
                       NameStr(layout->fields[input_state->null_field].name)),
                errdetail("Of %llu rows, %llu have a NULL in a used column.",
                          (unsigned long long)input_state->read_row_count,
                          (unsigned long long)input_state->null_row_count));
    if (input_state->read_row_count > 0 && layout->weight_field != NO_FIELD)
        report_zero_weights(layout);
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("no usable row to fit \"%s\": the input is empty", y));
}

/* Sends `row_count` rows of a table without keys. `values` may be NULL for no rows. */
static void send_value_table(Channel *channel, TableRole table, const double *values, size_t row_count)
{
    if (!values || row_count == 0)
        return;
    Batch batch = create_batch(channel, table);
    for (size_t row = 0; row < row_count; row++) {
        memcpy(get_next_row_values(&batch), values + row * batch.width, batch.width * sizeof(double));
        commit_rows(&batch, 1);
    }
    send_batch(&batch);
    pfree(batch.values);
}

static bool has_intercept(const Task *task)
{
    const OptionDescriptor *option = find_option(task->call->algorithm, "intercept");
    return option && load_option(option, task->request.options) != 0;
}

static void finish_dense_input(Task *task, Channel *channel)
{
    const SharedInputState *input_state = &channel->control->input_state;
    const Layout *layout = task->scans[0].layout;
    if (input_state->sent_row_count == 0)
        report_no_rows(layout, input_state);
    int first_term_field = get_first_term_field(task);
    DenseTerms terms = build_dense_terms(&task->scans[0], first_term_field, input_state, has_intercept(task));
    if (terms.term_count == 0)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("the fit has no terms: column \"%s\" has fewer than 2 categories",
                       NameStr(layout->fields[first_term_field].name)),
                errdetail("Only rows with a positive weight and no NULL count, and the intercept replaces "
                          "the first category."));
    check_dense_size(layout, terms.term_count, input_state->sent_row_count);
    if (has_categories(layout))
        discard_category_file(&layout->category_file);
    task->terms = terms.names;
    send_value_table(channel, TABLE_CATEGORIES, terms.term_indexes, terms.term_index_count);
    send_value_table(channel, TABLE_BOUNDS, read_bounds(task, terms.term_count), terms.term_count);
    send_value_table(channel, TABLE_PENALTY_FACTORS, read_penalty_factors(task->call, terms.term_count),
                     terms.term_count);
    int l1_count = 0;
    const double *l1_values = read_l1_values(task->call, &l1_count);
    send_value_table(channel, TABLE_L1_VALUES, l1_values, l1_count);
}

/* Marks the array and categorical fields among `terms`. Returns whether each column gives one term. */
static bool describe_term_fields(Task *task, Layout *layout, List *terms)
{
    bool has_only_scalars = true;
    ListCell *cell;
    foreach (cell, terms) {
        InputColumn column = *(InputColumn *)lfirst(cell);
        Field *field = &layout->fields[get_first_term_field(task) + foreach_current_index(cell)];
        if (type_is_array(column.type)) {
            column.type = getBaseType(get_element_type(column.type));
            *field = describe_field(&column);
            field->is_array = true;
        } else if (is_categorical_column(&column)) {
            resolve_key_type(&column, nullptr); /* reports an indeterminate collation */
            field->is_categorical = true;
            if (!has_categories(layout))
                layout->category_file = create_category_file();
            task->request.optional_roles[TABLE_CATEGORIES] = ROLE_BIT(ROLE_VALUE);
        }
        has_only_scalars &= !field->is_array && !field->is_categorical;
    }
    return has_only_scalars;
}

static void check_path_options(const Task *task)
{
    int l1_count = 0;
    read_l1_values(task->call, &l1_count);
    const OptionDescriptor *folds = find_option(task->call->algorithm, "folds");
    if (folds && load_option(folds, task->request.options) == 1)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("folds must be 0, or between 2 and %g, not 1", folds->max_value),
                errhint("0 skips the cross-validation."));
}

void prepare_dense_task(Task *task)
{
    const Call *call = task->call;

    Input *input = open_call_input(call, "data");
    InputColumn *y = find_option_column(call, input, "y"),
                *weights = find_option_column(call, input, "weights");
    InputColumn *group = find_option_column(call, input, "group_by");
    require_number_column(y);
    if (weights)
        require_number_column(weights);
    if (group)
        task->keys[SPACE_GROUPS]->type = resolve_key_type(group, nullptr);

    List *terms = choose_term_columns(call, input, list_make3(y, weights, group));
    List *columns = lappend(list_concat(group ? list_make1(group) : NIL, terms), y);
    InputScan *scan = add_input_scan(task, input, weights ? lappend(columns, weights) : columns,
                                     TABLE_OBSERVATIONS, group ? ROLE_BIT(ROLE_GROUP) : 0);
    if (weights)
        scan->layout->weight_field = scan->layout->field_count - 1;

    /* Invalid arguments are reported before the input is read, where the term count allows it. */
    if (describe_term_fields(task, scan->layout, terms)) {
        read_bounds(task, list_length(terms));
        read_penalty_factors(call, list_length(terms));
    }
    check_path_options(task);
    /* A summary returns no term names, and accepts an empty input, since a shard may be empty. */
    task->finish_input = find_result_of_type(call->algorithm, RESULT_TERM) ? finish_dense_input : nullptr;
}

double estimate_dense_row_count(const Call *call, const Input *input)
{
    InputColumn *group = find_option_column(call, input, "group_by");
    if (group)
        resolve_key_type(group, nullptr);
    double fit_count = find_table(call->algorithm, TABLE_L1_VALUES) ? DEFAULT_L1_COUNT : 1;
    return list_length(input->columns) * (group ? estimate_distinct_count(input, group) : fit_count);
}
