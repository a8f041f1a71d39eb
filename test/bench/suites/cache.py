"""Calls that use the graph cache, each beside the plain SQL or the uncached call that it competes with."""

import contextlib
import statistics

from checksums import MISMATCH
from data.edge_tables import EdgeTable
from timing import time_query

SHAPES = ("uniform", "rmat22")
# A logged copy, since the visibility map proves nothing about an unlogged table.
TABLE = "cached_edges"
LARGEST_COMPONENTS = f"SELECT component, size FROM gpu_scc('{TABLE}') WHERE node = component ORDER BY size DESC, component LIMIT 10"
MAX_SEARCH_ROW_COUNT = 100
LATERAL_SEARCH_COUNT = 10_000
SAMPLED_START_COUNT = 2000


def list_tables(options):
    return [EdgeTable(shape, options.scale) for shape in options.shapes or SHAPES]


def _make_search(start, depth):
    return f"SELECT node, depth FROM gpu_bfs('{TABLE}', {start}::bigint, max_depth => {depth})"


def _make_recursive_search(start, depth):
    return f"""WITH RECURSIVE reached (node, depth) AS (
                   SELECT {start}::bigint, 0
                   UNION SELECT target, depth + 1 FROM reached JOIN {TABLE} ON source = node WHERE depth < {depth})
               SELECT node, min(depth) AS depth FROM reached GROUP BY node"""


@contextlib.contextmanager
def _open_cached_session(harness, device):
    with harness.open_session(device) as session:
        session.run_sql("RESET gpugraph.cache_size")
        yield session


def _create_table(session, query):
    session.run_sql(f"DROP TABLE IF EXISTS {TABLE}")
    session.run_sql(f"CREATE TABLE {TABLE} WITH (autovacuum_enabled = off) AS {query}")
    session.run_sql(f"VACUUM (FREEZE, ANALYZE) {TABLE}")
    session.run_sql(f"SELECT pg_prewarm('{TABLE}')")


def _is_hit(session):
    return session.fetch_row("SELECT reason FROM gpugraph_last_run()")["reason"].startswith(
        "the graph is cached"
    )


def _format_check(is_correct):
    return "ok" if is_correct else MISMATCH


def _measure_components(harness, session, uncached):
    repeat_count = harness.options.repeats
    for _ in range(2):
        session.run_sql(LARGEST_COMPONENTS)
    third_ms = session.time_statement_ms(LARGEST_COMPONENTS)
    query_ms = time_query(session, repeat_count, LARGEST_COMPONENTS)
    count_ms = time_query(session, repeat_count, f"SELECT count(*) FROM {TABLE}")
    is_equal = session.fetch_rows(LARGEST_COMPONENTS) == uncached.fetch_rows(LARGEST_COMPONENTS)
    return {
        "query_ms": query_ms,
        "third_ms": third_ms,
        "count_ms": count_ms,
        "ratio": query_ms / count_ms,
        "check": _format_check(is_equal and _is_hit(session)),
    }


def _measure_misses(harness, session, _):
    """The first and the second read of a table, alternating with the cache off in the same warm engine."""
    times = {"off": [], "first": [], "second": []}
    for _ in range(max(harness.options.repeats, 3)):
        for name, values in times.items():
            session.run_sql("SET gpugraph.cache_size = 0" if name == "off" else "RESET gpugraph.cache_size")
            if name == "off":
                session.run_sql("SELECT FROM gpu_scc('VALUES (1, 2)')")  # releases the graph
            values.append(session.time_statement_ms(LARGEST_COMPONENTS))
    off_ms, first_ms, second_ms = map(statistics.median, times.values())
    return {
        "query_ms": first_ms,
        "off_ms": off_ms,
        "ratio": first_ms / off_ms,
        "admission_ratio": second_ms / off_ms,
        "check": _format_check(not _is_hit(session)),
    }


def _create_starts(session):
    """Sampled nodes from which two hops follow fewer than MAX_SEARCH_ROW_COUNT edges, or else one hop."""
    session.run_sql(f"CREATE INDEX IF NOT EXISTS {TABLE}_source ON {TABLE} (source)")
    for depth in (2, 1):
        edges = f"SELECT target FROM {TABLE} WHERE source = start"
        if depth == 2:
            edges += f" UNION ALL SELECT b.target FROM {TABLE} a, {TABLE} b WHERE a.source = start AND b.source = a.target"
        session.run_sql("DROP TABLE IF EXISTS pg_temp.starts")
        session.run_sql(f"""CREATE TEMP TABLE starts AS
            SELECT * FROM (SELECT DISTINCT source AS start FROM (TABLE {TABLE} LIMIT {SAMPLED_START_COUNT}) e) s,
                LATERAL (SELECT count(*) AS edge_count FROM ({edges} LIMIT {MAX_SEARCH_ROW_COUNT}) e) c
            WHERE edge_count < {MAX_SEARCH_ROW_COUNT - 1}""")
        if session.fetch_rows("TABLE starts LIMIT 1"):
            break
    return depth


def _measure_search(harness, session, _):
    depth = _create_starts(session)
    start = session.fetch_row("SELECT start FROM starts ORDER BY edge_count DESC, start LIMIT 1")["start"]
    search, recursive = _make_search(start, depth), _make_recursive_search(start, depth)
    for _ in range(2):
        session.run_sql(search)
    query_ms, cte_ms = (time_query(session, harness.options.repeats, query) for query in (search, recursive))
    actual, expected = (session.fetch_rows(f"{query} ORDER BY node") for query in (search, recursive))
    return {
        "query_ms": query_ms,
        "cte_ms": cte_ms,
        "ratio": query_ms / cte_ms,
        "rows": len(actual),
        "check": _format_check(actual == expected and _is_hit(session)),
    }


def _measure_lateral(harness, session, _):
    depth = _create_starts(session)
    search_count = max(100, round(LATERAL_SEARCH_COUNT * min(1, 100 * harness.options.scale)))
    session.run_sql(f"""CREATE TEMP TABLE repeated_starts AS
        SELECT start FROM starts, generate_series(1, {search_count}) i
        WHERE i <= 1 + {search_count} / (SELECT count(*) FROM starts) LIMIT {search_count}""")
    session.run_sql("ANALYZE repeated_starts")
    search, recursive = (
        f"SELECT count(*), sum(node + depth) FROM repeated_starts, LATERAL ({make('start', depth)}) s"
        for make in (_make_search, _make_recursive_search)
    )
    session.run_sql("SET enable_memoize = off")  # so that a repeated start is searched again
    query_ms, cte_ms = (time_query(session, harness.options.repeats, query) for query in (search, recursive))
    return {
        "query_ms": query_ms,
        "cte_ms": cte_ms,
        "searches": search_count,
        "check": _format_check(session.fetch_rows(search) == session.fetch_rows(recursive)),
    }


def _measure_small_call(harness, session, uncached):
    query = f"SELECT count(*) FROM gpu_scc('{TABLE}')"
    query_ms, off_ms = (time_query(caller, harness.options.repeats, query) for caller in (session, uncached))
    is_equal = session.fetch_rows(query) == uncached.fetch_rows(query)
    return {"query_ms": query_ms, "off_ms": off_ms, "check": _format_check(is_equal)}


def _run_case(harness, case, query, measurements):
    with harness.open_session() as session:
        _create_table(session, query)
    for name, measure in measurements.items():
        for device in harness.select_devices("auto"):
            labels = {"suite": "cache", "case": case, "function": name, "implementation": device}
            with (
                harness.report.catch_errors(labels),
                _open_cached_session(harness, device) as session,
                harness.open_session(device) as uncached,
            ):
                harness.report.add_measurement(labels, **measure(harness, session, uncached))


def run_suite(harness):
    measurements = {
        "largest_components": _measure_components,
        "miss": _measure_misses,
        "search": _measure_search,
        "lateral": _measure_lateral,
    }
    for table in list_tables(harness.options):
        _run_case(harness, table.shape_name, f"TABLE {table.name}", measurements)
    small_graph = "SELECT i AS source, i * 7 % 50 AS target FROM generate_series(1, 100) i"
    _run_case(harness, "100_rows", small_graph, {"scc": _measure_small_call})
    with harness.open_session() as session:
        session.run_sql(f"DROP TABLE {TABLE}")
