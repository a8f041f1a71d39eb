/* Plans a call in FROM as a custom scan. */
#ifndef GPUGRAPH_PG_RESULT_PATH_H
#define GPUGRAPH_PG_RESULT_PATH_H

#include "pg/base/compat.h"

void install_result_scan(void);

#endif
