/* Reports an engine's failure as a PostgreSQL error. */
#ifndef GPUGRAPH_PG_ENGINE_ERRORS_H
#define GPUGRAPH_PG_ENGINE_ERRORS_H

#include "pg/base/compat.h"

#include "common/handshake.h"

/* For an engine that has closed its pipes. */
[[noreturn]] void report_engine_error(const Handshake *handshake);

/* Raises the error for a malformed reply unless `condition` is true. */
void require_valid_reply(bool condition);

#endif
