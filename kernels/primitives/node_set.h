/* A set of nodes whose size is independent of the graph's, for serial code on the host. */
#ifndef GPUGRAPH_NODE_SET_H
#define GPUGRAPH_NODE_SET_H

#include "backend/device.h"
#include "common/size_limits.h"
#include "runtime/memory.h"

/* Nodes in the order of their insertion, with a hash table of their indexes. */
typedef struct NodeSet {
    uint32_t *nodes;
    size_t count;
    uint32_t *slots;
    int slot_bits;
} NodeSet;

static inline uint32_t *find_slot(const NodeSet *set, uint32_t node)
{
    size_t slot = node * 0x9E3779B97F4A7C15ULL >> (64 - set->slot_bits);
    while (set->slots[slot] != NO_NODE && set->nodes[set->slots[slot]] != node)
        slot = (slot + 1) & (((size_t)1 << set->slot_bits) - 1);
    return &set->slots[slot];
}

static inline void rehash_nodes(NodeSet *set, int slot_bits)
{
    size_t slot_count = (size_t)1 << slot_bits;
    RELEASE(set->slots);
    set->nodes = resize_block(MEMORY_HOST, set->nodes, slot_count / 2, sizeof(uint32_t));
    set->slots = NEW_FILLED(uint32_t, slot_count, 0xFF);
    set->slot_bits = slot_bits;
    for (size_t i = 0; i < set->count; i++)
        *find_slot(set, set->nodes[i]) = (uint32_t)i;
}

static inline size_t get_node_set_capacity(const NodeSet *set)
{
    return (size_t)1 << (set->slot_bits - 1);
}

static inline NodeSet create_node_set(void)
{
    NodeSet set = {};
    rehash_nodes(&set, 8);
    return set;
}

static inline void release_node_set(NodeSet set)
{
    RELEASE(set.nodes, set.slots);
}

/* Returns the node's index, whether it is new or not. */
static inline uint32_t insert_node(NodeSet *set, uint32_t node)
{
    if (set->count == get_node_set_capacity(set))
        rehash_nodes(set, set->slot_bits + 2);
    uint32_t *slot = find_slot(set, node);
    if (*slot == NO_NODE) {
        *slot = (uint32_t)set->count;
        set->nodes[set->count++] = node;
    }
    return *slot;
}

#endif
