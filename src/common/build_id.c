/* Linked into the library and the engine. Only this file is recompiled when the build identifier changes. */
#include "common/build_id.h"

const BuildId current_build_id = {BUILD_ID};
const char latest_sql_version[] = SQL_VERSION;
