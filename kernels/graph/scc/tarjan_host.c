/*
 * Strong components in one depth-first search (Tarjan, 1972), without recursion and, after Pearce (2016),
 * with one word of state per node. The graph may have duplicate edges and self-loops.
 */
#include "graph/scc/tarjan_host.h"

#include "runtime/memory.h"

#include <string.h>

/* A node's state is 0 until it is visited, then its lowlink, then DONE | its representative. */
static constexpr uint32_t DONE = 0x80000000U;

typedef struct Frame {
    uint64_t edge;
    uint32_t node;
    uint32_t preorder_index;
} Frame;

typedef struct Search {
    Csr graph;
    uint32_t *states;
    Frame *path;
    uint32_t *stack; /* the nodes that are off the path, but not yet in a component */
    size_t stack_count;
    uint32_t visit_count;
} Search;

static inline Frame enter_node(Search *search, uint32_t node)
{
    const Csr *graph = &search->graph;
    uint64_t first = graph->offsets[node], end = graph->offsets[node + 1];
    for (uint64_t e = first; e < end && e < first + 8; e++) {
        __builtin_prefetch(&search->states[graph->targets[e]]);
        __builtin_prefetch(&graph->offsets[graph->targets[e]]);
    }
    search->states[node] = ++search->visit_count;
    return (Frame){first, node, search->visit_count};
}

static inline void leave_node(Search *search, Frame frame)
{
    uint32_t *states = search->states;
    if (states[frame.node] < frame.preorder_index) {
        search->stack[search->stack_count++] = frame.node;
        return;
    }
    while (search->stack_count > 0 && states[search->stack[search->stack_count - 1]] >= frame.preorder_index)
        states[search->stack[--search->stack_count]] = DONE | frame.node;
    states[frame.node] = DONE | frame.node;
}

/* Unwinding a deep path revisits nodes that have long left the cache, but in a known order. */
static inline void prefetch_path(const Search *search, const Frame *top)
{
    if (top - search->path < 8)
        return;
    __builtin_prefetch(&search->graph.targets[top[-8].edge]);
    __builtin_prefetch(&search->graph.offsets[top[-8].node + 1]);
    __builtin_prefetch(&search->states[top[-8].node]);
    for (uint64_t e = top[-4].edge + 1; e < top[-4].edge + 4 && e < search->graph.entry_count; e++)
        __builtin_prefetch(&search->states[search->graph.targets[e]]);
}

static void search_from_root(Search *search, uint32_t root)
{
    uint32_t *states = search->states;
    const uint32_t *targets = search->graph.targets;
    Frame *top = search->path;
    for (*top = enter_node(search, root);;) {
        uint64_t end = search->graph.offsets[top->node + 1], edge = top->edge;
        uint32_t lowlink = states[top->node];
        for (uint32_t state; edge < end && (state = states[targets[edge]]) != 0; edge++)
            lowlink = state < lowlink ? state : lowlink;
        states[top->node] = lowlink;
        top->edge = edge; /* read again on return, for the child's lowlink */
        if (edge < end) {
            *++top = enter_node(search, targets[edge]);
            continue;
        }
        prefetch_path(search, top);
        leave_node(search, *top);
        if (top-- == search->path)
            return;
    }
}

uint32_t *run_tarjan(Csr graph)
{
    Search search = {.graph = graph};
    search.states = allocate_block(MEMORY_HOST, graph.row_count, sizeof(uint32_t));
    search.path = allocate_block(MEMORY_HOST, graph.row_count, sizeof(Frame));
    search.stack = allocate_block(MEMORY_HOST, graph.row_count, sizeof(uint32_t));
    memset(search.states, 0, graph.row_count * sizeof(uint32_t));
    for (uint32_t node = 0; node < graph.row_count; node++)
        if (search.states[node] == 0)
            search_from_root(&search, node);
    for (uint32_t node = 0; node < graph.row_count; node++)
        search.states[node] &= ~DONE;
    RELEASE(search.path, search.stack);
    return search.states;
}
