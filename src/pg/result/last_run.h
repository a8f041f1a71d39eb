/* The statistics of the latest call. Row counts can reveal data, so only the calling role can read them. */
#ifndef GPUGRAPH_PG_LAST_RUN_H
#define GPUGRAPH_PG_LAST_RUN_H

#include "pg/base/compat.h"

#include "pg/result/run_statistics.h"

void install_discard_hook(void);
void set_last_run(const RunStatistics *run);

/* NULL unless the current role made the latest call. */
const RunStatistics *get_last_run(void);

#endif
