"""The scan that returns rows without a tuplestore behaves as a function scan would."""

import psycopg
import pytest

from support.processes import wait_until
from support.session import FORCE_PARALLEL_SETTINGS
from support.workload import CALLS, create_tables

COMPONENTS = [(1, 1, 2), (2, 1, 2), (3, 3, 1)]


@pytest.fixture
def edges(db):
    """A small graph, behind a view that sends a NOTICE each time it is read."""
    db.run_sql("""
        CREATE FUNCTION report_read() RETURNS bool LANGUAGE plpgsql STABLE AS $$BEGIN RAISE NOTICE 'read'; RETURN true; END$$;
        CREATE TABLE edges (source, target) AS VALUES (1, 2), (2, 1), (2, 3);
        CREATE VIEW logged_edges AS SELECT * FROM edges WHERE (SELECT report_read())""")


def get_plan(db, query, options="COSTS OFF"):
    return "\n".join(line for (line,) in db.fetch_rows(f"EXPLAIN ({options}) {query}"))


def test_every_function_has_the_scan_from_a_connections_first_statement(db, connect):
    create_tables(db)
    for call in CALLS.values():
        assert "Custom Scan (gpugraph)" in get_plan(connect(), f"SELECT * FROM {call}"), call


def test_a_call_in_the_select_list_returns_the_same_rows(db):
    create_tables(db)
    for name, call in CALLS.items():
        # A function with one column returns a scalar, not a record.
        columns = "result" if name == "gpu_articulation_points" else "(result).*"
        select_list_rows = db.fetch_rows(f"SELECT {columns} FROM (SELECT {call} AS result OFFSET 0) AS calls")
        assert len(select_list_rows) == db.fetch_value(f"SELECT count(*) FROM {call}"), call
    assert db.call_function(f"(SELECT ({CALLS['gpu_bfs']}).*)") == db.call_function(CALLS["gpu_bfs"])


@pytest.mark.parametrize(
    "query, expected",
    [
        ("SELECT size, node FROM gpu_scc('edges') WHERE node > 1", [(1, 3), (2, 2)]),
        ("SELECT 7 FROM gpu_scc('edges')", [(7,)] * 3),
        ("SELECT s::text FROM gpu_scc('edges') s", [("(1,1,2)",), ("(2,1,2)",), ("(3,3,1)",)]),
        ("SELECT b FROM gpu_scc('edges') s (a, b)", [(1,), (1,), (3,)]),
        ("SELECT count(*) FROM (SELECT * FROM gpu_scc('edges') LIMIT 2) s", [(2,)]),
        ("SELECT ordinality FROM gpu_scc('edges') WITH ORDINALITY", [(1,), (2,), (3,)]),
        (
            "SELECT count(node), count(n) FROM ROWS FROM (gpu_scc('edges'), generate_series(1, 5)) r (node, c, s, n)",
            [(3, 5)],
        ),
        (
            "SELECT s.node, w.size FROM gpu_scc('edges') s JOIN gpu_wcc('edges') w USING (node)",
            [(1, 3), (2, 3), (3, 3)],
        ),
        (
            "SELECT i, size FROM generate_series(3, 4) i LEFT JOIN gpu_scc('edges') ON node = i",
            [(3, 1), (4, None)],
        ),
        (
            "SELECT i, max(depth) FROM generate_series(1, 3) i, gpu_bfs('edges', i) GROUP BY i",
            [(1, 2), (2, 1), (3, 0)],
        ),
        ("SELECT (SELECT count(*) FROM gpu_bfs('edges', i)) FROM generate_series(2, 3) i", [(1,), (3,)]),
        ("SELECT * FROM gpu_scc((SELECT 'edg' || 'es'))", COMPONENTS),
        ("SELECT * FROM gpu_scc('edges'::regclass)", COMPONENTS),
        (
            "SELECT * FROM gpu_scc(key_type => NULL::text, edges => 'SELECT 1::text, 1::text')",
            [("1", "1", 1)],
        ),
        ("SELECT node FROM gpu_bfs(direction => 'in', start => 2, edges => 'edges')", [(1,), (2,)]),
    ],
)
@pytest.mark.usefixtures("edges")
def test_query_shapes(db, query, expected):
    assert sorted(db.fetch_rows(query)) == expected


@pytest.mark.parametrize("method", ["nestloop", "mergejoin", "hashjoin"])
@pytest.mark.usefixtures("edges")
def test_each_join_method(db, method):
    db.apply_settings({f"enable_{other}": other == method for other in ("nestloop", "mergejoin", "hashjoin")})
    joined = "SELECT count(*) FROM gpu_scc('logged_edges') a JOIN gpu_scc('logged_edges') b USING (component)"
    assert db.fetch_value(joined) == 5
    assert len(db.notices) == 2


@pytest.mark.uncached
@pytest.mark.usefixtures("edges")
def test_a_rescan_recomputes_only_when_an_argument_changes(db):
    query = "SELECT sum((SELECT count(*) FROM gpu_bfs('logged_edges', {}) WHERE node >= i)) FROM generate_series(1, 3) i"
    assert (db.fetch_value(query.format("1")), len(db.notices)) == (6, 1)
    assert (db.fetch_value(query.format("i")), len(db.notices)) == (6, 1 + 3)


@pytest.mark.usefixtures("edges")
def test_an_unused_scan_reads_nothing(db):
    get_plan(db, "SELECT * FROM gpu_scc('logged_edges')")
    assert db.fetch_rows("SELECT * FROM gpu_scc('logged_edges') LIMIT 0") == []
    assert db.notices == []


@pytest.mark.usefixtures("edges")
def test_cursors_scroll_and_keep_their_rows_through_other_calls(db):
    db.run_sql("BEGIN; DECLARE held SCROLL CURSOR WITH HOLD FOR SELECT * FROM gpu_scc('edges')")
    first = db.fetch_rows("FETCH 1 held")
    assert db.fetch_value("SELECT count(*) FROM gpu_scc('VALUES (7, 8), (9, 10)')") == 4
    db.run_sql("SAVEPOINT failing")
    db.assert_sqlstate("SELECT * FROM gpu_scc('SELECT 1 / (i - 5), i FROM generate_series(1, 9) i')", "22012")
    db.run_sql("ROLLBACK TO failing")
    forwards = first + db.fetch_rows("FETCH ALL held")
    assert sorted(forwards) == COMPONENTS
    assert db.fetch_rows("FETCH BACKWARD ALL held") == forwards[::-1]
    db.run_sql("COMMIT")
    assert db.fetch_rows("FETCH ALL held") == forwards


@pytest.mark.parametrize("plan_cache_mode", ["force_generic_plan", "force_custom_plan"])
@pytest.mark.usefixtures("edges")
def test_prepared_statements_and_views_see_new_rows(db, plan_cache_mode):
    db.apply_settings({"plan_cache_mode": plan_cache_mode})
    db.run_sql("PREPARE reach (text, int) AS SELECT count(*) FROM gpu_bfs($1, $2)")
    db.run_sql("CREATE VIEW components AS SELECT * FROM gpu_scc('edges')")
    assert (db.fetch_value("EXECUTE reach('edges', 3)"), db.call_function("components")) == (1, COMPONENTS)
    db.run_sql("DELETE FROM edges; INSERT INTO edges VALUES (3, 4)")
    assert (db.fetch_value("EXECUTE reach('edges', 3)"), db.call_function("components")) == (
        2,
        [(3, 3, 1), (4, 4, 1)],
    )
    db.run_sql("DROP TABLE edges CASCADE; CREATE TABLE edges (target, source) AS VALUES (4, 3), (5, 4)")
    assert db.fetch_value("EXECUTE reach('edges', 3)") == 3


@pytest.mark.usefixtures("edges")
def test_an_update_rechecks_a_concurrently_changed_row(db, connect):
    db.run_sql("CREATE TABLE nodes AS SELECT i AS id, 0::bigint AS label FROM generate_series(1, 3) i")
    other = connect()
    other.run_sql("BEGIN; UPDATE nodes SET label = 100")
    future = db.start_query(
        "UPDATE nodes SET label = label + size FROM gpu_scc('edges') WHERE node = id RETURNING id, label"
    )
    wait_until(lambda: other.fetch_value(f"SELECT pg_blocking_pids({db.pid})"), "the update waits")
    other.run_sql("COMMIT")
    assert sorted(future.result()) == [(1, 102), (2, 102), (3, 101)]


@pytest.mark.parametrize(
    "call",
    [
        "gpu_pagerank(damping => 0.5::float8, edges => 'edges', key_type => NULL::int)",
        "gpu_scc(key_type => NULL::int, edges => 'edges')",
        "gpu_bfs(start => ARRAY['1'], edges => 'edges')",
    ],
)
@pytest.mark.usefixtures("edges")
def test_a_wrongly_resolved_result_type_is_never_misread(db, call):
    """With reordered names the parser may resolve the key type from another argument."""
    try:
        assert sorted(db.fetch_rows(f"SELECT node::text FROM {call}")) == [("1",), ("2",), ("3",)]
    except psycopg.Error as error:
        assert error.sqlstate == "42804"


def test_explain_estimates_rows_and_analyze_shows_the_phases(db):
    db.run_sql(
        "CREATE TABLE path AS SELECT i AS source, i + 1 AS target FROM generate_series(1, 100000) i; ANALYZE path"
    )
    query = "SELECT * FROM gpu_scc('path')"
    assert 10_000 <= db.fetch_value(f"EXPLAIN (FORMAT JSON) {query}")[0]["Plan"]["Plan Rows"] <= 200_000
    plan = get_plan(db, query, "ANALYZE, VERBOSE").lower()
    assert all(word in plan for word in ("cpu", "100000", "100001", "read", "build", "compute")), plan


@pytest.mark.parametrize("statement", ["{}", "CREATE TABLE result AS {}"])
def test_the_enclosing_query_stays_parallel(db, statement):
    db.run_sql(
        "CREATE TABLE path AS SELECT i AS source, i + 1 AS target FROM generate_series(1, 200000) i; ANALYZE path"
    )
    db.apply_settings(FORCE_PARALLEL_SETTINGS)
    query = (
        "SELECT (SELECT count(*) FROM path WHERE source > 0) AS edges, count(*) AS nodes FROM gpu_wcc('path')"
    )
    assert "Gather" in get_plan(db, statement.format(query), "ANALYZE")
    assert db.get_last_run()["workers"] > 0
    assert db.fetch_row(query) == (200_000, 200_001)


def test_a_parallel_unsafe_input_inside_a_parallel_query(db):
    db.run_sql("""
        CREATE TABLE path AS SELECT i AS source, i + 1 AS target FROM generate_series(1, 1000) i;
        CREATE FUNCTION same(int) RETURNS int LANGUAGE plpgsql PARALLEL UNSAFE AS 'BEGIN RETURN $1; END'""")
    db.apply_settings(FORCE_PARALLEL_SETTINGS)
    call = "gpu_wcc('SELECT same(source), target FROM path')"
    assert db.fetch_row(f"SELECT (SELECT count(*) FROM path), count(*) FROM {call}") == (1000, 1001)
