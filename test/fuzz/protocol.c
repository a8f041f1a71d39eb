/*
 * libFuzzer target: one engine call on the CPU back end, from the request to the result. Most calls are valid
 * and must succeed. The others have a corrupted request or message: what the parser accepts of them is stored
 * and numbered, so that the sanitizers detect any size or index that it should have rejected.
 */
#include "common/protocol.h"
#include "common/descriptor.h"
#include "common/error_code.h"
#include "common/key_format.h"
#include "dataset/dataset.h"
#include "dataset/job.h"
#include "dataset/operations.h"
#include "engine/parse.h"
#include "generator.h"
#include "runtime/error.h"
#include "runtime/memory.h"
#include "runtime/tuning.h"

#include <sanitizer/asan_interface.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct FuzzedCall {
    Generator generator;
    bool is_corrupted; /* its values may then be ones that the extension rejects, so no kernel runs */
    Dataset dataset;
    Job job;
} FuzzedCall;

static size_t input_count, corrupted_count;
static size_t *result_counts; /* by algorithm id, of results that have rows */

static void corrupt_rarely(FuzzedCall *call, void *structure, size_t size, uint32_t period)
{
    Bytes *bytes = &call->generator.bytes;
    if (!read_rare_flag(bytes, period))
        return;
    call->is_corrupted = true;
    size_t offset = read_byte(bytes) * size / 256;
    ((uint8_t *)structure)[offset] = read_byte(bytes);
}

static void append_table(FuzzedCall *call, TableRole role)
{
    alignas(8) static char ring_slot[RING_SLOT_BYTES];
    const Kernel *kernel = cpu_backend.kernels[call->job.algorithm_id];
    Generator *generator = &call->generator;
    uint32_t row_count = generate_row_count(generator, role);
    for (uint32_t first_row = 0, batch_size; first_row < row_count; first_row += batch_size) {
        batch_size = row_count - first_row;
        if (read_below(&generator->bytes, 2))
            batch_size = 1 + read_below(&generator->bytes, batch_size);
        memset(ring_slot, 0, sizeof ring_slot); /* an input must not depend on the previous one */
        Message message = generate_rows(generator, &call->dataset, role, first_row, batch_size, ring_slot);
        corrupt_rarely(call, &message, sizeof message, 64);
        Chunk chunk = parse_rows(&call->dataset, &message, ring_slot);
        cpu_backend.append_chunk(&call->dataset, &chunk);
        call->dataset.received_row_count += chunk.row_count;
        if (kernel->reduce && !call->is_corrupted && read_below(&generator->bytes, 2))
            kernel->reduce(&call->job);
    }
}

/* Replaces the extension's comparison: the order is reversed, and adjacent keys may be equal. */
static void rank_keys(FuzzedCall *call, KeySpaceId space)
{
    const KeyList *keys = &call->dataset.spaces[space].keys;
    KeyFormat format = call->dataset.spaces[space].format;
    if (format != KEYS_RANKED && (format != KEYS_NUMERIC || keys->word_count == keys->count))
        return;
    uint32_t *ranks = allocate_block(MEMORY_HOST, keys->count, sizeof *ranks);
    uint32_t keys_per_rank = read_rare_flag(&call->generator.bytes, 4) ? 2 : 1;
    for (size_t i = 0; i < keys->count; i++)
        ranks[i] = (uint32_t)(keys->count - 1 - i) / keys_per_rank;
    cpu_backend.merge_equal_keys(&call->dataset, space, ranks);
}

/* Checks what the extension uses as a size or an index. */
static void check_result(const Job *job)
{
    const Algorithm *algorithm = algorithms[job->algorithm_id];
    const Result *result = &job->result;
    if (result->data_error)
        return;
    if (result->column_count != count_result_columns(algorithm))
        raise_error(ERROR_INTERNAL, "the result has %d columns, expected %d", result->column_count,
                    count_result_columns(algorithm));
    for (int c = 0; c < result->column_count; c++) {
        const Column *column = &result->columns[c];
        const ResultDescriptor *descriptor = &algorithm->results[c];
        if (__asan_region_is_poisoned(column->data, count_column_bytes(result, c)))
            raise_error(ERROR_INTERNAL, "the %zu bytes of column %s are not all allocated",
                        count_column_bytes(result, c), descriptor->name);
        for (size_t row = 0; descriptor->key_space != SPACE_NONE && row < result->row_count; row++) {
            size_t id = column->encoding == ENCODING_ROW_INDEX ? row : ((const uint32_t *)column->data)[row];
            uint32_t id_count = get_id_count(job, descriptor->key_space);
            if (id >= id_count && !(id == NO_NODE && descriptor->is_nullable))
                raise_error(ERROR_INTERNAL, "column %s contains the id %zu, but the id count is %u",
                            descriptor->name, id, id_count);
        }
    }
    result_counts[job->algorithm_id] += result->row_count > 0;
}

static void ignore_phase(Phase)
{
}

static void run_call(void *argument)
{
    FuzzedCall *call = argument;
    Request request = generate_request(&call->generator);
    corrupt_rarely(call, &request, sizeof request, 32);
    parse_request(&request, &call->dataset);
    cpu_thread_count = request.settings.thread_count;
    debug_kernels = request.settings.debug_kernels;
    uint64_t iteration_count = 0;
    call->job = (Job){.algorithm_id = request.algorithm_id,
                      .options = request.options,
                      .dataset = &call->dataset,
                      .owns_dataset = true,
                      .iteration_count = &iteration_count,
                      .enter_phase = ignore_phase};
    for (TableRole role = 0; role < TABLE_ROLE_COUNT; role++)
        if (call->dataset.tables[role].schema.roles)
            append_table(call, role);
    cpu_backend.number_keys(&call->dataset);
    if (call->is_corrupted)
        return;
    for (KeySpaceId space = 0; space < SPACE_COUNT; space++)
        rank_keys(call, space);
    cpu_backend.separate_groups(&call->dataset);
    cpu_backend.kernels[request.algorithm_id]->run(&call->job);
    check_result(&call->job);
}

static void check_coverage(void)
{
    bool is_complete = true;
    fprintf(stderr, "%zu inputs, %zu corrupted\n", input_count, corrupted_count);
    for (uint32_t id = 0; id < algorithm_count; id++) {
        fprintf(stderr, "%s: %zu results\n", algorithms[id]->name, result_counts[id]);
        is_complete &= result_counts[id] > 0;
    }
    if (!is_complete) {
        fputs("error: every algorithm must return at least 1 result that has rows\n", stderr);
        _Exit(EXIT_FAILURE);
    }
}

/* Replaying a saved input, without -runs, does not have to reach every algorithm. */
int LLVMFuzzerInitialize(const int *argument_count, char ***arguments)
{
    result_counts = calloc(algorithm_count, sizeof *result_counts);
    for (int i = 1; i < *argument_count; i++)
        if (strncmp((*arguments)[i], "-runs=", strlen("-runs=")) == 0)
            return atexit(check_coverage);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    FuzzedCall call = {.generator.bytes = {.next = data, .remaining_count = size}};
    ErrorCode error = run_with_error_handler(run_call, &call);
    if (error != ERROR_NONE && error != ERROR_OVERFLOW && error != ERROR_LIMIT_EXCEEDED &&
        !call.is_corrupted) {
        fprintf(stderr, "error: a valid call of %s failed: %s\n", algorithms[call.job.algorithm_id]->name,
                get_error_message());
        abort();
    }
    release_all_blocks(MEMORY_HOST);
    input_count++;
    corrupted_count += call.is_corrupted;
    return 0;
}
