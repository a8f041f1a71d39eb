/* Growing, filling and permuting arrays. */
#ifndef GPUGRAPH_ARRAYS_H
#define GPUGRAPH_ARRAYS_H

#include <stddef.h>
#include <stdint.h>

/* Grows a block to a capacity of at least `count` items, geometrically. */
#define RESERVE(block, count) ((block) = (__typeof__(block))reserve_block(block, count, sizeof *(block)))
void *reserve_block(void *block, size_t count, size_t item_size);

/* Both return the array 0, 1, ..., count - 1. */
uint32_t *fill_identity(uint32_t *ids, size_t count);
uint32_t *create_identity(size_t count);

/* Returns the inverse of the permutation `order`: inverse[order[i]] = i. */
uint32_t *create_inverse(const uint32_t *order, size_t count);

/* Replaces each id by labels[id]. */
void relabel_ids(uint32_t *ids, size_t count, const uint32_t *labels);

double *create_doubles(size_t count, double value);

#endif
