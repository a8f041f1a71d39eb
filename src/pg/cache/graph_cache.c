#include "pg/cache/graph_cache.h"

#include "common/descriptor.h"
#include "common/key_format.h"
#include "common/schema.h"
#include "pg/base/settings.h"
#include "pg/cache/input_identity.h"
#include "pg/cache/table_version.h"
#include "pg/call/graph_call.h"
#include "pg/ipc/engine_process.h"
#include "pg/reader/sink.h"

#include "access/parallel.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

/* Of all tables of an input. Their tuples are kept in the backend, and compared by one process on each hit.
 */
constexpr size_t MAX_UNTRUSTED_BLOCKS = ((size_t)16 << 20) / BLCKSZ;
constexpr int MAX_BACKOFF_READS = 63;

/* Skips exponentially more admissions after each one that was wasted. */
typedef struct Backoff {
    int read_count;
    int remaining_count;
} Backoff;

/* An input that was read. Each group of fields has a memory context of its own, so it can be replaced. */
/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the fields are grouped by lifetime */
typedef struct CacheEntry {
    MemoryContext memory; /* NULL if the entry is unused */
    StringInfoData edges, statement_state;
    StringInfoData values[EDGE_VALUE_COUNT]; /* empty for one that is not stored */
    MemoryContext version_memory;
    List *versions;  /* TableVersions as of the latest read or hit */
    bool has_tuples; /* in every version, so that they can prove the graph valid */

    uint64 graph_id; /* 0 without a graph */
    bool is_stored;  /* the engine has confirmed it */
    bool has_infinite_weight, has_negative_weight, has_invalid_weight;
    uint64 hit_count, last_use;
    Backoff memory_backoff, change_backoff;
} CacheEntry;

static CacheEntry entries[MAX_CACHED_GRAPHS];
static uint64 use_count, last_graph_id;

static bool are_equal_bytes(const StringInfoData *a, const StringInfoData *b)
{
    return a->len == b->len && memcmp(a->data, b->data, a->len) == 0;
}

static void assign_bytes(StringInfo to, const StringInfoData *from)
{
    resetStringInfo(to);
    if (from->len > 0)
        appendBinaryStringInfo(to, from->data, from->len);
}

static void extend_backoff(Backoff *backoff)
{
    backoff->remaining_count = backoff->read_count = Min(2 * backoff->read_count + 1, MAX_BACKOFF_READS);
}

static bool should_back_off(Backoff *backoff)
{
    return backoff->remaining_count > 0 && backoff->remaining_count-- > 0;
}

static void drop_graph(CacheEntry *entry)
{
    entry->graph_id = 0;
    entry->is_stored = false;
}

static void delete_entry(CacheEntry *entry)
{
    if (entry->memory)
        MemoryContextDelete(entry->memory);
    *entry = (CacheEntry){};
}

static CacheEntry *find_entry(const InputIdentity *identity)
{
    for (CacheEntry *entry = entries; entry < entries + MAX_CACHED_GRAPHS; entry++)
        if (entry->memory && are_equal_bytes(&entry->edges, &identity->edges))
            return entry;
    return nullptr;
}

/* Replaces the least recently used entry. */
static CacheEntry *create_entry(const InputIdentity *identity)
{
    CacheEntry *entry = entries;
    for (CacheEntry *other = entries; other < entries + MAX_CACHED_GRAPHS; other++)
        if (other->last_use < entry->last_use)
            entry = other;
    delete_entry(entry);
    entry->memory = AllocSetContextCreate(TopMemoryContext, "gpugraph cache entry", ALLOCSET_DEFAULT_SIZES);
    MemoryContext caller = MemoryContextSwitchTo(entry->memory);
    for (int v = 0; v < EDGE_VALUE_COUNT; v++)
        initStringInfo(&entry->values[v]);
    initStringInfo(&entry->statement_state);
    initStringInfo(&entry->edges);
    MemoryContextSwitchTo(caller);
    assign_bytes(&entry->edges, &identity->edges);
    return entry;
}

/* The input's tables as the active snapshot sees them. An error frees them with the call's memory. */
typedef struct CurrentVersions {
    MemoryContext memory;
    List *versions;
    size_t untrusted_block_count;
} CurrentVersions;

static CurrentVersions read_current_versions(List *tables)
{
    CurrentVersions current = {.memory = AllocSetContextCreate(
                                   CurrentMemoryContext, "gpugraph table versions", ALLOCSET_DEFAULT_SIZES)};
    MemoryContext caller = MemoryContextSwitchTo(current.memory);
    ListCell *cell;
    foreach (cell, tables) {
        TableVersion *version = read_table_version(lfirst_oid(cell));
        current.versions = lappend(current.versions, version);
        current.untrusted_block_count += version->untrusted_block_count;
    }
    MemoryContextSwitchTo(caller);
    return current;
}

static void assign_versions(CacheEntry *entry, const CurrentVersions *current, bool records_tuples)
{
    MemoryContext caller = MemoryContextSwitchTo(current->memory);
    ListCell *cell;
    foreach (cell, records_tuples ? current->versions : NIL)
        record_untrusted_tuples(lfirst(cell));
    MemoryContextSwitchTo(caller);
    if (entry->version_memory)
        MemoryContextDelete(entry->version_memory);
    MemoryContextSetParent(current->memory, entry->memory);
    entry->version_memory = current->memory;
    entry->versions = current->versions;
    entry->has_tuples = records_tuples;
}

static bool has_current_maps(const CacheEntry *entry, const CurrentVersions *current)
{
    ListCell *recorded, *latest;
    forboth (recorded, entry->versions, latest, current->versions)
        if (!have_equal_maps(lfirst(recorded), lfirst(latest)))
            return false;
    return entry->versions != NIL;
}

/* After a VACUUM, the newer versions have fewer blocks to compare on the next hit. */
static bool are_tables_unchanged(CacheEntry *entry, List *tables, uint64 *row_count)
{
    if (!entry->has_tuples)
        return false;
    ListCell *recorded, *latest;
    foreach (recorded, tables)
        lock_table_predicate(lfirst_oid(recorded));
    CurrentVersions current = read_current_versions(tables);
    bool is_unchanged = true;
    forboth (recorded, entry->versions, latest, current.versions)
        is_unchanged = is_unchanged && is_table_unchanged(lfirst(recorded), lfirst(latest), row_count);
    if (is_unchanged && !has_current_maps(entry, &current))
        assign_versions(entry, &current, true);
    else
        MemoryContextDelete(current.memory);
    return is_unchanged;
}

static bool is_value_sent(const Request *request, EdgeValue value)
{
    TableSchema schema = resolve_request_schema(request, TABLE_EDGES);
    return value == EDGE_WEIGHT ? has_edge_weights(&schema)
                                : has_column(&schema, value == EDGE_ID ? ROLE_EDGE_ID : ROLE_TIME);
}

/* A call that would raise an error for one of the weights reads its input, and so raises it. */
static bool has_required_values(const CacheEntry *entry, const Task *task, const InputIdentity *identity)
{
    const Algorithm *algorithm = task->call->algorithm;
    for (EdgeValue v = 0; v < EDGE_VALUE_COUNT; v++)
        if (is_value_sent(&task->request, v) && !are_equal_bytes(&entry->values[v], &identity->values[v]))
            return false;
    return !is_value_sent(&task->request, EDGE_WEIGHT) ||
           !(entry->has_invalid_weight ||
             (entry->has_negative_weight && !algorithm->allows_negative_lengths) ||
             (entry->has_infinite_weight && find_table_column(algorithm, TABLE_EDGES, ROLE_WEIGHT)));
}

/* An input is admitted on its second read, unless `is_reuse_expected`. */
static bool should_admit(CacheEntry *entry, const Task *task, const CurrentVersions *current,
                         bool is_reuse_expected)
{
    if (task->request.expected_row_count * sizeof(uint32) > (double)get_cache_size())
        return false;
    if (!is_reuse_expected &&
        (current->untrusted_block_count > MAX_UNTRUSTED_BLOCKS || !has_current_maps(entry, current) ||
         (current->untrusted_block_count > 0 && should_back_off(&entry->change_backoff))))
        return false;
    return !should_back_off(&entry->memory_backoff);
}

/* Lets a later function that needs weights use the graph too. */
static void read_unused_weights(Task *task, InputIdentity *identity)
{
    InputScan scan = plan_scan_with_weights(task);
    InputIdentity with_weights;
    if (!scan.plan || !identify_table_input(&with_weights, &scan, task->request.key_formats[SPACE_NODES]) ||
        !are_equal_bytes(&with_weights.edges, &identity->edges) ||
        task->request.expected_row_count * 64 > (double)get_cache_size())
        return;
    task->scans[0] = scan;
    task->request.cache.stores_weights = true;
    *identity = with_weights;
}

static void request_store(CacheEntry *entry, Task *task, InputIdentity *identity)
{
    CacheRequest *request = &task->request.cache;
    request->stores_weights = is_value_sent(&task->request, EDGE_WEIGHT);
    request->action = CACHE_STORE;
    request->graph_id = entry->graph_id = ++last_graph_id;
    request->backend_bytes = MemoryContextMemAllocated(entry->memory, true);
    if (!request->stores_weights && identity->tables != NIL)
        read_unused_weights(task, identity);
    /* Planning can run a nested call, which can replace the entry. */
    if (entry->graph_id != request->graph_id)
        return;
    for (EdgeValue v = 0; v < EDGE_VALUE_COUNT; v++)
        assign_bytes(&entry->values[v],
                     is_value_sent(&task->request, v) ? &identity->values[v] : &(StringInfoData){});
    entry->hit_count = 0;
}

static uint64 look_up_input(Task *task)
{
    const Call *call = task->call;
    const InputScan *scan = &task->scans[0];
    KeyFormat format = task->request.key_formats[SPACE_NODES];
    bool is_repeated = is_repeated_with_constant_input(call);
    InputIdentity identity;
    if (!identify_table_input(&identity, scan, format) &&
        !(is_repeated && identify_query_input(&identity, scan, format)))
        return 0;
    CacheEntry *entry = find_entry(&identity);
    if (entry && entry->is_stored) {
        check_input_access(scan);
        entry = find_entry(&identity); /* starting a plan can run a nested call */
    }
    entry = entry ? entry : create_entry(&identity);
    entry->last_use = ++use_count;

    StringInfoData state = {};
    if (is_repeated)
        state = identify_statement_state(call->estate, identity.tables == NIL);
    uint64 row_count = 0;
    bool is_valid = entry->is_stored && ((is_repeated && are_equal_bytes(&entry->statement_state, &state)) ||
                                         are_tables_unchanged(entry, identity.tables, &row_count));
    if (is_valid && has_required_values(entry, task, &identity)) {
        assign_bytes(&entry->statement_state, &state);
        task->request.cache.action = CACHE_LOAD;
        task->request.cache.graph_id = entry->graph_id;
        return row_count;
    }

    if (entry->is_stored && !is_valid && entry->hit_count == 0)
        extend_backoff(&entry->change_backoff);
    drop_graph(entry);
    assign_bytes(&entry->statement_state, &state);
    CurrentVersions current = read_current_versions(identity.tables);
    bool is_admitted = should_admit(entry, task, &current, is_repeated || is_valid);
    assign_versions(entry, &current,
                    is_admitted && identity.tables != NIL &&
                        current.untrusted_block_count <= MAX_UNTRUSTED_BLOCKS);
    if (is_admitted)
        request_store(entry, task, &identity);
    return 0;
}

static void delete_entries(void)
{
    for (CacheEntry *entry = entries; entry < entries + MAX_CACHED_GRAPHS; entry++)
        delete_entry(entry);
}

/* Ranked keys would have to be kept in the backend too, and groups have other nodes than the plain graph. */
static bool is_cacheable(const Task *task)
{
    return task->call->algorithm->family == FAMILY_GRAPH &&
           task->request.key_formats[SPACE_NODES] != KEYS_RANKED &&
           task->request.key_formats[SPACE_GROUPS] == KEYS_ABSENT && !IsParallelWorker() &&
           GetActiveSnapshot()->snapshot_type == SNAPSHOT_MVCC && !can_snapshots_expire();
}

uint64 choose_cache_action(Task *task, bool can_use_cache)
{
    static uint64 previous_cache_size;
    uint64 cache_size = get_cache_size(), row_count = 0;
    for (int i = 0; i < MAX_CACHED_GRAPHS && cache_size != previous_cache_size; i++)
        entries[i].memory_backoff = (Backoff){};
    previous_cache_size = cache_size;
    if (cache_size == 0)
        delete_entries();
    else if (can_use_cache && is_cacheable(task))
        row_count = look_up_input(task);
    for (int i = 0; i < MAX_CACHED_GRAPHS; i++)
        task->request.cache.valid_ids[i] = entries[i].graph_id;
    return row_count;
}

void record_cache_status(const CacheRequest *request, CacheStatus status, const SharedInputState *input_state)
{
    for (CacheEntry *entry = entries; entry < entries + MAX_CACHED_GRAPHS; entry++) {
        if (request->action == CACHE_BYPASS || entry->graph_id != request->graph_id)
            continue;
        if (status != CACHE_OK) {
            drop_graph(entry);
            if (status != CACHE_NOT_FOUND)
                extend_backoff(&entry->memory_backoff);
        } else if (request->action == CACHE_STORE) {
            entry->is_stored = true;
            entry->has_infinite_weight = input_state->has_infinite_weight;
            entry->has_negative_weight = input_state->has_negative_weight;
            entry->has_invalid_weight = input_state->has_invalid_weight;
        } else {
            entry->hit_count++;
            entry->memory_backoff = entry->change_backoff = (Backoff){};
        }
    }
}

void discard_graph_cache(void)
{
    delete_entries();
    stop_engines_with_graphs();
}
