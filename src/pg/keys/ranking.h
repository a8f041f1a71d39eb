/* Sorts keys that cannot be compared by their bytes. Only a backend can call their comparators. */
#ifndef GPUGRAPH_PG_RANKING_H
#define GPUGRAPH_PG_RANKING_H

#include "pg/base/compat.h"

#include "pg/ipc/channel.h"
#include "pg/keys/keys.h"

/*
 * Sends every key's rank to the engine, and keeps one representation of each set of equal keys. The ranks of
 * match values (match_values.h) only express equality.
 */
void rank_keys(Keys *keys, Channel *channel, int space);

#endif
