"""Under a concurrent writer, a statement with a call has the same result as with an equivalent subquery."""

from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from support.processes import wait_until

SCHEMA = """
    DROP TABLE IF EXISTS edges, old_edges, accounts, copied CASCADE;
    CREATE TABLE edges (source int, target int) PARTITION BY RANGE (source);
    CREATE TABLE edges_part PARTITION OF edges DEFAULT;
    CREATE INDEX edges_index ON edges_part (source);
    INSERT INTO edges VALUES (1, 2), (2, 3), (3, 4);
    CREATE TABLE accounts (id int PRIMARY KEY, label bigint, reference int);
    INSERT INTO accounts SELECT i, 0, 10 + i FROM generate_series(1, 7) i"""
NEW_ROWS = "VALUES (2, 3), (5, 6)"

WRITERS = {
    "reload": f"TRUNCATE edges; INSERT INTO edges {NEW_ROWS}",
    "reload_partition": f"TRUNCATE edges_part; INSERT INTO edges_part {NEW_ROWS}",
    "rewrite": "ALTER TABLE edges ALTER target TYPE int USING target + 1",
    "cluster": "CLUSTER edges_part USING edges_index",
    "lock": f"LOCK edges; DELETE FROM edges; INSERT INTO edges {NEW_ROWS}",
    "swap": f"ALTER TABLE edges RENAME TO old_edges; CREATE TABLE edges (source, target) AS {NEW_ROWS}",
    "reload_both": f"TRUNCATE edges; INSERT INTO edges {NEW_ROWS}; UPDATE accounts SET label = 50",
    "insert": f"INSERT INTO edges {NEW_ROWS}",
    "update_target": "UPDATE accounts SET reference = 1, label = 100 WHERE id IN (2, 6)",
    "delete_target": "DELETE FROM accounts WHERE id = 3",
}

SQL_NODES = "(SELECT source::bigint AS node FROM edges UNION SELECT target FROM edges)"
CONSTANT_CALLS = [
    "gpu_wcc('edges')",
    "gpu_scc('edges'::regclass)",
    "gpu_toposort('SELECT * FROM edges WHERE source > 0')",
]
COMPUTED_CALL = "gpu_wcc(format('SELECT * FROM edges WHERE source > %s', 0))"

UNION_NODES = (
    "(SELECT node FROM {nodes} n WHERE node < 3 UNION ALL SELECT node FROM {nodes} n WHERE node >= 3)"
)
SELECT = "SELECT id, label FROM accounts JOIN {nodes} n ON node = id"
DELETE = "DELETE FROM accounts WHERE id NOT IN (SELECT node FROM {nodes} n)"
CREATE = f"CREATE TABLE copied AS {SELECT}"
# Each form is an execution method, and the statement.
FORMS = {
    "select": ("simple", SELECT),
    "update_from": ("simple", "UPDATE accounts SET label = label + node FROM {nodes} n WHERE node = id"),
    "update_from_union": (
        "simple",
        f"UPDATE accounts SET label = label + node FROM {UNION_NODES} u WHERE node = id",
    ),
    "update_subquery": ("simple", "UPDATE accounts SET label = (SELECT node FROM {nodes} n WHERE node = id)"),
    "delete": (
        "simple",
        "DELETE FROM accounts WHERE reference NOT IN (SELECT node FROM {nodes} n WHERE node > 0)",
    ),
    "merge": (
        "simple",
        f"MERGE INTO accounts USING {UNION_NODES} u ON node = id WHEN MATCHED THEN UPDATE SET label = label + node",
    ),
    "for_update": (
        "simple",
        f"SELECT id, label FROM accounts JOIN {UNION_NODES} u ON node = id FOR UPDATE OF accounts",
    ),
    "create_table_as": ("simple", CREATE),
    "cursor": ("simple", f"DECLARE selected CURSOR FOR {SELECT}; FETCH ALL selected"),
    "plpgsql": ("plpgsql", DELETE),
    "plpgsql_create_table_as": ("plpgsql", CREATE),
    "prepared_select": ("prepared", SELECT),
    "prepared_delete": ("prepared", DELETE),
}


def prepare_statement(session, method, statement):
    """Returns a function that runs the statement and returns its rows. A cacheable plan is already cached."""
    if method == "plpgsql":
        session.run_sql(
            f"CREATE OR REPLACE FUNCTION run() RETURNS void LANGUAGE plpgsql AS $$BEGIN {statement}; END$$"
        )
        statement = "SELECT run()"

    def execute_statement():
        cursor = session.connection.execute(statement, prepare=method == "prepared")
        while cursor.nextset():
            pass
        return sorted(cursor.fetchall()) if cursor.description else cursor.rowcount

    if method != "simple":
        # The driver discards its prepared statements at ROLLBACK, so the changes are reverted explicitly.
        session.run_sql("CREATE TEMP TABLE saved AS TABLE accounts")
        execute_statement()
        session.run_sql("DELETE FROM accounts; INSERT INTO accounts TABLE saved")
        session.connection.pgconn.exec_(b"DROP TABLE IF EXISTS saved, copied")
    return execute_statement


def run_with_concurrent_writer(reader, writer, form, nodes, changes):
    """The statement's rows and the tables that it leaves, when `changes` commits after the statement starts."""
    writer.run_sql(SCHEMA)
    method, statement = FORMS[form]
    execute_statement = prepare_statement(reader, method, statement.format(nodes=nodes))
    writer.run_sql(f"BEGIN; {changes}")
    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(execute_statement)
        try:
            is_blocked = f"SELECT pg_blocking_pids({reader.pid})"
            wait_until(lambda: future.done() or writer.fetch_value(is_blocked), "the statement waits or ends")
        finally:
            writer.run_sql("COMMIT")
        rows = future.result()
    tables = ["accounts"] + ["copied"] * ("copied" in statement)
    return rows, [sorted(writer.fetch_rows(f"TABLE {table}")) for table in tables]


@pytest.mark.parametrize("writer_name", WRITERS)
@pytest.mark.parametrize("form", FORMS)
def test_a_call_equals_the_equivalent_subquery(db, connect, form, writer_name):
    reader = connect()
    reader.connection.prepare_threshold = 1000
    changes = WRITERS[writer_name]
    # The calls go first, so that one of them loads the library in the middle of planning.
    # A regclass keeps referring to the renamed table.
    calls = [call for call in CONSTANT_CALLS if writer_name != "swap" or "regclass" not in call]
    actual = [run_with_concurrent_writer(reader, db, form, call, changes) for call in calls]
    # A subquery locks a partition after a utility statement's snapshot and reads it as empty, but not its parent.
    reference_changes = WRITERS["reload"] if writer_name == "reload_partition" else changes
    expected = run_with_concurrent_writer(reader, db, form, SQL_NODES, reference_changes)
    assert actual == [expected] * len(calls)

    # A computed input is locked after the snapshot, so the statement can also precede the writer.
    try:
        computed = run_with_concurrent_writer(reader, db, form, COMPUTED_CALL, changes)
    except psycopg.errors.SerializationFailure:
        assert writer_name in ("reload", "reload_partition", "rewrite", "swap", "reload_both")
    else:
        assert computed == expected or writer_name == "lock"


@pytest.mark.parametrize("call", ["gpu_wcc('edges')", COMPUTED_CALL])
def test_a_transaction_snapshot_fails_instead_of_reading_an_empty_table(db, connect, call):
    db.run_sql(SCHEMA)
    db.run_sql("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
    connect().run_sql(WRITERS["reload"])
    db.run_sql("INSERT INTO edges VALUES (8, 9)")
    assert "edges_part" in str(db.assert_sqlstate(f"SELECT * FROM {call}", "40001"))


def test_a_transaction_snapshot_reads_a_table_after_vacuum_full(db, connect):
    db.run_sql(SCHEMA)
    db.run_sql("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
    connect().run_sql("VACUUM FULL edges")
    assert db.fetch_value(f"SELECT count(*) FROM {COMPUTED_CALL}") == 4


def test_a_transaction_reads_the_table_that_it_reloaded_or_emptied(db):
    db.run_sql(SCHEMA)
    db.run_sql(f"BEGIN; {WRITERS['reload']}")
    assert db.fetch_value(f"SELECT count(*) FROM {COMPUTED_CALL}") == 4
    db.run_sql("TRUNCATE edges")
    assert db.fetch_value(f"SELECT count(*) FROM {COMPUTED_CALL}") == 0


@pytest.mark.parametrize(
    "call",
    ["gpu_nnls('SELECT source AS a, 2 * source AS y FROM edges')", "gpu_nnls_sparse('matrix', 'response')"],
)
def test_every_input_of_a_fit_is_locked_before_the_snapshot(db, connect, call):
    db.run_sql(SCHEMA)
    db.run_sql("""CREATE TABLE matrix (row_id, col_id, value) AS VALUES (2, 1, 2);
              CREATE VIEW response (row_id, value) AS SELECT source, 2 * source FROM edges""")
    db.run_sql(f"""CREATE FUNCTION get_slope() RETURNS float8 LANGUAGE plpgsql
               AS $$BEGIN RETURN coefficient FROM {call}; END$$""")
    assert db.fetch_value("SELECT get_slope()") == pytest.approx(2)
    writer = connect()
    writer.run_sql(f"BEGIN; {WRITERS['reload']}")
    future = db.start_query("SELECT get_slope()")
    wait_until(lambda: writer.fetch_value(f"SELECT pg_blocking_pids({db.pid})"), "the call waits")
    writer.run_sql("COMMIT")
    assert future.result() == [(pytest.approx(2),)]
