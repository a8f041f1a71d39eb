/*
 * How the extension and its engine communicate: a shared Control block and ring of slots, and three pipes.
 *
 *   free slots   engine -> writers   indexes of free ring slots
 *   commands     writers -> engine   Messages, each small enough to be written atomically
 *   replies      engine -> backend   the checksum of each window of the reply
 *
 * A call is BEGIN, any number of ROWS from the backend and its parallel workers, then END. The engine
 * responds with a Reply, whose arrays follow as one stream through the ring, a window at a time. If it needs
 * keys ranked, the backend sends RANKS and END, and a second Reply follows. A failing engine sets the
 * Handshake's error and exits; a canceled one is killed.
 */
#ifndef GPUGRAPH_PROTOCOL_H
#define GPUGRAPH_PROTOCOL_H

#include "common/cache_protocol.h"
#include "common/error_code.h"
#include "common/handshake.h"
#include "common/key_format.h"
#include "common/result_format.h"
#include "common/schema.h"
#include "common/selection.h"
#include "common/size_limits.h"

#define ENGINE_PROGRAM "gpugraph-engine"

/* Like the Handshake, these numbers are the same in every build. */
enum {
    FD_RING = 3,
    FD_FREE_SLOTS,
    FD_COMMANDS,
    FD_REPLIES,
    FD_END
};

#define CONTROL_BYTES ((size_t)64 << 10)
#define RING_SLOT_BYTES ((size_t)1 << 20) /* only the widest rows use more than half */
#define RING_SLOT_COUNT 32
#define RING_BYTES (RING_SLOT_BYTES * RING_SLOT_COUNT)
#define SHARED_BYTES (CONTROL_BYTES + RING_BYTES)

/* The backend sends WINDOW_READ for each window that the engine must fill again. */
#define WINDOW_COUNT 8
#define WINDOW_BYTES ((size_t)1 << 20)

typedef enum MessageKind {
    MESSAGE_BEGIN,
    MESSAGE_ROWS,
    MESSAGE_RANKS, /* `row_count` uint32_t ranks for the key space `table` */
    MESSAGE_END,
    MESSAGE_WINDOW_READ,
    MESSAGE_LIST_DEVICES
} MessageKind;

/* A ring slot of ROWS contains the values, then each key column's offsets, or its words and lengths. */
typedef struct Message {
    uint32_t kind;
    uint32_t slot;
    uint32_t table;
    uint32_t row_count;
    uint32_t width;
    uint32_t has_offsets[MAX_KEY_COLUMNS];
    uint32_t word_counts[MAX_KEY_COLUMNS];
    int64_t bases[MAX_KEY_COLUMNS];
} Message;

static inline size_t align_to_word(size_t bytes)
{
    return (bytes + 7) & ~(size_t)7;
}

typedef enum DeviceChoice {
    DEVICE_AUTO,
    DEVICE_CPU,
    DEVICE_GPU
} DeviceChoice;

#define MAX_THREADS 1024
#define MAX_GPU_SLOTS 1024

typedef struct Settings {
    uint32_t device;
    int32_t gpu_index;
    int32_t thread_count;
    int32_t gpu_slot_count;
    int32_t idle_timeout_ms;
    uint64_t memory_limit;
    uint64_t cache_size;
    uint64_t held_result_bytes; /* by this backend, which cannot release them while it waits */
    uint8_t debug_kernels;
    uint8_t is_nested; /* inside another call's input, so it must not wait for that call's GPU slot */
#ifdef GPUGRAPH_FAULTS
    char fault[32];
#endif
} Settings;

typedef struct Request {
    uint32_t algorithm_id;
    KeyFormat key_formats[SPACE_COUNT];
    RoleSet optional_roles[TABLE_ROLE_COUNT]; /* the optional columns that each table has */
    double expected_row_count;
    alignas(8) char options[MAX_OPTION_BYTES]; /* the algorithm's own struct */
    Settings settings;
    CacheRequest cache;
} Request;

/* The columns that the call sends for a table. A cached graph has the same ones for every algorithm. */
TableSchema resolve_request_schema(const Request *request, TableRole role);

/* Of the result, with any `grp` of a graph. */
int count_request_columns(const Request *request);

#define TEXT_BYTES 256

typedef struct Report {
    uint8_t is_on_gpu;
    char reason[TEXT_BYTES];
    uint64_t node_count;
    uint64_t iteration_count;
    double build_ms;
    double compute_ms;
    uint64_t peak_host_bytes;
    uint64_t peak_device_bytes;
} Report;

/* Each key space's words and starts, then the columns. An array that is not needed has no bytes. */
#define KEY_WORDS_ARRAY(space) (2 * (size_t)(space))
#define KEY_STARTS_ARRAY(space) (2 * (size_t)(space) + 1)
#define COLUMN_ARRAY(column) (2 * (size_t)SPACE_COUNT + (column))
#define ARRAY_COUNT COLUMN_ARRAY(MAX_RESULT_COLUMNS)

typedef struct Reply {
    uint32_t unranked_spaces; /* a bit for each key space */
    uint64_t array_bytes[ARRAY_COUNT];
    uint64_t key_counts[SPACE_COUNT];
    uint64_t row_count;
    uint64_t unfiltered_row_count;
    uint32_t column_count;
    Encoding encodings[MAX_RESULT_COLUMNS];
    uint32_t data_error; /* an ErrorCode, caused by the key `error_key_id` */
    uint32_t error_key_id;
    Finding findings[FINDING_KIND_COUNT];
    CacheStatus cache_status;
    Report report;
} Reply;

static inline uint64_t count_reply_bytes(const Reply *reply)
{
    uint64_t bytes = 0;
    for (size_t array = 0; array < ARRAY_COUNT; array++)
        bytes += reply->array_bytes[array];
    return bytes;
}

/* What the backend allocates to rank a space's keys: a padded copy, a sort element, a datum and a rank each.
 */
static inline uint64_t estimate_ranking_bytes(const Reply *reply, int space)
{
    return reply->array_bytes[KEY_WORDS_ARRAY(space)] + 64 * reply->key_counts[space];
}

/* The reply to LIST_DEVICES is one array of these. */
typedef struct DeviceInfo {
    char name[TEXT_BYTES];
    char unusable_reason[TEXT_BYTES];
    uint64_t bytes;
} DeviceInfo;

/* Only the backend leaves IDLE for BUSY and only the engine for RETIRED, so a call never races an exit. */
typedef enum EngineState {
    ENGINE_BUSY,
    ENGINE_IDLE,
    ENGINE_RETIRED
} EngineState;

#define MAX_INPUT_COLUMNS 1664

/* The state that the writers of one call share: common key bases and shapes, and counters. */
/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): it isolates next_report_ms */
typedef struct SharedInputState {
    uint64_t bases[SPACE_COUNT];         /* odd once chosen */
    uint32_t has_wide_keys[SPACE_COUNT]; /* some key is not an integer near the base */
    uint64_t read_row_count;
    uint64_t null_row_count;
    uint64_t sent_row_count;
    uint32_t null_field; /* a field that contained a NULL */
    uint32_t worker_count;
    bool has_infinite_weight, has_negative_weight;
    bool has_invalid_weight;            /* NULL or NaN, in a column that is read only for the cache */
    alignas(64) int64_t next_report_ms; /* read for every row, so on a separate cache line */
    uint64_t array_shapes[MAX_INPUT_COLUMNS];
} SharedInputState;

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): there is one for each engine */
typedef struct Control {
    Handshake handshake;
    uint32_t state;
    Request request;
    Selection selection;
    SharedInputState input_state;
    uint32_t is_computing;
    uint64_t iteration_count;
    Reply reply;
} Control;

static_assert(offsetof(Control, handshake) == 0, "other builds rely on this offset");
static_assert(sizeof(Control) <= CONTROL_BYTES, "the control block must fit before the ring");

static inline char *get_ring(Control *control)
{
    return (char *)control + CONTROL_BYTES;
}

static inline uint64_t sum_words(const void *start, size_t bytes)
{
    const uint64_t *words = start;
    uint64_t sums[4] = {0};
    size_t word_count = align_to_word(bytes) / sizeof(uint64_t), unrolled_count = word_count / 4 * 4;
    for (size_t i = 0; i < unrolled_count; i += 4)
        for (size_t lane = 0; lane < 4; lane++)
            sums[lane] += words[i + lane];
    for (size_t i = 0; i < word_count % 4; i++)
        sums[i] += words[unrolled_count + i];
    return sums[0] + 3 * sums[1] + 5 * sums[2] + 7 * sums[3];
}

static inline char *get_window(Control *control, size_t window)
{
    return get_ring(control) + window % WINDOW_COUNT * WINDOW_BYTES;
}

static inline uint64_t compute_window_checksum(Control *control, size_t window, size_t bytes)
{
    return sum_words(&control->reply, sizeof control->reply) + sum_words(get_window(control, window), bytes);
}

static inline KeySpaceId get_error_key_space(uint32_t data_error)
{
    return data_error == ERROR_ZERO_LENGTH ? SPACE_NODES : SPACE_ROWS;
}

#endif
