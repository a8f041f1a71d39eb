/* An indexed 4-ary min-heap of nodes, for one CPU thread. The caller allocates an element for each node. */
#ifndef GPUGRAPH_NODE_HEAP_H
#define GPUGRAPH_NODE_HEAP_H

#include "common/size_limits.h"

#include <stddef.h>
#include <stdint.h>

typedef struct HeapEntry {
    double key;
    uint32_t node;
} HeapEntry;

typedef struct NodeHeap {
    HeapEntry *entries;
    uint32_t *indexes; /* of each node in `entries`; unused for a node outside the heap */
    size_t count;
} NodeHeap;

static inline void set_heap_entry(NodeHeap *heap, size_t index, HeapEntry entry)
{
    heap->entries[index] = entry;
    heap->indexes[entry.node] = (uint32_t)index;
}

static inline void sift_entry_up(NodeHeap *heap, size_t index, HeapEntry entry)
{
    for (; index > 0 && entry.key < heap->entries[(index - 1) / 4].key; index = (index - 1) / 4)
        set_heap_entry(heap, index, heap->entries[(index - 1) / 4]);
    set_heap_entry(heap, index, entry);
}

static inline void insert_heap_node(NodeHeap *heap, uint32_t node, double key)
{
    sift_entry_up(heap, heap->count++, (HeapEntry){key, node});
}

static inline void decrease_heap_key(NodeHeap *heap, uint32_t node, double key)
{
    sift_entry_up(heap, heap->indexes[node], (HeapEntry){key, node});
}

/* For a caller that initializes `indexes` to NO_NODE, and never lowers the key of an extracted node. */
static inline void insert_or_decrease_key(NodeHeap *heap, uint32_t node, double key)
{
    size_t index = heap->indexes[node] == NO_NODE ? heap->count++ : heap->indexes[node];
    sift_entry_up(heap, index, (HeapEntry){key, node});
}

/* The gap moves down to a leaf without branching on keys, and the last entry then moves up from there. */
static inline uint32_t extract_heap_min(NodeHeap *heap)
{
    const HeapEntry *entries = heap->entries;
    uint32_t min_node = entries[0].node;
    size_t count = --heap->count, index = 0;
    for (size_t child = 1; child < count; child = 4 * index + 1) {
        size_t min_child = child;
        if (child + 3 < count) {
            size_t left = child + (entries[child + 1].key < entries[child].key);
            size_t right = child + 2 + (entries[child + 3].key < entries[child + 2].key);
            min_child = left + (right - left) * (entries[right].key < entries[left].key);
        } else {
            while (++child < count)
                min_child = entries[child].key < entries[min_child].key ? child : min_child;
        }
        set_heap_entry(heap, index, entries[min_child]);
        index = min_child;
    }
    if (count > 0)
        sift_entry_up(heap, index, entries[count]);
    return min_node;
}

#endif
