"""Bridges, articulation points, spanning forests and reach counts, and what betweenness shares with them."""

import gzip
import json

import numpy as np
import pytest

from support import structure_oracles as oracle
from support.cache_checks import is_cache_hit, make_uncached_input, vacuum_table
from support.graph_checks import DIRECTIONS, LoadedGraph
from support.keys import KEY_TYPES
from support.modes import (
    run_in_all_modes,
    run_on_both_devices,
    run_with_both_algorithms,
    skip_under_sanitizers,
)
from support.seeds import create_rng
from support.session import format_csv_field
from support.shapes import SHAPES, generate_graph

FUNCTIONS = [
    "gpu_bridges",
    "gpu_articulation_points",
    "gpu_spanning_forest",
    "gpu_reach_counts",
    "gpu_betweenness",
]
# Weights that fit in a comparison's prefix, that tie in it, and that do not tie.
WEIGHT_GENERATORS = [
    lambda rng, count: rng.integers(-2, 6, count).astype(float),
    lambda rng, count: rng.choice([-1e300, -0.0, 0.0, 0.1, 0.3, 0.1 + 0.2], count),
    lambda rng, count: rng.normal(size=count),
]


def format_call(function, arguments):
    """A subquery, because the rows of a function with one column are scalars."""
    return f"(SELECT * FROM {function}({arguments}))"


def check_random_graph(db, shape, node_count, key_type="serial"):
    rng = create_rng("structure", shape, node_count, key_type)
    edges = generate_graph(rng, shape, node_count, rng.choice(["shuffled", "natural"]))
    graph = LoadedGraph(db, rng, edges, key_type)
    weights = WEIGHT_GENERATORS[rng.integers(3)](rng, len(edges)).tolist()
    edge_ids = [
        None if edge_id % 7 == 0 else edge_id for edge_id in (rng.permutation(len(edges)) - 50).tolist()
    ]
    column_type, keys = graph.key_type.column_type, list(map(format_csv_field, graph.keys))
    db.load_csv(
        "links",
        f"id int, source {column_type}, target {column_type}, weight float8",
        "".join(
            f"{format_csv_field(edge_id)},{keys[source]},{keys[target]},{weight}\n"
            for edge_id, (source, target), weight in zip(edge_ids, edges.tolist(), weights)
        ),
        "",
    )
    arguments = f"'links'{graph.key_type_argument}"
    unweighted = f"'SELECT source, target FROM links'{graph.key_type_argument}"
    graph.assert_result_equals(f"gpu_bridges({arguments})", oracle.compute_bridges(edges, edge_ids), (0, 1))
    graph.assert_result_equals(
        format_call("gpu_articulation_points", arguments), oracle.compute_articulation_points(edges), (0,)
    )
    for maximum in (False, True):
        expected = oracle.compute_spanning_forest(edges, weights, edge_ids, maximum)
        # JSON has a whole float8 as an integer, which differs from the float beyond 2^53.
        call = f"gpu_spanning_forest({arguments}, maximum => {maximum})"
        rows = sorted((*row[:2], float(row[2]), row[3]) for row in db.call_function(call))
        assert rows == [(graph.keys[row[0]], graph.keys[row[1]], *row[2:]) for row in expected]
    expected = oracle.compute_spanning_forest(edges, [1] * len(edges), [None] * len(edges), False)
    graph.assert_result_equals(f"gpu_spanning_forest({unweighted})", expected, (0, 1))
    for direction in DIRECTIONS:
        graph.assert_result_equals(
            f"gpu_reach_counts({arguments}, direction => '{direction}')",
            oracle.compute_reach_counts(edges, direction),
            (0,),
        )


@run_in_all_modes
@pytest.mark.parametrize("shape", SHAPES)
def test_shapes(db, shape):
    check_random_graph(db, shape, 400)


@run_on_both_devices
@pytest.mark.parametrize("key_type", KEY_TYPES)
def test_key_types(db, key_type):
    check_random_graph(db, "critical", 60, key_type)


@run_with_both_algorithms
def test_an_edge_in_both_directions_is_a_bridge_and_a_repeated_one_is_not(db):
    rows = "'VALUES (1, 2), (1, 2), (2, 3), (3, 4), (4, 3)'"
    assert db.call_function(f"gpu_bridges({rows})") == [(2, 3, None), (3, 4, None)]
    assert db.fetch_rows(f"SELECT gpu_articulation_points({rows}) ORDER BY 1") == [(2,), (3,)]

    db.run_sql(
        """CREATE TABLE roads (id, source, target, cost, reverse_cost) AS
           VALUES (7, 2, 1, 5, 4), (8, 2, 3, 1, -1), (6, 2, 3, -1, 2), (9, 3, 4, 1, 1), (10, 3, 4, 3, -1),
                  (11, 4, 5, -1, -1)"""
    )
    assert db.call_function("gpu_bridges('roads')") == [(1, 2, 7), (2, 3, 6)]
    assert db.call_function("gpu_spanning_forest('roads')") == [(1, 2, 4, 7), (2, 3, 1, 8), (3, 4, 1, 9)]


def test_a_function_with_one_column_in_every_position(db):
    db.run_sql(
        """CREATE TABLE edges (source, target) AS VALUES ('a', 'b'), ('b', 'c');
           CREATE TABLE nodes (name, is_critical) AS VALUES ('a', false), ('b', false)"""
    )
    call = "gpu_articulation_points('edges', NULL::text)"
    assert db.fetch_rows(f"SELECT {call}") == [("b",)]
    assert db.fetch_rows(f"SELECT p, p.node FROM {call} p WHERE node = 'b'") == [("b", "b")]
    assert db.fetch_rows(f"SELECT * FROM {call} WITH ORDINALITY") == [("b", 1)]
    update = f"UPDATE nodes SET is_critical = true FROM {call} WHERE node = name RETURNING name"
    assert db.fetch_rows(update) == [("b",)]


@run_with_both_algorithms
def test_a_forest_keeps_zero_negative_and_infinite_weights(db):
    db.run_sql(
        """CREATE TABLE edges (source, target, weight) AS
           VALUES (1, 2, 0::float8), (1, 3, 1), (2, 3, 1), (4, 5, 5), (4, 5, -2), (6, 6, -9)"""
    )
    expected = [(1, 2, 0, None), (1, 3, 1, None), (4, 5, -2, None)]
    assert db.call_function("gpu_spanning_forest('edges')") == expected

    db.run_sql("INSERT INTO edges VALUES (3, 4, 'infinity'), (5, 4, '-infinity')")
    weights = db.fetch_rows("SELECT weight FROM gpu_spanning_forest('edges') ORDER BY 1")
    assert weights == [(-np.inf,), (0,), (1,), (np.inf,)]
    for weight, sqlstate in [("'NaN'", "22023"), ("NULL", "22004")]:
        db.run_sql(f"UPDATE edges SET weight = {weight} WHERE source = 3")
        error = db.assert_sqlstate("SELECT * FROM gpu_spanning_forest('edges')", sqlstate)
        assert "for the edge from 3 to 4" in str(error)


@run_with_both_algorithms
def test_inputs_without_edges(db):
    for function in FUNCTIONS:
        assert db.call_function(f"{function}('SELECT 1, 2 WHERE false')") == []
        expected = [(1, 0), (2, 0)] if function in ("gpu_reach_counts", "gpu_betweenness") else []
        assert db.call_function(f"{function}('VALUES (1, 1), (2, NULL)')") == expected


@run_on_both_devices
def test_a_long_chain_and_a_large_star(db):
    size = 100_000
    db.run_sql(
        f"""CREATE TABLE chain AS SELECT i AS source, i + 1 AS target FROM generate_series(1, {size}) i;
            CREATE TABLE star AS SELECT 0 AS source, i AS target FROM generate_series(1, {size}) i"""
    )
    for table, point_count, reach_sum in [("chain", size - 1, size * (size + 1) // 2), ("star", 1, size)]:
        actual = db.fetch_row(
            f"""SELECT (SELECT count(*) FROM gpu_bridges('{table}')),
                       (SELECT count(*) FROM gpu_articulation_points('{table}')),
                       (SELECT sum(reach_count) FROM gpu_reach_counts('{table}')),
                       (SELECT sum(reach_count) FROM gpu_reach_counts('{table}', direction => 'in'))"""
        )
        assert actual == (size, point_count, reach_sum, reach_sum)


@run_with_both_algorithms
def test_reach_counts_with_large_components_and_several_bands(db):
    """Cycles of 70 and 5,000 nodes have weights of two and three digits."""
    rng = create_rng("reach")
    node_count, sizes = 3000, {40: 70, 900: 5000, 2000: 64}
    citing = np.repeat(np.arange(1, node_count), 3)
    dag = np.column_stack([citing, (citing * rng.random(len(citing))).astype(int)])
    reached = [{node} for node in range(node_count)]
    for source, target in dag.tolist():
        reached[source] |= reached[target]
    totals = [
        len(nodes) - 1 + sum(size - 1 for node, size in sizes.items() if node in nodes) for nodes in reached
    ]
    cycles = [[node, *range(10_000 * node, 10_000 * node + size - 1), node] for node, size in sizes.items()]
    db.load_table(
        "edges", "source int, target int", [*dag.tolist(), *(p for c in cycles for p in zip(c, c[1:]))]
    )
    rows = db.fetch_rows(f"SELECT * FROM gpu_reach_counts('edges') WHERE node < {node_count} ORDER BY node")
    assert rows == list(enumerate(totals))


@run_on_both_devices
def test_cached_and_grouped_calls(db):
    db.run_sql(
        """CREATE TABLE edges AS
           SELECT i AS id, i % 3 AS tenant, abs(hashint4(i)) % 300 AS source, abs(hashint4(-i)) % 300 AS target,
                  1 + i % 4 AS weight
           FROM generate_series(1, 450) i"""
    )
    vacuum_table(db, "edges")
    for function in FUNCTIONS:
        expected = db.call_function(format_call(function, f"'{make_uncached_input('edges')}'"))
        assert expected
        for _ in range(3):
            assert np.allclose(
                db.call_function(format_call(function, "'edges'")), expected, rtol=1e-12, atol=0
            )
        assert is_cache_hit(db)
    for function in FUNCTIONS[:3]:
        expected = [
            (*row, str(tenant))
            for tenant in range(3)
            for row in db.fetch_rows(
                f"SELECT * FROM {function}('SELECT * FROM edges WHERE tenant = {tenant}')"
            )
        ]
        assert db.call_function(f"{function}('edges', group_by => 'tenant')") == sorted(expected)


@skip_under_sanitizers
def test_the_memory_limit(db):
    """Reach counts and betweenness use smaller buffers or fewer threads before they fail."""
    db.run_sql(
        """CREATE TABLE edges AS SELECT i / 2 AS source, abs(hashint4(i)) % (i / 2) AS target
           FROM generate_series(2, 100000) i;
           CREATE TABLE chain AS SELECT i AS source, i + 1 AS target FROM generate_series(1, 600000) i"""
    )
    queries = [
        "SELECT sum(reach_count) FROM gpu_reach_counts('edges')",
        "SELECT round(sum(betweenness)) FROM gpu_betweenness('edges', samples => 200)",
    ]
    expected = list(map(db.fetch_value, queries))
    db.apply_settings({"gpugraph.memory_limit": "40MB", "gpugraph.threads": 32, "gpugraph.cache_size": 0})
    assert list(map(db.fetch_value, queries)) == expected
    for function in FUNCTIONS:
        assert "gpugraph.memory_limit" in str(
            db.assert_sqlstate(f"SELECT * FROM {function}('chain')", "53200")
        )


@run_on_both_devices
@pytest.mark.parametrize("name", ["karate", "lesmis", "football", "polbooks", "email-eu-core", "email-enron"])
def test_public_graphs(db, public_data, name):
    expected = json.loads((public_data / "graphs/expected-structure.json").read_text())[name]
    text = gzip.decompress((public_data / f"graphs/{name}.csv.gz").read_bytes()).decode()
    db.load_csv("edges", "source text, target text" + ", weight int" * ("min_forest" in expected), text)
    for function in ("bridges", "articulation_points"):
        assert (
            db.fetch_value(f"SELECT count(*) FROM gpu_{function}('edges', NULL::text)") == expected[function]
        )
    for key in expected.keys() & {"min_forest", "max_forest"}:
        call = f"gpu_spanning_forest('edges', NULL::text, maximum => {key == 'max_forest'})"
        assert db.fetch_value(f"SELECT sum(weight) FROM {call}") == expected[key]
    if "top_betweenness" in expected:
        call = "gpu_betweenness('SELECT source, target FROM edges', NULL::text, direction => 'both')"
        node, betweenness = expected["top_betweenness"]
        actual = db.fetch_row(f"SELECT * FROM {call} ORDER BY betweenness DESC LIMIT 1")
        assert actual == (str(node), pytest.approx(betweenness, abs=1e-6))
