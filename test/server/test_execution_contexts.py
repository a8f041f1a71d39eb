"""Calls work in every execution context that allows a read-only query."""

import psycopg
import pytest

from cluster import start_temporary_cluster
from support.modes import run_on_both_devices
from support.session import FORCE_PARALLEL_SETTINGS
from support.workload import assert_results_correct, create_tables


@pytest.mark.parametrize(
    "transaction",
    ["READ ONLY", "ISOLATION LEVEL SERIALIZABLE", "ISOLATION LEVEL SERIALIZABLE READ ONLY DEFERRABLE"],
)
def test_transaction_modes(db, transaction):
    create_tables(db)
    db.apply_settings(FORCE_PARALLEL_SETTINGS)
    db.run_sql(f"BEGIN {transaction}")
    assert_results_correct(db)
    assert db.fetch_value("SELECT pg_current_xact_id_if_assigned()") is None


def test_temporary_tables(db):
    create_tables(db, "TEMPORARY")
    db.apply_settings(FORCE_PARALLEL_SETTINGS)
    assert_results_correct(db)


def test_another_connections_temporary_table_is_rejected(db, connect):
    other = connect()
    create_tables(other, "TEMPORARY")
    schema = other.fetch_value("SELECT pg_my_temp_schema()::regnamespace::text")
    db.assert_sqlstate(f"SELECT * FROM gpu_scc('{schema}.ring')", "0A000")


def test_a_hot_standby(db, connect):
    create_tables(db)
    db.run_sql(
        "DELETE FROM ring WHERE source < 500; INSERT INTO ring SELECT i, i + 1, 2 FROM generate_series(0, 499) i"
    )
    db.run_sql("CREATE UNLOGGED TABLE unlogged AS TABLE ring")
    with start_temporary_cluster(installation=db.cluster.installation, primary=db.cluster) as cluster:
        standby = connect(cluster)
        standby.apply_settings(FORCE_PARALLEL_SETTINGS)
        assert standby.fetch_value("SELECT pg_is_in_recovery()")
        assert_results_correct(standby)
        standby.assert_sqlstate("SELECT * FROM gpu_scc('unlogged')", "0A000")


def test_subtransactions_that_catch_errors(db):
    create_tables(db)
    db.apply_settings(FORCE_PARALLEL_SETTINGS)
    db.run_sql("""
        BEGIN;
        CREATE TABLE caught (state text);
        DO $$ DECLARE input text; BEGIN
            FOREACH input IN ARRAY ARRAY['missing', 'SELECT 1 / (source - 1500), target FROM ring', 'ring'] LOOP
                BEGIN
                    PERFORM * FROM gpu_scc(input);
                    INSERT INTO caught VALUES ('ok');
                EXCEPTION WHEN OTHERS THEN
                    INSERT INTO caught VALUES (SQLSTATE);
                END;
            END LOOP;
        END $$""")
    assert db.fetch_rows("TABLE caught") == [("42P01",), ("22012",), ("ok",)]
    assert_results_correct(db)
    db.run_sql("COMMIT")
    assert db.get_messages("WARNING") == []


def test_a_procedure_that_commits_between_rows(db):
    db.run_sql("CREATE TABLE seen (node bigint)")
    db.run_sql("""DO $$ DECLARE found_node bigint; BEGIN
                  FOR found_node IN SELECT node FROM gpu_scc('SELECT i, i FROM generate_series(1, 99) i') LOOP
                      INSERT INTO seen SELECT node FROM gpu_bfs('VALUES (0, 0)', found_node);
                      COMMIT;
                  END LOOP;
              END $$""")
    assert db.fetch_row("SELECT count(*), sum(node) FROM seen") == (99, 4950)


@run_on_both_devices
def test_nested_calls(db):
    inner = "SELECT source, target FROM gpu_condense('VALUES (1, 2), (2, 1), (2, 3), (7, 8)')"
    middle = f"SELECT component, node FROM gpu_wcc($inner${inner}$inner$)"
    assert db.call_function(f"gpu_bfs($middle${middle}$middle$, 1)") == [(1, 0, None), (3, 1, 1)]
    assert db.get_last_run()["function"] == "gpu_bfs"


def test_a_caught_error_in_an_inner_call_does_not_affect_the_outer_call(db):
    db.run_sql("""
        CREATE FUNCTION size_or_zero(divisor int) RETURNS bigint LANGUAGE plpgsql AS $$
        BEGIN
            RETURN count(*) FROM gpu_wcc(format('SELECT i, 1 / (i - %s) FROM generate_series(1, 3) i', divisor));
        EXCEPTION WHEN division_by_zero THEN
            RETURN 0;
        END $$""")
    db.apply_settings({"max_parallel_workers_per_gather": 0})
    rows = db.call_function("gpu_condense('SELECT 100 + i, size_or_zero(i) FROM unnest(ARRAY[9, 2, 8]) i')")
    assert rows == [(102, 0, 1), (108, 4, 1), (109, 4, 1)]


def test_a_recursive_input_raises_an_error(db):
    db.run_sql("CREATE VIEW recursive_view (node, component) AS VALUES (1::bigint, 2::bigint)")
    db.run_sql(
        "CREATE OR REPLACE VIEW recursive_view AS SELECT node, component FROM gpu_wcc('recursive_view')"
    )
    with pytest.raises(psycopg.Error) as error_info:
        db.run_sql("TABLE recursive_view")
    assert error_info.value.sqlstate.startswith("54")


@pytest.mark.parametrize("encoding, letters", [("LATIN1", "zéÿ"), ("EUC_JP", "zあ漢")])
def test_a_database_that_is_not_utf8(connect, create_database, encoding, letters):
    session = connect(database=create_database(f"ENCODING {encoding}"))
    a, b, c = letters
    session.run_sql(f"""CREATE EXTENSION gpugraph SCHEMA public;
                    CREATE TABLE "{b}" (source, target, weight, "{c}") AS VALUES ('{c}', '{b}', -1, 2), ('{b}', '{a}', 1, -2)""")
    assert session.call_function(f"gpu_wcc('{b}', NULL::text)") == [(letter, a, 3) for letter in letters]
    fit = f"SELECT term, grp FROM gpu_nnls('{b}', y => 'weight', x => '{{{c}}}', group_by => 'source')"
    assert sorted(session.fetch_rows(fit)) == [(c, b), (c, c)]
    error = str(session.assert_sqlstate(f"SELECT * FROM gpu_shortest_paths('{b}', ARRAY['{c}'])", "22023"))
    assert b in error and c in error


def test_a_nondeterministic_collation_merges_keys(db):
    if not db.fetch_value(
        "SELECT count(*) FROM pg_collation WHERE collprovider = 'i' AND collname = 'und-x-icu'"
    ):
        pytest.skip("this PostgreSQL has no ICU")
    db.run_sql("""
        CREATE COLLATION caseless (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
        CREATE TABLE edges (source text COLLATE caseless, target text COLLATE caseless);
        INSERT INTO edges VALUES ('ann', 'Bob'), ('bob', 'ann'), ('Cy', 'cy');
        CREATE TABLE linguistic AS SELECT source COLLATE "und-x-icu", target COLLATE "und-x-icu" FROM edges""")
    assert db.call_function("gpu_scc('edges', NULL::text)") == [
        ("Bob", "ann", 2),
        ("Cy", "Cy", 1),
        ("ann", "ann", 2),
    ]
    assert db.call_function("gpu_bfs('edges', ARRAY['bOB'])") == [("Bob", 0, None), ("ann", 1, "Bob")]
    assert {row[1] for row in db.call_function("gpu_wcc('linguistic', NULL::text)")} == {"Bob", "Cy"}
