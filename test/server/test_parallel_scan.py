"""Workers scan a call's result, and UPDATE and MERGE read it through the custom scan."""

import json

import pytest

from support.modes import run_on_both_devices
from support.session import FORCE_PARALLEL_SETTINGS

WORKERS_ONLY = {
    **FORCE_PARALLEL_SETTINGS,
    "max_parallel_workers_per_gather": 2,
    "parallel_leader_participation": "off",
}
KEYS = {
    "bigint": "i",
    "integer": "i",
    "text": "'key ' || i",
    "uuid": "md5(i::text)::uuid",
    "numeric": "i / 8.0",
    "date": "date '2000-01-01' + i",
    "interval": "i * interval '1 hour'",
}


def create_edges(db, key="i", row_count=20000):
    db.run_sql(f"""
        CREATE TABLE keys AS SELECT i, {key} AS key FROM generate_series(0, {row_count}) i;
        CREATE TABLE edges AS SELECT a.key AS source, b.key AS target FROM keys a JOIN keys b ON b.i = a.i - a.i % 7;
        ANALYZE edges, keys""")


def find_scan(db, query):
    nodes = [db.fetch_value(f"EXPLAIN (ANALYZE, FORMAT JSON) {query}")[0]["Plan"]]
    for node in nodes:
        nodes += node.get("Plans", [])
    (scan,) = (node for node in nodes if node.get("Custom Plan Provider") == "gpugraph")
    return scan


@run_on_both_devices
@pytest.mark.parametrize("key_type", KEYS)
def test_a_join_in_workers(db, key_type):
    create_edges(db, KEYS[key_type])
    db.apply_settings(WORKERS_ONLY)
    for output_type in (key_type, "text"):
        query = f"""SELECT count(*), sum(size), max(a.i - b.i) FROM gpu_wcc('edges', NULL::{output_type})
            JOIN keys a ON node = a.key::{output_type} JOIN keys b ON component = b.key::{output_type}
            WHERE a.i / 7 = b.i / 7"""
        assert db.fetch_row(query)[:2] == (20001, 19999 * 7 + 2 * 2)
        assert find_scan(db, query)["Parallel Aware"]


def test_a_rescanned_gather_reads_the_input_once(db):
    create_edges(db)
    db.apply_settings({**WORKERS_ONLY, "enable_material": "off"})
    query = (
        "SELECT * FROM (VALUES (1), (2), (3)) v LEFT JOIN (SELECT sum(size) FROM gpu_wcc('edges')) s ON true"
    )
    assert db.fetch_rows(query) == [(i, 19999 * 7 + 4) for i in (1, 2, 3)]
    scan = find_scan(db, query)
    assert scan["Parallel Aware"] and scan["Actual Loops"] >= 3, json.dumps(scan)


def test_a_parallel_plan_runs_without_workers(db):
    create_edges(db)
    db.apply_settings({**WORKERS_ONLY, "max_parallel_workers": 0})
    assert db.fetch_value("SELECT count(node) FROM gpu_wcc('edges')") == 20001


def test_an_empty_result(db):
    create_edges(db)
    db.apply_settings(WORKERS_ONLY)
    query = "SELECT count(node) FROM gpu_wcc('edges') WHERE size > 7"
    assert db.fetch_value(query) == 0
    assert find_scan(db, query)["Parallel Aware"]


def test_results_leave_no_file_open(db):
    create_edges(db, KEYS["numeric"])
    db.apply_settings(WORKERS_ONLY)
    call = "gpu_wcc('edges', NULL::numeric)"
    db.run_sql(f"SELECT max(node) FROM {call}")
    db.assert_sqlstate(f"SELECT max(node / (size - 2)) FROM {call}", "22012")
    assert "gpugraph result" not in db.fetch_value("SELECT pg_read_file('/proc/self/maps')")


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE labels SET label = component FROM gpu_wcc('edges') WHERE node = id",
        "MERGE INTO labels USING gpu_wcc('edges') ON node = id WHEN MATCHED THEN UPDATE SET label = component",
    ],
)
def test_writes_use_the_custom_scan(db, statement):
    create_edges(db, row_count=500)
    db.run_sql("CREATE TABLE labels AS SELECT i AS id, -1 AS label FROM keys")
    find_scan(db, statement)
    assert db.fetch_value("SELECT count(*) FROM labels WHERE label = id - id % 7") == 501


def test_a_whole_row_has_the_column_aliases(db):
    row = db.fetch_value("SELECT to_json(r) FROM gpu_wcc('VALUES (1, 1)') r (a, b)")
    assert row == {"a": 1, "b": 1, "size": 1}
