"""Within one statement, a constant input is read once."""

import pytest

from support.cache_checks import create_chain, is_cache_hit
from support.modes import run_on_both_devices
from support.session import FORCE_PARALLEL_SETTINGS


def make_lateral_query(edges, start="s"):
    return f"SELECT s, count(*) FROM generate_series(0, 5) s, gpu_bfs($${edges}$$, {start}, max_depth => 3) GROUP BY s"


def count_scans(db):
    return db.fetch_value("SELECT seq_scan FROM pg_stat_xact_user_tables WHERE relid = 'e'::regclass")


@run_on_both_devices
@pytest.mark.parametrize("edges", ["e", "SELECT * FROM e WHERE source <> 9 AND now() IS NOT NULL"])
def test_lateral_reads_once(db, edges):
    create_chain(db, kind="UNLOGGED")
    db.run_sql("BEGIN")
    scan_count = count_scans(db)
    assert dict(db.fetch_rows(make_lateral_query(edges))) == {0: 1, 1: 4, 2: 4, 3: 4, 4: 4, 5: 4}
    assert count_scans(db) == scan_count + 1
    assert db.get_last_run()["rows_read"] == 0
    db.run_sql("DELETE FROM e WHERE source = 5")
    assert dict(db.fetch_rows(make_lateral_query(edges))) == {0: 1, 1: 4, 2: 4, 3: 3, 4: 2, 5: 1}


@pytest.mark.parametrize("clause", ["WHERE random() < 2", "TABLESAMPLE BERNOULLI (100)"])
def test_random_input_is_read_by_every_call(db, clause):
    create_chain(db)
    db.run_sql(f"CREATE VIEW v AS SELECT * FROM e {clause}")
    db.run_sql(make_lateral_query("v"))
    assert not is_cache_hit(db)


def test_setting_changed_between_calls(db):
    create_chain(db)
    db.run_sql("SET test.last_source = 0")
    edges = "SELECT * FROM e WHERE source <= current_setting('test.last_source')::int"
    start = "length(set_config('test.last_source', s::text, false))"
    assert dict(db.fetch_rows(make_lateral_query(edges, start))) == {0: 1, 1: 2, 2: 3, 3: 4, 4: 4, 5: 4}


def test_function_that_writes_and_rolls_back_between_statements(db):
    create_chain(db, 3)
    db.run_sql(
        """CREATE FUNCTION count_reached() RETURNS bigint LANGUAGE sql AS $$
               SELECT count(*) FROM generate_series(1, 2) s, gpu_bfs('SELECT * FROM e WHERE source > 0', s) $$;
           CREATE FUNCTION list_counts() RETURNS SETOF bigint LANGUAGE plpgsql AS $$ BEGIN
               RETURN NEXT count_reached();
               BEGIN
                   INSERT INTO e VALUES (4, 5);
                   RETURN NEXT count_reached();
                   RAISE division_by_zero;
               EXCEPTION WHEN division_by_zero THEN RETURN NEXT count_reached();
               END;
           END $$"""
    )
    assert db.fetch_rows("SELECT list_counts()") == [(7,), (9,), (7,)]


@run_on_both_devices
def test_a_selection_leaves_the_cached_graph_whole(db):
    create_chain(db)
    db.apply_settings({**FORCE_PARALLEL_SETTINGS, "parallel_leader_participation": "off"})
    for _ in range(2):
        assert db.fetch_rows("SELECT component FROM gpu_scc('e') ORDER BY 1 DESC LIMIT 2") == [
            (1001,),
            (1000,),
        ]
        assert db.fetch_rows("SELECT component FROM gpu_scc('e') WHERE node = 7") == [(7,)]
        assert db.fetch_row("SELECT count(*), sum(component) FROM gpu_scc('e')") == (1001, 1001 * 501)
    assert is_cache_hit(db)
