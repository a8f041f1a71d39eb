#include "engine/call.h"

#include "backend/device.h"
#include "common/cache_protocol.h"
#include "common/descriptor.h"
#include "common/error_code.h"
#include "common/key_format.h"
#include "common/protocol.h"
#include "common/resource_file.h"
#include "common/result_format.h"
#include "common/schema.h"
#include "common/selection.h"
#include "dataset/dataset.h"
#include "dataset/job.h"
#include "dataset/key_list.h"
#include "dataset/result.h"
#include "engine/cached_job.h"
#include "engine/channel.h"
#include "engine/control.h"
#include "engine/device_choice.h"
#include "engine/faults.h"
#include "engine/graph_store.h"
#include "engine/parse.h"
#include "engine/resource_table.h"
#include "runtime/clock.h"
#include "runtime/error.h"
#include "runtime/memory.h"
#include "runtime/tuning.h"

#include <stdio.h>
#include <string.h>

static Request request;
static Selection selection;
static size_t unfiltered_row_count;
static Dataset dataset;
static Job job;
static double read_end_ms, compute_start_ms, compute_end_ms, reduction_ms;

static CacheStatus cache_status;
static size_t cached_node_count;

/* The messages that were read last. An error can leave their slots to be returned. */
static Message messages[RING_SLOT_COUNT / 4];
static size_t held_slot_count;
static bool has_input_ended;

static uint32_t *ranks[SPACE_COUNT];
static size_t received_rank_counts[SPACE_COUNT];

static void enter_phase(Phase phase)
{
    if (phase == PHASE_COMPUTE && !control->is_computing) {
        control->is_computing = true;
        compute_start_ms = get_time_ms();
    }
    inject_fault(phase);
}

static void append_to_dataset(void *chunk)
{
    backend->append_chunk(&dataset, chunk);
}

static void reduce_rows(void *)
{
    const Table *table = &dataset.tables[algorithms[job.algorithm_id]->tables[0].role];
    size_t previous_row_count = table->row_count;
    double start_ms = get_time_ms();
    backend->kernels[job.algorithm_id]->reduce(&job);
    if (table->row_count != previous_row_count)
        reduction_ms += get_time_ms() - start_ms;
}

static void number_dataset(void *)
{
    backend->number_keys(&dataset);
}

static void separate_dataset_groups(void *)
{
    backend->separate_groups(&dataset);
}

static void apply_ranks(void *space)
{
    int s = (int)((KeySpace *)space - dataset.spaces);
    backend->merge_equal_keys(&dataset, s, ranks[s]);
}

static void apply_selection(void)
{
    const Algorithm *algorithm = algorithms[job.algorithm_id];
    for (int c = 0; c < job.result.column_count; c++) {
        job.result.columns[c].key_space = algorithm->results[c].key_space;
        job.result.columns[c].is_nullable = algorithm->results[c].is_nullable;
    }
    /* The backend already has ranked keys, under their ids. */
    bool can_replace_keys = (algorithm->family == FAMILY_GRAPH || algorithm->family == FAMILY_RECORDS) &&
                            !needs_ranks(&dataset.spaces[SPACE_NODES]);
    backend->reduce_result(&job, &selection, can_replace_keys);
    backend->synchronize();
}

/* One operation with the selection, since a CPU fallback discards the result. */
static void run_algorithm(void *)
{
    backend->kernels[job.algorithm_id]->run(&job);
    backend->synchronize();
    compute_end_ms = get_time_ms();
    unfiltered_row_count = job.result.row_count;
    if (!job.result.data_error)
        apply_selection();
}

/* The ring's pages count toward the engine's memory usage from their first write. */
static void add_ring_slot_usage(const Message *message)
{
    static size_t reserved_bytes[RING_SLOT_COUNT];
    size_t bytes = (size_t)message->row_count * message->width * sizeof(double);
    for (int c = 0; c < dataset.tables[message->table].schema.key_count; c++)
        bytes += message->row_count * sizeof(uint32_t) + message->word_counts[c] * sizeof(uint64_t);
    if (bytes > reserved_bytes[message->slot]) {
        add_fixed_usage(bytes - reserved_bytes[message->slot], true);
        reserved_bytes[message->slot] = bytes;
    }
}

static void store_ranks(const Message *message, const char *ring_slot)
{
    uint32_t s = message->table;
    if (s >= SPACE_COUNT || !ranks[s])
        raise_error(ERROR_INTERNAL, "unexpected ranks for key space %u", s);
    size_t max_rank_count =
        MIN(RING_SLOT_BYTES / sizeof(uint32_t), dataset.spaces[s].keys.count - received_rank_counts[s]);
    if (message->row_count > max_rank_count)
        raise_error(ERROR_INTERNAL, "the engine received %u ranks for key space %u, expected at most %zu",
                    message->row_count, s, max_rank_count);
    memcpy(ranks[s] + received_rank_counts[s], ring_slot, message->row_count * sizeof(uint32_t));
    received_rank_counts[s] += message->row_count;
}

static void process_message(const Message *message, MessageKind expected_kind)
{
    check_message_kind(message, expected_kind);
    if (message->slot >= RING_SLOT_COUNT)
        raise_error(ERROR_INTERNAL, "the engine received ring slot %u, outside the valid range 0 to %d",
                    message->slot, RING_SLOT_COUNT - 1);
    const char *ring_slot = get_ring(control) + message->slot * RING_SLOT_BYTES;
    if (expected_kind == MESSAGE_RANKS) {
        store_ranks(message, ring_slot);
        return;
    }
    Chunk chunk = parse_rows(&dataset, message, ring_slot);
    add_ring_slot_usage(message);
    if (dataset.received_row_count == 0)
        enter_phase(PHASE_READ);
    run_with_cpu_fallback(append_to_dataset, &chunk);
    dataset.received_row_count += chunk.row_count;
}

static void receive_message_batch(void)
{
    yield_graphs_until_command();
    size_t message_count = receive_messages(messages, RING_SLOT_COUNT / 4);
    has_input_ended = messages[message_count - 1].kind == MESSAGE_END;
    held_slot_count = message_count - has_input_ended;
}

static void return_held_slots(void)
{
    uint32_t ring_slots[RING_SLOT_COUNT / 4];
    for (size_t i = 0; i < held_slot_count; i++)
        ring_slots[i] = messages[i].slot;
    backend->synchronize();
    return_slots(ring_slots, held_slot_count);
    held_slot_count = 0;
}

/* Slots are returned before the slow work, so that the writers can fill them concurrently. */
static void receive_until_end(MessageKind expected_kind)
{
    for (has_input_ended = false; !has_input_ended;) {
        receive_message_batch();
        for (size_t i = 0; i < held_slot_count; i++)
            process_message(&messages[i], expected_kind);
        return_held_slots();
        if (expected_kind == MESSAGE_ROWS && !has_input_ended && request.cache.action != CACHE_LOAD) {
            update_device_choice(false);
            if (job.owns_dataset && backend->kernels[job.algorithm_id]->reduce && !should_defer_reduction())
                run_with_cpu_fallback(reduce_rows, nullptr);
        }
    }
}

static void attach_keys(Reply *reply, const void **arrays, int s)
{
    bool is_replaced = s == SPACE_NODES && job.result.node_keys.count > 0;
    const KeyList *keys = is_replaced ? &job.result.node_keys : &dataset.spaces[s].keys;
    reply->key_counts[s] = keys->count;
    arrays[KEY_WORDS_ARRAY(s)] = keys->words;
    reply->array_bytes[KEY_WORDS_ARRAY(s)] = keys->word_count * sizeof(uint64_t);
    arrays[KEY_STARTS_ARRAY(s)] = keys->starts;
    reply->array_bytes[KEY_STARTS_ARRAY(s)] = keys->starts ? (keys->count + 1) * sizeof(uint64_t) : 0;
}

static void request_key_ranks(void)
{
    Reply reply = {};
    const void *arrays[ARRAY_COUNT] = {};
    for (int s = 0; s < SPACE_COUNT; s++) {
        bool is_unranked = needs_ranks(&dataset.spaces[s]);
        ranks[s] = is_unranked ? allocate_block(MEMORY_HOST, dataset.spaces[s].keys.count, sizeof(uint32_t))
                               : nullptr;
        received_rank_counts[s] = 0;
        if (is_unranked)
            attach_keys(&reply, arrays, s);
        reply.unranked_spaces |= (uint32_t)is_unranked << s;
    }
    if (!reply.unranked_spaces)
        return;
    size_t sort_bytes = 0;
    for (int s = 0; s < SPACE_COUNT; s++)
        sort_bytes += estimate_ranking_bytes(&reply, s);
    reserve_backend_memory(count_reply_bytes(&reply) + sort_bytes);
    set_activity(ACTIVITY_READING);
    send_reply(&reply, arrays, backend);
    reserve_backend_memory(sort_bytes);
    receive_until_end(MESSAGE_RANKS);
    reserve_backend_memory(0);
    set_activity(ACTIVITY_FINISHING);
    for (int s = 0; s < SPACE_COUNT; s++) {
        if (ranks[s] && received_rank_counts[s] != dataset.spaces[s].keys.count)
            raise_error(ERROR_INTERNAL, "the engine received %zu ranks for key space %d, expected %zu",
                        received_rank_counts[s], s, dataset.spaces[s].keys.count);
        if (ranks[s])
            run_with_cpu_fallback(apply_ranks, &dataset.spaces[s]);
    }
}

static Report create_report(void)
{
    const ResultDescriptor *key_column = find_result_of_type(algorithms[job.algorithm_id], RESULT_KEY);
    double build_end_ms = control->is_computing ? compute_start_ms : compute_end_ms;
    Report report = {
        .node_count = key_column ? dataset.spaces[key_column->key_space].id_count : unfiltered_row_count,
        .iteration_count = control->iteration_count,
        .build_ms = build_end_ms - read_end_ms,
        .compute_ms = compute_end_ms - build_end_ms + reduction_ms,
        .peak_host_bytes =
            reset_peak_bytes(MEMORY_HOST) - count_retained_bytes(MEMORY_HOST) + get_fixed_usage(),
        .peak_device_bytes = reset_peak_bytes(MEMORY_GPU) - count_retained_bytes(MEMORY_GPU),
    };
    if (request.cache.action == CACHE_LOAD)
        report.node_count = cached_node_count;
    report_device_choice(&report);
    return report;
}

static bool is_returned_space(KeySpaceId space)
{
    if (job.result.data_error)
        return space == get_error_key_space(job.result.data_error);
    const Algorithm *algorithm = algorithms[job.algorithm_id];
    for (int c = 0; c < count_request_columns(&request); c++)
        if (get_result_descriptor(algorithm, c)->key_space == space)
            return true;
    return false;
}

static void send_result(void)
{
    const Result *result = &job.result;
    Reply reply = {.row_count = result->row_count,
                   .unfiltered_row_count = unfiltered_row_count,
                   .column_count = (uint32_t)result->column_count,
                   .data_error = result->data_error,
                   .error_key_id = result->error_key_id,
                   .cache_status = cache_status,
                   .report = create_report()};
    memcpy(reply.findings, result->findings, sizeof reply.findings);
    const void *arrays[ARRAY_COUNT] = {};
    for (KeySpaceId space = 0; space < SPACE_COUNT; space++)
        if (is_returned_space(space) && !needs_ranks(&dataset.spaces[space]))
            attach_keys(&reply, arrays, space);
    for (int c = 0; c < result->column_count; c++) {
        reply.encodings[c] = result->columns[c].encoding;
        reply.array_bytes[COLUMN_ARRAY(c)] = count_column_bytes(result, c);
        arrays[COLUMN_ARRAY(c)] = result->columns[c].data;
    }
    enter_phase(PHASE_REPLY);
    reserve_backend_memory(count_reply_bytes(&reply));
    send_reply(&reply, arrays, backend);
    reserve_backend_memory(0);
}

static void begin_call(void)
{
    request = control->request;
    parse_request(&request, &dataset);
    selection = control->selection;
    check_selection(&selection, count_request_columns(&request));
    cpu_thread_count = request.settings.thread_count;
    debug_kernels = request.settings.debug_kernels;
    set_memory_limit(request.settings.memory_limit, request.settings.held_result_bytes);
    reduction_ms = 0;
    TableSchema edge_schema =
        resolve_schema(algorithms[request.algorithm_id], TABLE_EDGES, request.optional_roles[TABLE_EDGES]);
    job = (Job){.algorithm_id = request.algorithm_id,
                .options = request.options,
                .dataset = &dataset,
                .owns_dataset = request.cache.action == CACHE_BYPASS,
                .ignores_weights = !has_edge_weights(&edge_schema),
                .ignores_edge_ids = !has_column(&edge_schema, ROLE_EDGE_ID),
                .ignores_times = !has_column(&edge_schema, ROLE_TIME),
                .iteration_count = &control->iteration_count,
                .enter_phase = enter_phase};
    has_input_ended = false;
    cache_status = begin_store_request(&request) ? CACHE_OK : CACHE_NOT_FOUND;
    begin_device_choice(&job, &request);
}

static void build_input_job(void)
{
    update_device_choice(true); /* may wait for a GPU slot that a reading engine holds */
    set_activity(ACTIVITY_FINISHING);
    enter_phase(PHASE_BUILD);
    run_with_cpu_fallback(number_dataset, nullptr);
    request_key_ranks();
    run_with_cpu_fallback(separate_dataset_groups, nullptr);
    if (request.cache.action == CACHE_STORE &&
        (needs_ranks(&dataset.spaces[SPACE_NODES]) || !can_store_graph(&job)))
        cache_status = CACHE_NOT_STORED;
}

static void build_cached_job(void)
{
    if (request.settings.device != DEVICE_GPU) /* which can still wait for a GPU slot */
        set_activity(ACTIVITY_FINISHING);
    enter_phase(PHASE_BUILD);
    if (dataset.tables[TABLE_STARTS].schema.roles)
        number_dataset(nullptr);
    if (needs_ranks(&dataset.spaces[SPACE_NODES]))
        cache_status = CACHE_UNUSABLE;
    else
        cached_node_count = load_cached_job(&job, request.options);
    set_activity(ACTIVITY_FINISHING);
}

static void execute_call(void *)
{
    enter_phase(PHASE_START);
    if (request.cache.action != CACHE_LOAD)
        update_device_choice(false);
    receive_until_end(MESSAGE_ROWS);
    read_end_ms = get_time_ms();
    if (request.cache.action != CACHE_LOAD)
        build_input_job();
    else if (has_result(cache_status))
        build_cached_job();
    if (!has_result(cache_status))
        return;
    run_with_cpu_fallback(run_algorithm, nullptr);
    send_result();
}

static void update_graph_store(void *)
{
    if (cache_status == CACHE_OK && request.cache.action == CACHE_STORE)
        store_finished_job(&job);
    else if (cache_status == CACHE_OK && request.cache.action == CACHE_LOAD && !job.owns_dataset)
        check_in_graph(&job, backend->memory_space);
}

/* The cache must not make a call fail, so a lack of memory only empties it. Returns false in that case. */
static bool run_with_cache_fallback(void (*operation)(void *))
{
    ErrorCode code = run_with_error_handler(operation, nullptr);
    if (code == ERROR_NONE)
        return true;
    char message[TEXT_BYTES];
    snprintf(message, sizeof message, "%s", get_error_message());
    if (request.cache.action == CACHE_BYPASS ||
        (code != ERROR_HOST_OUT_OF_MEMORY && code != ERROR_GPU_OUT_OF_MEMORY))
        raise_error(code, "%s", message);
    drop_all_graphs();
    return false;
}

static void release_call_memory(void)
{
    for (MemorySpace memory_space = MEMORY_HOST; memory_space <= MEMORY_GPU; memory_space++) {
        release_all_blocks(memory_space);
        reset_peak_bytes(memory_space);
    }
}

static void discard_input(void)
{
    return_held_slots();
    reserve_backend_memory(0);
    release_call_memory();
    while (!has_input_ended) {
        receive_message_batch();
        return_held_slots();
    }
}

void serve_call(void)
{
    begin_call();
    if (!run_with_cache_fallback(execute_call)) {
        cache_status = CACHE_UNUSABLE;
        discard_input();
    }
    if (has_result(cache_status))
        end_device_choice();
    else
        send_reply(&(Reply){.cache_status = cache_status}, (const void *[ARRAY_COUNT]){}, backend);
    run_with_cache_fallback(update_graph_store);
    end_store_request();
    release_call_memory();
}
