/* Sorts keys one word at a time. Each pass sorts only the keys that are still tied. */
#ifndef GPUGRAPH_KEY_ORDER_H
#define GPUGRAPH_KEY_ORDER_H

#include "dataset/key_list.h"

/* The indexes of `keys`, in ascending key order. Equal keys stay in the order of their indexes. */
uint32_t *order_keys(KeyList keys);

#endif
