"""Times whole queries, and the baseline that they are compared with."""

import contextlib
import statistics
import time

# Short queries are repeated for this long, since single runs of them are mostly noise.
MIN_TOTAL_MS = 50
# Under `auto` a few calls start CUDA in the background, and a connection is warm once that is done.
WARMUP_MS = 500
LAST_RUN = """SELECT device, read_ms, build_ms, compute_ms, rows_read, nodes, workers, iterations,
                     peak_host_bytes, peak_device_bytes, reason FROM gpugraph_last_run()"""


def measure_median(repeat_count, measure_once):
    """Calls measure_once(), which returns a dictionary with query_ms. Returns the median run."""
    runs = []
    while len(runs) < repeat_count or sum(r["query_ms"] for r in runs) < MIN_TOTAL_MS:
        runs.append(measure_once())
    times = [r["query_ms"] for r in runs]
    return runs[times.index(statistics.median_low(times))] | {
        "runs_ms": [round(t, 3) for t in times[:repeat_count]]
    }


def time_query(session, repeat_count, query, cleanup=None):
    return measure_median(repeat_count, lambda: _time_once(session, query, cleanup))["query_ms"]


@contextlib.contextmanager
def time_call(harness, device, query, cleanup=None, default_parallel=False):
    """Yields a warm session, and the median first call and the median warm call with its phases."""
    repeat_count, first_call_times = harness.options.repeats, []
    for _ in range(repeat_count - 1):
        with harness.open_session(device, default_parallel) as session:
            first_call_times.append(_time_once(session, query, cleanup)["query_ms"])
    with harness.open_session(device, default_parallel) as session:
        first = statistics.median_low([_time_once(session, query, cleanup)["query_ms"], *first_call_times])
        needs_warmup = device == "auto" and harness.has_gpu and first < 2 * WARMUP_MS
        warmup_deadline = time.monotonic() + WARMUP_MS / 1000
        while needs_warmup and time.monotonic() < warmup_deadline:
            _time_once(session, query, cleanup)
        warm = measure_median(
            repeat_count, lambda: _time_once(session, query, cleanup) | session.fetch_row(LAST_RUN)
        )
        yield session, {"query_ms": warm["query_ms"], "first_ms": first} | warm


def make_series_query(row_count):
    return f"SELECT count(*) FROM (SELECT generate_series(1, {row_count})) s"


def _time_once(session, query, cleanup):
    elapsed = session.time_statement_ms(query)
    if cleanup:
        session.run_sql(cleanup)
    return {"query_ms": elapsed}
