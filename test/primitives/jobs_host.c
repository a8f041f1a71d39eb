/* Jobs that do not own their dataset, for every algorithm. */
#include "harness.h"

#include "common/descriptor.h"
#include "common/error_code.h"
#include "common/key_format.h"
#include "common/result_format.h"
#include "common/schema.h"
#include "dataset/dataset.h"
#include "dataset/job.h"
#include "dataset/operations.h"
#include "runtime/error.h"
#include "runtime/memory.h"

#include <stdio.h>
#include <stdlib.h>

static constexpr uint32_t TERM_COUNT = 3;
static constexpr double TOLERANCE = 1e-6; /* the order of floating-point sums differs between runs */

typedef struct Input {
    const Algorithm *algorithm; /* whose tables the dataset has */
    RoleSet optional_roles;
    size_t size;
} Input;

/* An array column is represented by its sum. */
typedef struct ResultRow {
    double values[MAX_RESULT_COLUMNS];
} ResultRow;

typedef struct ResultTable {
    size_t row_count;
    ResultRow *rows;
} ResultTable;

static bool is_logistic(const Algorithm *algorithm)
{
    return strstr(algorithm->name, "logistic");
}

static void append_random_rows(Dataset *dataset, TableRole role, Input input)
{
    size_t size = input.size;
    bool is_basis = role == TABLE_MATRIX && input.algorithm->family == FAMILY_VECTORS;
    const TableSchema *schema = &dataset->tables[role].schema;
    const uint32_t key_counts[SPACE_COUNT] = {[SPACE_NODES] = 1 + size / 2,
                                              [SPACE_GROUPS] = 2,
                                              [SPACE_MATCH_VALUES] = 1 + size,
                                              [SPACE_ROWS] = 1 + size / 4,
                                              [SPACE_COLUMNS] = 1 + size / 64};
    const size_t row_counts[TABLE_ROLE_COUNT] = {[TABLE_EDGES] = size,
                                                 [TABLE_ISOLATED_NODES] = 2,
                                                 [TABLE_STARTS] = 2,
                                                 [TABLE_TARGETS] = 3,
                                                 [TABLE_MATCH_VALUES] = size,
                                                 [TABLE_OBSERVATIONS] = 1 + size,
                                                 [TABLE_MATRIX] = is_basis ? 5 : 1 + size,
                                                 [TABLE_RESPONSES] = key_counts[SPACE_ROWS]};
    Chunk chunk = {.table = role, .row_count = row_counts[role], .width = schema->min_width};
    if (!schema->roles || chunk.row_count == 0)
        return;
    chunk.width += has_column(schema, ROLE_TERMS) ? TERM_COUNT - 1 : 0;
    double *values = NEW_ON_HOST(double, chunk.row_count *chunk.width);
    for (size_t i = 0; i < chunk.row_count * chunk.width; i++)
        values[i] = (double)(1 + generate_word() % 1024) / 256;
    if ((role == TABLE_OBSERVATIONS || role == TABLE_RESPONSES) && is_logistic(input.algorithm))
        for (size_t row = 0; row < chunk.row_count; row++)
            values[row * chunk.width + (role == TABLE_OBSERVATIONS ? chunk.width - 1 : 0)] =
                (double)(row % 2);
    chunk.values = values;
    for (int c = 0; c < schema->key_count; c++) {
        uint32_t *keys = generate_ids(chunk.row_count, key_counts[schema->key_spaces[c]]);
        for (uint32_t row = 0; (role == TABLE_RESPONSES || is_basis) && row < chunk.row_count; row++)
            keys[row] = row;
        chunk.keys[c].offsets = keys;
    }
    tested_backend->append_chunk(dataset, &chunk);
    tested_backend->synchronize();
    dataset->received_row_count += chunk.row_count;
}

/* Equal inputs give equal datasets. */
static void load_dataset(Dataset *dataset, Input input)
{
    TableSchema schemas[TABLE_ROLE_COUNT];
    KeyFormat formats[SPACE_COUNT] = {};
    for (TableRole role = 0; role < TABLE_ROLE_COUNT; role++) {
        schemas[role] = resolve_schema(input.algorithm, role, input.optional_roles);
        for (int c = 0; c < schemas[role].key_count; c++)
            formats[schemas[role].key_spaces[c]] = KEYS_INTEGER;
    }
    init_dataset(dataset, schemas, formats);
    seed_generator(input.size);
    for (TableRole role = 0; role < TABLE_ROLE_COUNT; role++)
        append_random_rows(dataset, role, input);
    tested_backend->number_keys(dataset);
}

/* FNV-1a, over an array of the tested back end. */
static uint64_t hash_array(uint64_t hash, const void *array, size_t bytes)
{
    const uint8_t *copy = download_copy(array, bytes);
    for (size_t i = 0; copy && i < bytes; i++)
        hash = (hash ^ copy[i]) * 0x100000001B3;
    RELEASE(copy);
    return hash;
}

static uint64_t hash_dataset(const Dataset *dataset)
{
    uint64_t hash = 1;
    for (const KeySpace *space = dataset->spaces; space < dataset->spaces + SPACE_COUNT; space++)
        hash =
            hash_array(hash + space->id_count, space->keys.words, space->keys.word_count * sizeof(uint64_t));
    for (const Table *table = dataset->tables; table < dataset->tables + TABLE_ROLE_COUNT; table++) {
        hash = hash_array(hash + table->row_count, table->values,
                          table->row_count * table->width * sizeof(double));
        for (int c = 0; c < table->schema.key_count; c++)
            hash = hash_array(hash, table->keys[c].ids, table->row_count * sizeof(uint32_t));
    }
    return hash;
}

/* The SQL defaults, except that a fit has an L2 penalty, which makes its solution unique. */
static void init_options(const Algorithm *algorithm, void *options)
{
    if (algorithm->fixed_options)
        memcpy(options, algorithm->fixed_options, algorithm->fixed_options_size);
    for (const OptionDescriptor *option = algorithm->options;
         option < algorithm->options + count_options(algorithm); option++) {
        if (!has_option_field(option))
            continue;
        double value = fmax(strtod(option->default_sql, nullptr), option->min_value);
        if (strcmp(option->default_sql, "true") == 0 || strcmp(option->name, "l2") == 0)
            value = 1;
        store_option(option, options, option->is_nullable ? option->null_value : value);
    }
}

static double load_element(Encoding encoding, const void *data, size_t i)
{
    switch (encoding) {
    case ENCODING_UINT32:
        return ((const uint32_t *)data)[i];
    case ENCODING_INT64:
        return (double)((const int64_t *)data)[i];
    case ENCODING_FLOAT64:
        return ((const double *)data)[i];
    case ENCODING_BOOL:
        return ((const uint8_t *)data)[i];
    default:
        return (double)i;
    }
}

static int compare_rows(const void *left, const void *right)
{
    const double *a = ((const ResultRow *)left)->values, *b = ((const ResultRow *)right)->values;
    for (int c = 0; c < MAX_RESULT_COLUMNS; c++)
        if (a[c] != b[c])
            return a[c] < b[c] ? -1 : 1;
    return 0;
}

/* A graph algorithm's rows come in any order, so they are sorted. */
static ResultTable download_result(const Job *job, const Backend *backend)
{
    const Result *result = &job->result;
    ASSERT_EQUAL(result->data_error, ERROR_NONE);
    ResultTable table = {result->row_count, NEW_ON_HOST(ResultRow, result->row_count)};
    for (int c = 0; c < result->column_count && table.row_count > 0; c++) {
        Column column = result->columns[c];
        size_t bytes = count_column_bytes(result, c);
        void *data = allocate_zeroed_on_host(bytes);
        if (bytes > 0)
            backend->download(data, column.data, bytes);
        size_t width = column.element_count;
        for (size_t i = 0; i < table.row_count * width; i++)
            table.rows[i / width].values[c] += load_element(column.encoding, data, i);
        RELEASE(data);
    }
    if (algorithms[job->algorithm_id]->family == FAMILY_GRAPH)
        qsort(table.rows, table.row_count, sizeof *table.rows, compare_rows);
    return table;
}

static void ignore_phase(Phase)
{
}

static void run_kernel(void *job)
{
    tested_backend->kernels[((Job *)job)->algorithm_id]->run(job);
}

/* After a CPU fallback, the dataset is moved back to the tested back end. */
static ResultTable run_algorithm(uint32_t algorithm_id, Dataset *dataset, bool owns_dataset)
{
    alignas(8) char options[MAX_OPTION_BYTES] = {};
    init_options(algorithms[algorithm_id], options);
    const OptionDescriptor *samples = find_option(algorithms[algorithm_id], "samples");
    if (samples) /* a search from every node takes quadratic time */
        store_option(samples, options, 8);
    uint64_t iteration_count = 0;
    Job job = {.algorithm_id = algorithm_id,
               .options = options,
               .dataset = dataset,
               .owns_dataset = owns_dataset,
               .iteration_count = &iteration_count,
               .enter_phase = ignore_phase};
    ErrorCode error = run_with_error_handler(run_kernel, &job);
    if (error == ERROR_NONE)
        return download_result(&job, tested_backend);
    if (error != ERROR_CPU_FALLBACK) {
        char message[256]; /* raise_error() overwrites the original */
        snprintf(message, sizeof message, "%s", get_error_message());
        raise_error(error, "%s: %s", algorithms[algorithm_id]->name, message);
    }
    move_job(&job, MEMORY_HOST);
    cpu_backend.kernels[algorithm_id]->run(&job);
    ResultTable table = download_result(&job, &cpu_backend);
    move_job(&(Job){.dataset = dataset}, tested_backend->memory_space);
    return table;
}

static void assert_results_equal(uint32_t algorithm_id, ResultTable actual, ResultTable expected)
{
    ASSERT_EQUAL(actual.row_count, expected.row_count);
    for (size_t row = 0; row < actual.row_count; row++)
        for (int c = 0; c < MAX_RESULT_COLUMNS; c++) {
            double a = actual.rows[row].values[c], b = expected.rows[row].values[c];
            if (a != b && !(fabs(a - b) <= TOLERANCE) && !(isnan(a) && isnan(b)))
                raise_error(ERROR_INTERNAL, "%s: row %zu of column %d is %.17g, expected %.17g",
                            algorithms[algorithm_id]->name, row, c, a, b);
        }
}

/* Whether the dataset of `input` has every table that the algorithm reads, with the same columns. */
static bool can_read_input(const Algorithm *algorithm, Input input)
{
    for (TableRole role = 0; role < TABLE_ROLE_COUNT; role++)
        if (find_table(algorithm, role) &&
            resolve_schema(algorithm, role, input.optional_roles).roles !=
                resolve_schema(input.algorithm, role, input.optional_roles).roles)
            return false;
    return !is_logistic(algorithm) || is_logistic(input.algorithm);
}

/* Runs `first_id` and then the next algorithm that can read its input, which may be the same one. */
static void check_shared_dataset(uint32_t first_id, Input input)
{
    uint32_t ids[2] = {first_id, first_id};
    do
        ids[1] = (ids[1] + 1) % algorithm_count;
    while (!can_read_input(algorithms[ids[1]], input));

    Dataset shared_dataset, owned_dataset;
    load_dataset(&shared_dataset, input);
    uint64_t initial_hash = hash_dataset(&shared_dataset);
    for (int i = 0; i < 2; i++) {
        ResultTable actual = run_algorithm(ids[i], &shared_dataset, false);
        if (hash_dataset(&shared_dataset) != initial_hash)
            raise_error(ERROR_INTERNAL, "%s changed a dataset that it does not own",
                        algorithms[ids[i]]->name);
        load_dataset(&owned_dataset, input);
        assert_results_equal(ids[i], actual, run_algorithm(ids[i], &owned_dataset, true));
    }
    release_all_blocks(MEMORY_HOST);
    release_all_blocks(MEMORY_GPU);
}

static void test_jobs_can_share_a_dataset(size_t size)
{
    for (uint32_t id = 0; id < algorithm_count; id++)
        check_shared_dataset(id, (Input){algorithms[id], 0, size});
}

static void test_jobs_can_share_a_dataset_with_optional_columns(size_t size)
{
    const RoleSet all_roles = ~(RoleSet)0;
    for (uint32_t id = 0; id < algorithm_count; id++) {
        bool has_optional_column = false;
        for (TableRole role = 0; role < TABLE_ROLE_COUNT; role++)
            has_optional_column |= resolve_schema(algorithms[id], role, all_roles).roles !=
                                   resolve_schema(algorithms[id], role, 0).roles;
        if (has_optional_column)
            check_shared_dataset(id, (Input){algorithms[id], all_roles, size});
    }
}

DEFINE_SUITE(jobs, TEST_CASE(test_jobs_can_share_a_dataset),
             TEST_CASE(test_jobs_can_share_a_dataset_with_optional_columns));
