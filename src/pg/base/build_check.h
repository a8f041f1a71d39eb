/* Detects parts of gpugraph that were installed after this connection loaded the library. */
#ifndef GPUGRAPH_PG_BUILD_CHECK_H
#define GPUGRAPH_PG_BUILD_CHECK_H

#include "pg/base/compat.h"

#include "common/build_id.h"

/* `component` names the part that has `build_id`, for the error message. */
void require_current_build(const BuildId *build_id, const char *component);

/* Raises an error if the extension that owns `function` is newer than the loaded library. */
void require_known_sql_version(Oid function);
[[noreturn]] void report_unknown_function(Oid function);

#endif
