/* TRAVERSE on CPU threads. Included by frontier.h. */
#ifndef GPUGRAPH_TRAVERSE_CPU_H
#define GPUGRAPH_TRAVERSE_CPU_H

#include "backend/csr_matrix.h"
#include "backend/device.h"
#include "common/size_limits.h"
#include "primitives/frontier_state.h"
#include "runtime/tuning.h"

#define NODE_BUFFER_CAPACITY 512

DEVICE_INLINE void prefetch_edges(const uint32_t *nodes, size_t i, size_t end, Csr csr)
{
    if (i + 12 < end)
        prefetch(&csr.offsets[nodes[i + 12]]);
    if (i + 6 < end)
        prefetch(&csr.targets[csr.offsets[nodes[i + 6]]]);
}

/* Expands nodes [first_, end_). `reserve` returns the next frontier's index for `buffered_count_` nodes. */
#define EXPAND_NODES(visit, reserve, ...)                                                                    \
    do {                                                                                                     \
        uint32_t buffer_[NODE_BUFFER_CAPACITY];                                                              \
        size_t buffered_count_ = 0;                                                                          \
        FOR_EACH_INDEX                                                                                       \
        {                                                                                                    \
            prefetch_edges(current_.nodes, i_, end_, csr_);                                                  \
            EdgeVisit edge_visit_ = {.from = current_.nodes[i_], .level = current_.level};                   \
            const uint64_t end_edge_ = csr_.offsets[edge_visit_.from + 1];                                   \
            edge_count_ += end_edge_ - csr_.offsets[edge_visit_.from];                                       \
            for (edge_visit_.edge = csr_.offsets[edge_visit_.from]; edge_visit_.edge < end_edge_;            \
                 edge_visit_.edge++) {                                                                       \
                edge_visit_.to = csr_.targets[edge_visit_.edge];                                             \
                if (current_.count < 8) /* no later node to prefetch */                                      \
                    prefetch(&csr_.offsets[edge_visit_.to]);                                                 \
                buffer_[buffered_count_] = visit(edge_visit_, __VA_ARGS__);                                  \
                buffered_count_ += buffer_[buffered_count_] != NO_NODE;                                      \
                if (buffered_count_ == NODE_BUFFER_CAPACITY) {                                               \
                    memcpy(current_.next_nodes + (reserve), buffer_, sizeof buffer_);                        \
                    buffered_count_ = 0;                                                                     \
                }                                                                                            \
            }                                                                                                \
        }                                                                                                    \
        uint32_t *destination_ = current_.next_nodes + (reserve);                                            \
        for (size_t k_ = 0; k_ < buffered_count_; k_++)                                                      \
            destination_[k_] = buffer_[k_];                                                                  \
    } while (0)

/* Small frontiers bypass OpenMP: a path graph has millions of levels. */
#define TRAVERSE(visit, frontier, csr, level_count, max_frontier_size, ...)                                  \
    do {                                                                                                     \
        Frontier current_ = *(frontier);                                                                     \
        const Csr csr_ = (csr);                                                                              \
        const size_t node_grain_ = select_threshold(128, 2);                                                 \
        for (uint32_t levels_left_ = (level_count); levels_left_ > 0 && current_.count > 0;                  \
             levels_left_--) {                                                                               \
            size_t next_count_ = 0, edge_count_ = 0;                                                         \
            if (choose_thread_count(current_.count, node_grain_) == 1) {                                     \
                const size_t first_ = 0, end_ = current_.count;                                              \
                EXPAND_NODES(visit, (next_count_ += buffered_count_) - buffered_count_, __VA_ARGS__);        \
            } else {                                                                                         \
                PARALLEL_FOR(current_.count, node_grain_, firstprivate(current_) reduction(+ : edge_count_), \
                             EXPAND_NODES(visit, atomic_add(&next_count_, buffered_count_), __VA_ARGS__));   \
            }                                                                                                \
            current_ = advance_frontier(current_, next_count_, edge_count_);                                 \
            if (next_count_ > (max_frontier_size) || current_.work_budget < 0)                               \
                break;                                                                                       \
        }                                                                                                    \
        *(frontier) = current_;                                                                              \
    } while (0)

#endif
