"""The direct page reader sees exactly the rows that the executor sees.

Every edge here leads to a higher node, so gpu_condense returns the input itself, with a count of duplicates.
"""

import numpy as np
import pytest

from support.fit_checks import read_fit
from support.graph_checks import assert_same_rows
from support.modes import run_on_both_devices
from support.session import FORCE_PARALLEL_SETTINGS, make_filtered_query, quote_literal

pytestmark = pytest.mark.uncached

ROWS = "SELECT i % 5000 AS source, i % 5000 + 1 + i % 3 AS target FROM generate_series(1, 20000) i"
CREATE_EDGES = f"CREATE TABLE edges AS {ROWS}"
INSERT_EDGES = f"INSERT INTO edges (source, target) {ROWS}"

TABLES = {
    "frozen": [CREATE_EDGES, "VACUUM FREEZE edges"],
    "unlogged": [f"CREATE UNLOGGED TABLE edges AS {ROWS}"],
    "temporary": [f"CREATE TEMPORARY TABLE edges AS {ROWS}"],
    "materialized view": [f"CREATE MATERIALIZED VIEW edges AS {ROWS}"],
    "updates and deletes": [
        CREATE_EDGES,
        "VACUUM edges",
        "UPDATE edges SET target = target + 7 WHERE source % 3 = 0",
        "DELETE FROM edges WHERE source % 5 = 0",
    ],
    "pruned update chains": [
        "CREATE TABLE edges (source int, target int) WITH (fillfactor = 50)",
        INSERT_EDGES,
        "CREATE INDEX ON edges (source)",
        *["UPDATE edges SET target = target + 1"] * 3,
        "VACUUM edges",
    ],
    "vacuumed free space": [
        CREATE_EDGES,
        "DELETE FROM edges WHERE source < 2000 OR source % 2 = 0",
        "VACUUM edges",
    ],
    "emptied": [CREATE_EDGES, "DELETE FROM edges"],
    "aborted transaction": [
        CREATE_EDGES,
        f"BEGIN; DELETE FROM edges WHERE source < 900; {INSERT_EDGES}; ROLLBACK",
    ],
    "own uncommitted changes": [
        CREATE_EDGES,
        "BEGIN; UPDATE edges SET target = target + 1 WHERE source < 900",
        f"SAVEPOINT undone; DELETE FROM edges; ROLLBACK TO undone; {INSERT_EDGES}",
    ],
    "locked rows": [
        CREATE_EDGES,
        "BEGIN; SELECT FROM edges FOR SHARE; SAVEPOINT inner_lock; SELECT FROM edges FOR UPDATE",
    ],
    "nulls": [
        f"CREATE TABLE edges AS SELECT nullif(source % 2, 0) AS before, nullif(source, 7) AS source, "
        f"nullif(target % 3, 0)::int2 AS between, CASE WHEN target % 9 > 0 THEN target END AS target FROM ({ROWS}) r"
    ],
    "mixed widths and alignments": [
        "CREATE TABLE edges (flag bool DEFAULT true, target bigint, letter \"char\" DEFAULT 'x', source smallint)",
        INSERT_EDGES,
    ],
    "after variable-width columns": [
        "CREATE TABLE edges AS SELECT repeat('x', target % 200) AS note, source::bigint, "
        f"target::numeric AS amount, target FROM ({ROWS}) r"
    ],
    "after toasted columns": [
        "CREATE TABLE edges (packed text, outside text, source int, target bigint)",
        "ALTER TABLE edges ALTER outside SET STORAGE EXTERNAL",
        f"INSERT INTO edges SELECT repeat('x', 4000), repeat('y', 3000), * FROM ({ROWS} LIMIT 500) r",
    ],
    "dropped columns": [
        "CREATE TABLE edges (removed text DEFAULT 'old', source int, unused bigint DEFAULT 1, target int)",
        INSERT_EDGES,
        "ALTER TABLE edges DROP removed, DROP unused",
        INSERT_EDGES,
    ],
    "column added with a default": [
        CREATE_EDGES,
        "ALTER TABLE edges DROP target, ADD target int DEFAULT 9999",
        INSERT_EDGES,
    ],
    "column added without one": [CREATE_EDGES, "ALTER TABLE edges DROP target, ADD target int", INSERT_EDGES],
    "stored generated column": [
        CREATE_EDGES,
        "ALTER TABLE edges DROP target, ADD target int GENERATED ALWAYS AS (source + 2) STORED",
    ],
    "domains": [
        "CREATE DOMAIN node AS bigint",
        "CREATE TABLE edges (source node, target node)",
        INSERT_EDGES,
    ],
    "partitions with other layouts": [
        "CREATE TABLE edges (source int, target int) PARTITION BY RANGE (source)",
        "CREATE TABLE low (removed text, target int, source int); ALTER TABLE low DROP removed",
        "ALTER TABLE edges ATTACH PARTITION low FOR VALUES FROM (0) TO (1000)",
        "CREATE TABLE empty PARTITION OF edges FOR VALUES FROM (-9) TO (0)",
        "CREATE TABLE rest PARTITION OF edges DEFAULT PARTITION BY HASH (target)",
        "CREATE TABLE even PARTITION OF rest FOR VALUES WITH (MODULUS 2, REMAINDER 0)",
        "CREATE TABLE odd PARTITION OF rest FOR VALUES WITH (MODULUS 2, REMAINDER 1)",
        INSERT_EDGES,
    ],
    "no partitions": ["CREATE TABLE edges (source int, target int) PARTITION BY RANGE (source)"],
    "inheritance": [
        CREATE_EDGES,
        "CREATE TABLE child (extra text, target int, source int); ALTER TABLE child INHERIT edges",
        "INSERT INTO child VALUES ('x', 70001, 70000)",
    ],
}


def fetch_sorted_text_rows(db, relation):
    """Far faster than call_function() for rows of integers."""
    text = db.fetch_value(f"SELECT string_agg(r::text, ' ') FROM {relation} AS r") or ""
    return sorted(text.split())


def assert_rows_read(db, source, expected_relation="edges"):
    """`expected_relation` is a FROM item with the rows that `source` must return."""
    counts = f"SELECT source, target, count(*) FROM {expected_relation} WHERE source + target IS NOT NULL GROUP BY 1, 2"
    expected = fetch_sorted_text_rows(db, f"({counts})")
    assert_same_rows(fetch_sorted_text_rows(db, f"gpu_condense({quote_literal(source)})"), expected, source)
    assert db.get_last_run()["rows_read"] == db.fetch_value(f"SELECT count(*) FROM {expected_relation}")


def assert_rows_read_on_both_paths(db):
    for source in ("edges", "SELECT source, target FROM edges", make_filtered_query("edges")):
        assert_rows_read(db, source)


@pytest.mark.parametrize("worker_count", [0, 3])
@pytest.mark.parametrize("table", TABLES)
def test_table_states(db, table, worker_count):
    for statement in TABLES[table]:
        db.run_sql(statement)
    db.apply_settings(FORCE_PARALLEL_SETTINGS | {"max_parallel_workers_per_gather": worker_count})
    assert_rows_read_on_both_paths(db)


def test_a_virtual_generated_column(db):
    if db.connection.info.server_version < 180000:
        pytest.skip("virtual columns came with PostgreSQL 18")
    db.run_sql(
        f"{CREATE_EDGES}; ALTER TABLE edges DROP target, ADD target int GENERATED ALWAYS AS (source + 2) VIRTUAL"
    )
    assert_rows_read_on_both_paths(db)


@pytest.mark.parametrize(
    "query",
    [
        "SELECT target AS source, source AS target FROM edges",
        "SELECT * FROM edges AS renamed (target, source)",
        "SELECT * FROM ONLY edges",
        "SELECT DISTINCT * FROM edges",
        "SELECT * FROM edges ORDER BY 1, 2 LIMIT 10",
        "SELECT * FROM edges OFFSET 20000",
        "SELECT * FROM edges WHERE false",
        "SELECT source, target FROM edges GROUP BY 1, 2",
        "SELECT * FROM edges TABLESAMPLE SYSTEM (30) REPEATABLE (1)",
        "SELECT * FROM edges UNION ALL SELECT * FROM edges",
        "SELECT edges.* FROM edges, generate_series(1, 2)",
        "SELECT source, target, generate_series(1, 2) FROM edges",
        "SELECT source, tableoid::bigint + 80000 AS target FROM edges",
        "WITH edges AS (SELECT 1 AS source, 2 AS target) SELECT * FROM edges",
        "TABLE swapped",
        "TABLE filtered",
    ],
)
def test_queries_that_resemble_an_unfiltered_sequential_scan(db, query):
    db.run_sql("; ".join(TABLES["inheritance"]))
    db.run_sql("CREATE VIEW swapped AS SELECT source AS target, target AS source FROM edges")
    db.run_sql("CREATE VIEW filtered AS SELECT * FROM edges WHERE source < 10")
    assert_rows_read(db, query, f"({query}) AS input")


@pytest.mark.parametrize("isolation", ["READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE"])
def test_concurrent_writers(db, connect, isolation):
    db.run_sql(CREATE_EDGES)
    db.run_sql("VACUUM FREEZE edges")
    db.apply_settings(FORCE_PARALLEL_SETTINGS)
    writer, uncommitted_writer = connect(), connect()
    uncommitted_writer.run_sql(
        "BEGIN; INSERT INTO edges VALUES (80000, 80001); DELETE FROM edges WHERE source = 1"
    )
    db.run_sql(f"BEGIN ISOLATION LEVEL {isolation}")
    first = db.call_function("gpu_condense('edges')")

    for change in [
        "DELETE FROM edges WHERE source % 4 = 0",
        "UPDATE edges SET target = target + 1 WHERE source > 1",
        "VACUUM (TRUNCATE false) edges",
    ]:
        writer.run_sql(change)
        assert_rows_read_on_both_paths(db)
    uncommitted_writer.run_sql("COMMIT")
    assert_rows_read_on_both_paths(db)

    assert (db.call_function("gpu_condense('edges')") == first) == (isolation != "READ COMMITTED")


@pytest.mark.parametrize("source", ["edges", make_filtered_query("edges")], ids=["direct", "executor"])
def test_a_call_sees_its_statements_snapshot(db, source):
    db.run_sql(CREATE_EDGES)
    call = f"gpu_wcc({quote_literal(source)})"
    node_count = db.fetch_value(f"SELECT count(*) FROM {call}")
    db.run_sql(f"BEGIN; DECLARE earlier CURSOR FOR SELECT count(*) FROM {call}")
    deleting = f"WITH removed AS (DELETE FROM edges RETURNING 1) SELECT (SELECT count(*) FROM removed), (SELECT count(*) FROM {call})"
    assert db.fetch_row(deleting) == (20000, node_count)
    assert db.fetch_value("FETCH earlier") == node_count


@pytest.mark.parametrize("write_first", [False, True])
@pytest.mark.parametrize("worker_count", [0, 3])
def test_serializable_detects_write_skew(db, connect, write_first, worker_count):
    db.run_sql(f"{CREATE_EDGES}; CREATE TABLE notes (note int)")
    db.apply_settings(FORCE_PARALLEL_SETTINGS | {"max_parallel_workers_per_gather": worker_count})
    other = connect()
    db.run_sql("BEGIN ISOLATION LEVEL SERIALIZABLE; INSERT INTO notes VALUES (1)")
    other.run_sql("BEGIN ISOLATION LEVEL SERIALIZABLE; TABLE notes")
    steps = [(db, "SELECT count(*) FROM gpu_wcc('edges')"), (other, "INSERT INTO edges VALUES (1, 2)")]
    for session, statement in steps[::-1] if write_first else steps:
        session.run_sql(statement)
    db.run_sql("COMMIT")
    other.assert_sqlstate("COMMIT", "40001")


@run_on_both_devices
@pytest.mark.parametrize("source", ["edges", make_filtered_query("edges")], ids=["direct", "executor"])
def test_reading_obeys_the_parallel_settings(db, source):
    db.run_sql("CREATE TABLE edges AS SELECT i AS source, i + 1 AS target FROM generate_series(1, 400000) i")
    for limit, worker_count in [
        ({}, 3),
        ({"max_parallel_workers_per_gather": 0}, 0),
        ({"max_parallel_workers": 0}, 0),
    ]:
        db.apply_settings(FORCE_PARALLEL_SETTINGS | limit)
        assert db.fetch_row(f"SELECT count(*), max(component) FROM gpu_wcc({quote_literal(source)})") == (
            400_001,
            1,
        )
        assert db.get_last_run()["workers"] == worker_count


def test_toasted_text_keys(db):
    db.run_sql(
        "CREATE TABLE edges (source text, target text); ALTER TABLE edges ALTER target SET STORAGE EXTERNAL"
    )
    db.run_sql(
        "INSERT INTO edges SELECT repeat(i::text, 30 * i), repeat((i + 1)::text, 30 * (i + 1)) FROM generate_series(1, 90) i"
    )
    db.apply_settings(FORCE_PARALLEL_SETTINGS)
    for source in ("edges", make_filtered_query("edges")):
        assert db.fetch_row(
            f"SELECT count(*), min(size) FROM gpu_wcc({quote_literal(source)}, NULL::text)"
        ) == (91, 91)


@pytest.mark.parametrize(
    "key",
    [
        "{} % 3 = 0",
        "date '2000-01-01' + {}",
        "{} * interval '1 hour'",
        "{}::text::name",
        "{}::text::char(9)",
        "round({}, source % 3)",
        "ARRAY[{}]",
        "repeat({}::text, CASE WHEN target % 100 = 0 THEN 1000 ELSE source % 90 END)::bytea",
    ],
)
def test_keys_that_the_backend_sorts(db, key):
    endpoints = f"{key.format('source')} AS source, {key.format('target')} AS target"
    db.run_sql(f"CREATE TABLE edges AS SELECT {endpoints} FROM ({ROWS}) r, generate_series(1, 4)")
    db.run_sql("INSERT INTO edges SELECT source, NULL FROM edges LIMIT 10")
    db.apply_settings(FORCE_PARALLEL_SETTINGS)
    direct, expected = (
        db.call_function(f"gpu_wcc({quote_literal(s)}, NULL::text)")
        for s in ("edges", make_filtered_query("edges"))
    )
    assert_same_rows(direct, expected, key)
    assert len(direct) == db.fetch_value(
        "SELECT count(node) FROM (SELECT source FROM edges UNION SELECT target FROM edges) endpoints (node)"
    )


def test_fits_read_every_numeric_type_identically(db):
    db.run_sql("""
        CREATE TABLE data AS
        SELECT sin(i) AS y, (i % 7)::int2 AS a, nullif(i % 11, 0) AS b, (i::int8 * i) % 13 AS c, cos(i)::float4 AS d,
               round(sin(2 * i)::numeric, 3) AS e, i % 3 = 0 AS f, ARRAY[i % 5, i % 17]::float4[] AS v
        FROM generate_series(1, 5000) i;
        DELETE FROM data WHERE a = 3;
        ALTER TABLE data ADD g numeric DEFAULT 2.5""")
    db.apply_settings(FORCE_PARALLEL_SETTINGS)
    terms = ["a", "b", "c", "d", "e", "f", "v[1]", "v[2]", "g"]
    table = np.array(
        db.fetch_rows(
            f"SELECT y, {', '.join(f'{t}::float8' for t in terms).replace('f::', 'f::int::')} FROM data WHERE b IS NOT NULL"
        )
    )
    expected = np.linalg.lstsq(table[:, 1:], table[:, 0], rcond=None)[0]
    for source in ("data", make_filtered_query("data")):
        fit = read_fit(
            db.call_function(f"gpu_nnls({quote_literal(source)}, lower => '{{-infinity}}')"), terms
        )
        np.testing.assert_allclose(fit.x, expected, atol=1e-12)
