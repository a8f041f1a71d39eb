"""The columns weight, cost and reverse_cost."""

import numpy as np
import pytest

from support import graph_oracles as oracle
from support.modes import run_on_both_devices, run_with_both_algorithms
from support.seeds import create_rng
from support.shapes import generate_graph

WEIGHTED_COLUMNS = "source int, target int, weight float8"


def get_ranks(db, edges="edges"):
    return np.array([rank for _, rank, _ in db.call_function(f"gpu_pagerank('{edges}')")])


@run_with_both_algorithms
def test_pagerank_of_a_published_case(db):
    db.load_table("edges", WEIGHTED_COLUMNS, [(1, 2, 3), (1, 3, 1), (2, 1, 1), (3, 1, 0)])
    assert get_ranks(db) == pytest.approx([0.426390, 0.377413, 0.196197], abs=1e-6)


@run_with_both_algorithms
def test_pagerank_does_not_depend_on_the_scale_of_a_nodes_weights(db):
    """The scales reach from subnormal weights to sums that overflow."""
    rng = create_rng("weight scales")
    edges = generate_graph(rng, "self_loops_and_duplicates", 500, "shuffled")
    weights = rng.choice([-0.0, 0, 1, 2, 3, 7], size=len(edges))
    exponents = rng.choice([-1074, -500, 0, 500, 1021], size=edges.max() + 1)
    db.load_table(
        "edges", WEIGHTED_COLUMNS, zip(*edges.T.tolist(), np.ldexp(weights, exponents[edges[:, 0]]).tolist())
    )
    assert np.abs(get_ranks(db) - oracle.compute_pagerank(edges, weights=weights)).sum() < 1e-8


@pytest.mark.parametrize(
    "weight, sqlstate", [("inf", "22023"), ("nan", "22023"), (-1, "22023"), (None, "22004")]
)
def test_pagerank_rejects_an_invalid_weight(db, weight, sqlstate):
    db.load_table("edges", WEIGHTED_COLUMNS, [(1, 2, 1), (1, 3, weight)])
    assert "from 1 to 3" in str(db.assert_sqlstate("SELECT * FROM gpu_pagerank('edges')", sqlstate))


@run_with_both_algorithms
def test_costs_only_select_directions_if_there_is_a_weight(db):
    rng = create_rng("two-way weights")
    rows = generate_graph(rng, "uniform", 300, "shuffled")
    weights = rng.choice([0, 0.5, 1, 4], size=len(rows))
    costs = rng.choice([-1, 0, 9, 100], size=(2, len(rows)))
    costs[0, rows.max(axis=1).argmax()] = 1  # The oracles count the nodes from the largest in an edge.
    db.load_table(
        "edges",
        f"{WEIGHTED_COLUMNS}, cost float8, reverse_cost float8",
        zip(*rows.T.tolist(), weights.tolist(), *costs.tolist()),
    )
    exists = np.concatenate(costs >= 0)
    edges, weights = np.concatenate([rows, rows[:, ::-1]])[exists], np.tile(weights, 2)[exists]
    start = int(edges[0, 0])
    assert db.call_function(f"gpu_shortest_paths('edges', {start})") == oracle.compute_shortest_paths(
        edges, weights, [start], "out"
    )
    assert np.abs(get_ranks(db) - oracle.compute_pagerank(edges, weights=weights)).sum() < 1e-8
    without_weight = get_ranks(db, "SELECT source, target, cost, reverse_cost FROM edges")
    assert np.abs(without_weight - oracle.compute_pagerank(edges)).sum() < 1e-8


def test_reverse_cost_needs_cost(db):
    error = db.assert_sqlstate(
        "SELECT * FROM gpu_scc('SELECT 1 AS source, 2 AS target, 3 AS reverse_cost')", "42703"
    )
    assert "none named cost" in str(error)


@pytest.mark.parametrize(
    "options, warning_count",
    [
        ("", 0),
        (", max_iterations => 2", 1),
        (", damping => 1", 1),
        (", tolerance => 0, max_iterations => 2", 0),
    ],
)
def test_pagerank_warns_when_it_stops_unconverged(db, options, warning_count):
    db.run_sql(f"SELECT * FROM gpu_pagerank('VALUES (1, 2), (2, 1), (3, 1)'{options})")
    assert len(db.get_messages("WARNING")) == warning_count


@run_on_both_devices
def test_shortest_paths_on_a_chain_with_shortcuts_into_a_hub(db):
    """Each chain node improves the hub. Expanding the hub each time would visit 10^11 edges."""
    chain_length, hub_degree = 200_000, 500_000
    db.run_sql(f"""CREATE UNLOGGED TABLE edges (source, target, weight) AS
               SELECT i, i + 1, 1::float8 FROM generate_series(1, {chain_length}) i
               UNION ALL SELECT i, 0, 2 * ({chain_length} - i) + 1 FROM generate_series(1, {chain_length}) i
               UNION ALL SELECT 0, -i, 1e9 FROM generate_series(1, {hub_degree}) i""")
    expected = (
        f"CASE WHEN node > 0 THEN node - 1 WHEN node = 0 THEN {chain_length} ELSE {chain_length} + 1e9 END"
    )
    assert db.fetch_row(
        f"SELECT count(*), bool_and(distance = {expected}) FROM gpu_shortest_paths('edges', 1)"
    ) == (
        chain_length + hub_degree + 2,
        True,
    )
