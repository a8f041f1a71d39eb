#include "graph/starts.h"

#include "backend/bits.h"
#include "backend/counting.h"
#include "backend/device.h"
#include "common/result_format.h"
#include "common/schema.h"
#include "dataset/dataset.h"
#include "dataset/edges.h"
#include "dataset/graph.h"
#include "primitives/csr.h"
#include "runtime/memory.h"

DEVICE_INLINE uint64_t has_no_entry(size_t i, const uint32_t *nodes, Csr csr)
{
    return get_degree(csr, nodes[i]) == 0;
}

/* Complemented, so that the largest result is the smallest key. */
DEVICE_INLINE uint64_t encode_isolated_key(size_t i, const uint32_t *nodes, Csr csr, Edges edges,
                                           const uint32_t *seen)
{
    bool is_isolated = get_degree(csr, nodes[i]) == 0 && !is_bit_set(seen, nodes[i]);
    return is_isolated ? ~get_key_rank(edges, nodes[i]) : 0;
}

/* Marks the node, so that a repeated one counts once. */
DEVICE_INLINE uint64_t count_isolated_key(size_t i, const uint32_t *nodes, Csr csr, uint32_t *seen)
{
    return get_degree(csr, nodes[i]) == 0 && claim_bit(seen, nodes[i]);
}

static Finding find_isolated_table_keys(const Job *job, TableRole role, Csr csr)
{
    Finding finding = {0, 0, 0};
    size_t key_count = get_table(job, role)->row_count;
    if (key_count == 0)
        return finding;
    const uint32_t *nodes = get_key_ids(get_table(job, role), ROLE_NODE);
    uint64_t candidate_count = REDUCE_SUM(has_no_entry, key_count, nodes, csr);
    if (candidate_count == 0)
        return finding;

    Edges edges = get_edges(job);
    const Table *isolated_nodes = get_table(job, TABLE_ISOLATED_NODES);
    size_t word_count = count_bitmap_words(edges.node_count);
    uint32_t *seen = NEW_ZEROED(uint32_t, word_count);
    if (edges.count > 0) {
        mark_ids(edges.sources, edges.count, 0, seen, word_count);
        mark_ids(edges.targets, edges.count, 0, seen, word_count);
    }
    if (isolated_nodes->row_count > 0)
        mark_ids(get_key_ids(isolated_nodes, ROLE_NODE), isolated_nodes->row_count, 0, seen, word_count);
    finding.key_id = ~(uint32_t)REDUCE_MAX(encode_isolated_key, key_count, nodes, csr, edges, seen);
    finding.count = REDUCE_SUM(count_isolated_key, key_count, nodes, csr, seen);
    RELEASE(seen);
    return finding;
}

void find_isolated_keys(Job *job, Csr csr)
{
    job->result.findings[FINDING_ISOLATED_START] = find_isolated_table_keys(job, TABLE_STARTS, csr);
    job->result.findings[FINDING_ISOLATED_TARGET] = find_isolated_table_keys(job, TABLE_TARGETS, csr);
}

DEVICE_INLINE bool claim_key(size_t i, uint32_t *node, const uint32_t *nodes, uint32_t *bits)
{
    *node = nodes[i];
    return claim_bit(bits, nodes[i]);
}

DistinctNodes list_distinct_nodes(const Job *job, TableRole role)
{
    const Table *table = get_table(job, role);
    DistinctNodes distinct = {0, nullptr, nullptr};
    if (!table->schema.roles)
        return distinct;
    distinct.nodes = NEW(uint32_t, table->row_count);
    distinct.bits = NEW_ZEROED(uint32_t, count_bitmap_words(get_id_count(job, SPACE_NODES)));
    distinct.count = (uint32_t)FILTER(claim_key, table->row_count, distinct.nodes,
                                      get_key_ids(table, ROLE_NODE), distinct.bits);
    return distinct;
}
