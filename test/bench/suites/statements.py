"""Whole statements over a call, each against its stored baseline.

That is count(*) of the edges, plus the same statement over a vacuumed table of the call's rows.
"""

from checksums import MISMATCH
from data.edge_tables import EdgeTable
from harness import select_names
from timing import time_query

SHAPES = ("uniform", "rmat22")
# Each case: its key type, and whether it keeps PostgreSQL's default parallel settings.
CASES = {"bigint": ("bigint", False), "default_parallel": ("bigint", True), "text": ("text", False)}
STATEMENTS = {
    "gpu_scc": {
        "aggregate": "SELECT count(*), max(size) FROM {rows}",
        "filter": "SELECT count(*), max(node) FROM {rows} WHERE node = component AND size > 1",
        "top_10": "SELECT size FROM {rows} WHERE node = component ORDER BY size DESC LIMIT 10",
        "group_by": "SELECT size, count(*) FROM {rows} GROUP BY size ORDER BY size",
        "join": "SELECT count(*), sum(size * value) FROM {rows} JOIN attributes ON id = node",
        "ctas": "CREATE UNLOGGED TABLE copied AS SELECT * FROM {rows}",
        "update": "UPDATE labels SET label = component FROM {rows} WHERE id = node",
    },
    "gpu_pagerank": {"top_ranks": "SELECT node FROM {rows} ORDER BY rank DESC LIMIT 10"},
}
CLEANUPS = {"ctas": "DROP TABLE copied", "update": "VACUUM labels"}
LABELED_PERCENT = 5


def _list_cases(options):
    return [
        (f"{shape}/{name}", EdgeTable(shape, options.scale, keys=CASES[name][0]), *CASES[name])
        for shape in options.shapes or SHAPES
        for name in select_names(CASES, options.cases)
    ]


def list_tables(options):
    return list({table.name: table for _, table, *_ in _list_cases(options)}.values())


def _create_tables(session, queries):
    for name, query in queries.items():
        session.run_sql(f"DROP TABLE IF EXISTS {name}")
        session.run_sql(f"CREATE UNLOGGED TABLE {name} WITH (autovacuum_enabled = off) AS {query}")
        session.run_sql(f"VACUUM (FREEZE, ANALYZE) {name}")


def _measure_statement(harness, session, name, statement, call, count_ms):
    over_call, over_table = (statement.format(rows=rows) for rows in (call, "stored"))
    query_ms, stored_ms = (
        time_query(session, harness.options.repeats, sql, CLEANUPS.get(name))
        for sql in (over_call, over_table)
    )
    if name in CLEANUPS:
        over_call, over_table = (f"SELECT sum(hashtext(r::text)) FROM {rows} r" for rows in (call, "stored"))
    is_equal = session.fetch_rows(over_call) == session.fetch_rows(over_table)
    return {
        "query_ms": query_ms,
        "baseline_ms": count_ms + stored_ms,
        "ratio": query_ms / (count_ms + stored_ms),
        "check": "ok" if is_equal else MISMATCH,
    }


def _measure_case(harness, session, labels, table, key_type):
    count_ms = time_query(session, harness.options.repeats, f"SELECT count(*) FROM {table.name}")
    for function, statements in STATEMENTS.items():
        call = f"{function}('{table.name}', key_type => NULL::{key_type})"
        queries = {"stored": f"SELECT * FROM {call}"}
        if "join" in statements:
            queries["attributes"] = "SELECT node AS id, hashtext(node::text) % 100 AS value FROM stored"
            queries["labels"] = f"SELECT id, id AS label FROM attributes WHERE abs(value) < {LABELED_PERCENT}"
        _create_tables(session, queries)
        for name, statement in statements.items():
            with harness.report.catch_errors(labels | {"function": name}):
                metrics = _measure_statement(harness, session, name, statement, call, count_ms)
                harness.report.add_measurement(labels | {"function": name}, **metrics)
    session.run_sql("DROP TABLE stored, attributes, labels")


def run_suite(harness):
    for case, table, key_type, has_default_parallel in _list_cases(harness.options):
        harness.prepare_tables([table], has_default_parallel)
        for device in harness.select_devices("auto"):
            labels = {"suite": "statements", "case": case, "implementation": device}
            with harness.open_session(device, has_default_parallel) as session:
                _measure_case(harness, session, labels, table, key_type)
