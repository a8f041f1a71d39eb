#include "pg/result/run.h"

#include "common/cache_protocol.h"
#include "common/descriptor.h"
#include "common/key_format.h"
#include "common/protocol.h"
#include "common/schema.h"
#include "pg/base/build_check.h"
#include "pg/base/held_memory.h"
#include "pg/cache/graph_cache.h"
#include "pg/call/dense_call.h"
#include "pg/call/graph_call.h"
#include "pg/call/model_call.h"
#include "pg/call/options.h"
#include "pg/call/record_call.h"
#include "pg/call/sparse_call.h"
#include "pg/call/task.h"
#include "pg/ipc/channel.h"
#include "pg/ipc/engine_errors.h"
#include "pg/ipc/engine_process.h"
#include "pg/ipc/progress.h"
#include "pg/ipc/reply.h"
#include "pg/ipc/shared_file.h"
#include "pg/keys/keys.h"
#include "pg/keys/ranking.h"
#include "pg/reader/sink.h"
#include "pg/result/fit_notices.h"
#include "pg/result/graph_notices.h"
#include "pg/result/last_run.h"
#include "pg/result/run_statistics.h"

#include "portability/instr_time.h"

typedef struct CallState {
    Task task;
    const ResultRequest *request;
    TupleDesc tuple_descriptor;
    CallResult *result;
    Reply reply;
    void *arrays[ARRAY_COUNT];
} CallState;

static void send_input(CallState *state, Channel *channel)
{
    Task *task = &state->task;
    SharedInputState *input_state = &channel->control->input_state;
    RunStatistics *run = &state->result->run;
    instr_time start, end;
    INSTR_TIME_SET_CURRENT(start);
    adapt_selection(&channel->control->selection, state->request, task);
    send_message(channel, (Message){.kind = MESSAGE_BEGIN});
    report_progress(channel->control, true);
    for (int i = 0; i < task->scan_count && task->request.cache.action != CACHE_LOAD; i++) {
        input_state->worker_count = 0;
        run_input_scan(&task->scans[i], channel);
        run->worker_count = Max(run->worker_count, input_state->worker_count);
    }
    if (task->finish_input)
        task->finish_input(task, channel);
    send_message(channel, (Message){.kind = MESSAGE_END});
    INSTR_TIME_SET_CURRENT(end);
    INSTR_TIME_SUBTRACT(end, start);

    run->read_ms = INSTR_TIME_GET_MILLISEC(end);
    run->read_row_count = input_state->read_row_count;
    state->result->skipped_row_count = input_state->null_row_count;
}

/* If the engine needs key ranks, its first reply requests them and its second contains the result. */
static void receive_result(CallState *state, Channel *channel)
{
    Keys **keys = state->task.keys;
    Reply *reply = &state->reply;
    *reply = receive_reply(channel, state->arrays, state->result->file);
    uint32 ranked_spaces = reply->unranked_spaces;
    for (int s = 0; s < SPACE_COUNT; s++)
        if (ranked_spaces >> s & 1) {
            require_valid_reply(can_need_ranks(keys[s]->type.format));
            load_reply_keys(keys[s], reply, state->arrays, s);
            Size allocated_bytes = MemoryContextMemAllocated(CurrentMemoryContext, false);
            rank_keys(keys[s], channel, s);
            hold_result_memory(MemoryContextMemAllocated(CurrentMemoryContext, false) - allocated_bytes);
        }
    if (ranked_spaces) {
        send_message(channel, (Message){.kind = MESSAGE_END});
        *reply = receive_reply(channel, state->arrays, state->result->file);
    }
    for (int s = 0; s < SPACE_COUNT && has_result(reply->cache_status); s++) {
        KeyFormat *format = &keys[s]->type.format;
        if (ranked_spaces >> s & 1 || *format == KEYS_ABSENT)
            continue;
        require_valid_reply(*format != KEYS_RANKED);
        if (*format == KEYS_NUMERIC)
            *format = KEYS_INTEGER;
        load_reply_keys(keys[s], reply, state->arrays, s);
    }
}

static void execute_request(Channel *channel, void *argument)
{
    CallState *state = argument;
    Task *task = &state->task;
    const Reply *reply = &state->reply;
    send_input(state, channel);
    receive_result(state, channel);
    require_valid_reply(reply->cache_status == CACHE_OK || task->request.cache.action != CACHE_BYPASS);
    record_cache_status(&task->request.cache, reply->cache_status, &channel->control->input_state);
    if (!has_result(reply->cache_status))
        return;
    if (reply->data_error)
        require_valid_reply(reply->error_key_id < task->keys[get_error_key_space(reply->data_error)]->count);
    else
        decode_reply(state->result, task, state->tuple_descriptor, state->request->selection.omitted_columns,
                     reply, state->arrays);
}

static Oid get_output_type(const Algorithm *algorithm, TupleDesc tuple_descriptor)
{
    const ResultDescriptor *keys = find_result_of_type(algorithm, RESULT_KEY);
    int index = keys ? (int)(keys - algorithm->results) : tuple_descriptor->natts;
    return index < tuple_descriptor->natts ? TupleDescAttr(tuple_descriptor, index)->atttypid : TEXTOID;
}

static void prepare_task(Task *task, const Call *call, TupleDesc tuple_descriptor)
{
    static void (*const prepare_by_family[])(Task *) = {[FAMILY_GRAPH] = prepare_graph_task,
                                                        [FAMILY_RECORDS] = prepare_record_task,
                                                        [FAMILY_DENSE] = prepare_dense_task,
                                                        [FAMILY_MODEL] = prepare_model_task,
                                                        [FAMILY_SPARSE] = prepare_sparse_task};
    *task = (Task){.call = call,
                   .request.algorithm_id = call->algorithm_id,
                   .output_type = get_output_type(call->algorithm, tuple_descriptor)};
    read_options(call, task->request.options);
    for (int s = 0; s < SPACE_COUNT; s++)
        task->keys[s] = palloc0(sizeof(Keys));
    prepare_by_family[call->algorithm->family](task);
    for (int s = 0; s < SPACE_COUNT; s++)
        task->request.key_formats[s] = task->keys[s]->type.format;
    task->request.expected_row_count = task->scans[0].plan->planTree->plan_rows;
}

/* The engine can have lost a cached graph or lack the memory for it, and then the input is read. */
static void run_until_result(CallState *state, const Call *call)
{
    do {
        bool can_use_cache = state->reply.cache_status != CACHE_UNUSABLE;
        prepare_task(&state->task, call, state->tuple_descriptor);
        uint64 compared_row_count = choose_cache_action(&state->task, can_use_cache);
        run_with_engine(state->task.request, execute_request, state);
        state->result->run.read_row_count += compared_row_count;
    } while (!has_result(state->reply.cache_status));
}

CallResult *run_call(const Call *call, TupleDesc tuple_descriptor, const ResultRequest *request)
{
    require_known_sql_version(call->function);
    CallState state = {
        .request = request, .tuple_descriptor = tuple_descriptor, .result = palloc0(sizeof(CallResult))};
    state.result->file = request->is_shared ? create_shared_file() : nullptr;
    run_until_result(&state, call);
    if (state.reply.data_error == ERROR_ZERO_LENGTH)
        report_zero_length(&state.task, &state.reply);
    if (state.reply.data_error)
        report_data_error(&state.task, &state.reply);
    state.result->run.function = call->algorithm->name;
    state.result->run.report = state.reply.report;
    set_last_run(&state.result->run);
    if (call->algorithm->family == FAMILY_GRAPH)
        report_graph_findings(&state.task, &state.reply);
    else if (call->algorithm->family == FAMILY_RECORDS)
        report_skipped_records(&state.task, state.result->skipped_row_count);
    else
        report_fit_findings(&state.task, state.result, &state.reply);
    return state.result;
}
