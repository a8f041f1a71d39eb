/* The gpugraph.* settings. */
#ifndef GPUGRAPH_PG_SETTINGS_H
#define GPUGRAPH_PG_SETTINGS_H

#include "pg/base/compat.h"

#include "common/protocol.h"

extern int progress_interval_ms;

void define_settings(void);
Settings get_current_settings(void);
uint64 get_cache_size(void); /* in bytes */

#endif
