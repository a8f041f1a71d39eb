"""gpu_simple_cycles against a recursive CTE that enumerates every path."""

import gzip
import json
import math

import numpy as np
import pytest

from support.cache_checks import is_cache_hit
from support.keys import KEY_TYPES
from support.modes import run_in_all_modes, run_on_both_devices, run_with_both_algorithms
from support.seeds import create_rng
from support.session import (
    FORCE_PARALLEL_SETTINGS,
    format_named_arguments,
    make_filtered_query,
    quote_literal,
)

UNTIMED_ORACLE = """
    WITH RECURSIVE pairs AS (SELECT source, target, min(id) AS id FROM edges GROUP BY 1, 2),
    paths AS (SELECT ARRAY[source] AS nodes, target, ARRAY[id] AS ids FROM pairs WHERE target >= source
              UNION ALL
              SELECT nodes || e.source, e.target, ids || e.id FROM paths p JOIN pairs e ON e.source = p.target
              WHERE e.source <> ALL (nodes) AND e.target >= nodes[1] AND cardinality(nodes) < {max_length})
    SELECT nodes, ids FROM paths WHERE target = nodes[1] AND cardinality(nodes) >= {min_length} ORDER BY nodes"""
TIMED_ORACLE = """
    WITH RECURSIVE paths AS (
        SELECT ARRAY[source] AS nodes, target, ARRAY[id] AS ids, ARRAY[at] AS times FROM edges
        UNION ALL
        SELECT nodes || e.source, e.target, ids || e.id, times || e.at
        FROM paths p JOIN edges e ON e.source = p.target
        WHERE e.source <> ALL (nodes) AND e.at > ALL (times) AND cardinality(nodes) < {max_length}
              AND e.at::timestamp - times[1]::timestamp <= interval '{max_duration}')
    SELECT nodes, ids FROM paths WHERE target = nodes[1] AND cardinality(nodes) >= {min_length}
    ORDER BY ARRAY(SELECT (t, n, i) FROM unnest(times, nodes, ids) AS step (t, n, i))"""


def find_cycles(db, edges="edges", **options):
    return db.call_function(f"gpu_simple_cycles({quote_literal(edges)}{format_named_arguments(options)})")


def list_expected_rows(db, **options):
    oracle = TIMED_ORACLE if "order_by" in options else UNTIMED_ORACLE
    defaults = {"min_length": 2, "max_length": 5, "max_duration": "1000 years"}
    return [
        (cycle, step, source, nodes[(step + 1) % len(nodes)], ids[step])
        for cycle, (nodes, ids) in enumerate(db.fetch_rows(oracle.format(**defaults | options)), start=1)
        for step, source in enumerate(nodes)
    ]


def load_payments(db, rng, node_count, edge_count, time_type="timestamptz"):
    """With hubs, self-loops, parallel and repeated rows, NULL ids, and equal times on both sides of 2000."""
    nodes = rng.permutation(node_count)[(node_count * rng.random((edge_count, 2)) ** 2).astype(int)]
    times = np.datetime64("1999-12-01") + rng.integers(60, size=edge_count)
    ids = [int(value) if value % 9 else None for value in rng.permutation(edge_count) - 50]
    rows = [(str(time), *pair, edge_id) for time, pair, edge_id in zip(times, nodes.tolist(), ids)]
    db.load_table("edges", f"at {time_type}, source int, target int, id int", rows + rows[::20])
    db.run_sql("CREATE INDEX ON edges (source); ANALYZE edges")


@run_in_all_modes
@pytest.mark.parametrize(
    "node_count, edge_count, options",
    [
        (150, 500, {}),
        (30, 200, {"min_length": 1, "max_length": 1}),
        (30, 200, {"min_length": 1, "max_length": 2}),
        (11, 70, {"min_length": 7, "max_length": 30}),
        (400, 560, {"min_length": 3, "max_length": 9}),
        (300, 3000, {"order_by": "at", "max_duration": "2 days", "min_length": 1}),
        (200, 1200, {"order_by": "at", "max_duration": "20 days", "max_length": 6}),
        (40, 250, {"order_by": "at", "min_length": 4, "max_length": 24}),
    ],
)
def test_random_graphs(db, node_count, edge_count, options):
    load_payments(db, create_rng("simple_cycles", node_count, options), node_count, edge_count)
    expected = list_expected_rows(db, **options)
    assert find_cycles(db, **options) == expected != []
    db.apply_settings(FORCE_PARALLEL_SETTINGS)
    assert find_cycles(db, "SELECT * FROM edges ORDER BY random()", **options) == expected


@run_with_both_algorithms
@pytest.mark.parametrize("time_type", ["date", "timestamp"])
def test_a_cached_graph_and_the_row_reader(db, time_type):
    load_payments(db, create_rng("simple_cycles", "cache"), 60, 300, time_type)
    db.run_sql("VACUUM edges")
    for options in ({"order_by": "at", "max_duration": "1 month"}, {"max_length": 3}) * 2:
        expected = list_expected_rows(db, **options)
        for edges in (make_filtered_query("edges"), "edges", "edges", "edges"):
            assert find_cycles(db, edges, **options) == expected
        assert is_cache_hit(db)


@run_on_both_devices
def test_key_types(db):
    rng = create_rng("simple_cycles", "keys")
    load_payments(db, rng, 20, 50)
    expected, edges = list_expected_rows(db), db.fetch_rows("SELECT source, target, id FROM edges")
    for column_type, generate_keys, output_type in KEY_TYPES.values():
        keys = generate_keys(rng, 20)
        columns = f"source {column_type}, target {column_type}, edge_id bigint"
        db.load_table("edges", columns, [(keys[source], keys[target], i) for source, target, i in edges])
        actual = db.call_function(f"gpu_simple_cycles('edges', key_type => NULL::{output_type or 'bigint'})")
        assert actual == [(cycle, step, keys[a], keys[b], i) for cycle, step, a, b, i in expected]


def make_clique_query(node_count):
    nodes = f"generate_series(1, {node_count})"
    return f"SELECT a AS source, b AS target FROM {nodes} a, {nodes} b"


@run_with_both_algorithms
def test_max_cycles_is_inclusive(db):
    cycle_count = sum(math.perm(7, length) // length for length in range(2, 6))
    query = f"SELECT max(cycle), count(edge_id) FROM gpu_simple_cycles('{make_clique_query(7)}', max_cycles => %s)"
    assert db.fetch_row(query % cycle_count) == db.fetch_row(query % "NULL") == (cycle_count, 0)
    error = db.assert_sqlstate(query % (cycle_count - 1), "54000")
    assert f"max_cycles, which is {cycle_count - 1}" in str(error)


@run_on_both_devices
def test_astronomical_results_are_refused(db):
    """Enumerating either would take longer than the timeout of the session."""
    call = f"SELECT count(*) FROM gpu_simple_cycles('{make_clique_query(60)}', min_length => 20, max_length => 20"
    db.assert_sqlstate(f"{call}, max_cycles => 10000)", "54000")
    db.apply_settings({"gpugraph.memory_limit": "128MB"})
    assert "gpugraph.memory_limit" in str(db.assert_sqlstate(f"{call}, max_cycles => NULL)", "53200"))


@run_on_both_devices
def test_paths_that_cannot_close_are_not_enumerated(db):
    """A dense acyclic graph, a clique below min_length, and a hub of 50,000 neighbors have 10^9 paths."""
    acyclic = (
        f"SELECT *, date '2026-01-01' + source AS at FROM ({make_clique_query(80)}) c WHERE source < target"
    )
    assert (
        find_cycles(db, acyclic, max_length=40)
        == find_cycles(db, acyclic, max_length=40, order_by="at")
        == []
    )
    assert find_cycles(db, make_clique_query(19), min_length=20, max_length=20) == []
    star = "SELECT unnest(ARRAY[i, 99999]), unnest(ARRAY[99999, i]) FROM generate_series(1, 50000) i"
    assert db.fetch_row(f"SELECT max(cycle), max(step) FROM gpu_simple_cycles('{star}')") == (50000, 1)


@run_on_both_devices
def test_the_longest_cycle_and_the_longest_duration(db):
    ring = "SELECT (i + 1) % 1000, i FROM generate_series(0, 999) i"
    expected = [(1, step, -step % 1000, 999 - step, None) for step in range(1000)]
    assert find_cycles(db, ring, max_length=1000) == expected
    assert find_cycles(db, ring, max_length=999) == []
    pair = "SELECT * FROM (VALUES (2, 1, timestamp '4713-01-01 BC'), (1, 2, '294276-12-31')) v (src, dst, at)"
    for max_duration, row_count in [
        (None, 2),
        ("310000 years", 2),
        ("9000000 years", 2),
        ("295000 years", 0),
    ]:
        rows = find_cycles(db, pair, order_by="at", max_duration=max_duration)
        assert rows == [(1, 0, 2, 1, None), (1, 1, 1, 2, None)][:row_count]


def test_inputs_without_edges(db):
    assert (
        find_cycles(db, "SELECT 1, 2 WHERE false") == find_cycles(db, "VALUES (1, NULL)", min_length=1) == []
    )
    assert find_cycles(db, "SELECT 1 AS src, 2 AS dst, now() AS at WHERE false", order_by="at") == []


@run_on_both_devices
@pytest.mark.parametrize("name", ["karate", "football", "email-enron"])
def test_public_graphs_have_two_cycles_for_each_triangle(db, public_data, name):
    expected = json.loads((public_data / "graphs/expected-structure.json").read_text())[name]
    text = gzip.decompress((public_data / f"graphs/{name}.csv.gz").read_bytes()).decode()
    db.load_csv("edges", ", ".join(f"{column} text" for column in text.partition("\n")[0].split(",")), text)
    edges = "SELECT source, target FROM edges UNION ALL SELECT target AS source, source AS target FROM edges"
    call = f"gpu_simple_cycles('{edges}', NULL::text, 3, 3, max_cycles => NULL)"
    assert db.fetch_value(f"SELECT cycle FROM {call} ORDER BY 1 DESC LIMIT 1") == 2 * expected["triangles"]


@pytest.mark.parametrize(
    "options, sqlstate, message",
    [
        ({"min_length": 0}, "22023", "min_length must be between 1 and 1000, not 0"),
        ({"max_length": 1001}, "22023", "max_length must be between 1 and 1000, not 1001"),
        ({"max_length": None}, "22004", "max_length must not be NULL"),
        ({"min_length": 6}, "22023", "min_length 6 exceeds max_length 5"),
        ({"max_cycles": -1}, "22023", "max_cycles must be at least 0, not -1"),
        ({"max_duration": "1 day"}, "22023", "max_duration requires order_by"),
        ({"order_by": "at", "max_duration": "-1 day"}, "22023", "max_duration must be"),
        ({"order_by": "when"}, "42703", 'no column "when" for order_by'),
        ({"order_by": "source"}, "42804", "not a date or timestamp"),
        ({"order_by": "at"}, "22004", 'column "at" is NULL'),
    ],
)
def test_invalid_arguments(db, options, sqlstate, message):
    edges = "SELECT 1 AS source, 2 AS target, NULL::date AS at"
    query = f"SELECT * FROM gpu_simple_cycles('{edges}'{format_named_arguments(options)})"
    assert message in str(db.assert_sqlstate(query, sqlstate))
