/* The library's entry point. It needs no preloading: planning the first call loads it. */
#include "pg/base/compat.h"

#include "pg/base/read_only.h"
#include "pg/base/settings.h"
#include "pg/query/input_plan.h"
#include "pg/query/plan_dependencies.h"
#include "pg/reader/sink.h"
#include "pg/result/last_run.h"
#include "pg/result/result_path.h"

#include "fmgr.h"

PG_MODULE_MAGIC;

PGDLLEXPORT void _PG_init(void); /* NOLINT(bugprone-reserved-identifier,readability-redundant-declaration) */

void _PG_init(void)
{
    define_settings();
    install_discard_hook();
    install_worker_count_hook();
    install_dependency_hook();
    install_read_only_hook();
    register_sink();
    install_result_scan();
}
