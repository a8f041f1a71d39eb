#include "pg/ipc/progress.h"

#include "pg/base/settings.h"

#include <time.h>

static int64 get_coarse_time_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

bool is_progress_due(const Control *control)
{
    return progress_interval_ms > 0 && get_coarse_time_ms() >= control->input_state.next_report_ms;
}

/* The process that advances next_report_ms sends the notice. The first update of a call sends none. */
void report_progress(Control *control, bool is_reading)
{
    int64 due_ms = control->input_state.next_report_ms;
    if (!is_progress_due(control) ||
        !__sync_bool_compare_and_swap(&control->input_state.next_report_ms, due_ms,
                                      get_coarse_time_ms() + progress_interval_ms) ||
        due_ms == 0)
        return;
    const char *name = get_requested_algorithm(control)->name;
    if (control->iteration_count > 0)
        ereport(NOTICE, errmsg("%s: computing, %llu iterations so far", name,
                               (unsigned long long)control->iteration_count));
    else
        ereport(NOTICE, errmsg("%s: %s, %llu rows read", name,
                               is_reading              ? "reading"
                               : control->is_computing ? "computing"
                                                       : "building",
                               (unsigned long long)control->input_state.read_row_count));
}
