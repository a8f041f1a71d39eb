/*
 * Assigns codes to keys, a batch at a time, in a lock-free open-addressing hash table.
 *
 * A slot contains a key's hash and its code, so probing and growing seldom read a key. During a batch, a new
 * key's code is the number of known keys plus an index into the batch. So a key is readable as soon as its
 * slot is claimed, and no thread waits for another.
 */
#ifndef GPUGRAPH_DICTIONARY_H
#define GPUGRAPH_DICTIONARY_H

#include "dataset/dataset.h"

/* The number of pending keys at which a column is interned. */
size_t get_key_batch_size(void);

/* Assigns codes to all `row_count` rows of the column. */
void intern_column(KeySpace *space, KeyColumn *column, size_t row_count);

#endif
