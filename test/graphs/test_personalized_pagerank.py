"""gpu_personalized_pagerank against the solution of its linear system."""

import numpy as np
import pytest

from support.cache_checks import is_cache_hit, vacuum_table
from support.graph_checks import LoadedGraph
from support.graph_oracles import build_adjacency_matrix
from support.modes import run_in_all_modes, run_on_both_devices
from support.seeds import create_rng
from support.shapes import generate_graph


def solve_ranks(edges, weights, starts, damping):
    matrix = build_adjacency_matrix(edges, weights).toarray().astype(float)
    restart = np.isin(np.arange(len(matrix)), starts) / len(set(starts))
    matrix[matrix.sum(axis=1) == 0] = restart
    transitions = matrix / matrix.sum(axis=1, keepdims=True)
    return np.linalg.solve(np.eye(len(matrix)) - damping * transitions.T, (1 - damping) * restart)


@run_in_all_modes
@pytest.mark.parametrize(
    "shape, key_type", [("rmat", "bigint"), ("citations", "text"), ("hubs", "uuid"), ("critical", "numeric")]
)
def test_random_graphs(db, shape, key_type):
    rng = create_rng("personalized pagerank", shape)
    graph = LoadedGraph(db, rng, generate_graph(rng, shape, 200, "shuffled"), key_type)
    vacuum_table(db, "edges")
    for source, weights in 3 * [("edges", graph.weights)] + [("SELECT source, target FROM edges", None)]:
        starts, damping = 2 * graph.draw_starts(), rng.choice([0.5, 0.85])
        start = graph.format_search_arguments(starts, "out").removeprefix("'edges'").rpartition(", ")[0]
        call = f"gpu_personalized_pagerank('{source}'{start}, damping => {damping})"
        nodes, ranks, converged = zip(*db.call_function(call))
        assert list(nodes) == graph.keys and all(converged)
        assert np.abs(ranks - solve_ranks(graph.edges, weights, starts, damping)).sum() < 1e-8
    assert is_cache_hit(db) == (key_type != "numeric")


@run_on_both_devices
def test_dangling_rank_returns_to_the_starts(db):
    db.load_table("edges", "source int, target int", [(1, 2), (2, 3), (2, 4)])
    vacuum_table(db, "edges")
    for start, expected in 2 * [(9, [0, 0, 0, 0, 1]), (2, [0, 20 / 37, 17 / 74, 17 / 74]), (3, [0, 0, 1, 0])]:
        db.notices.clear()
        ranks = [row[1] for row in db.call_function(f"gpu_personalized_pagerank('edges', {start})")]
        assert ranks == pytest.approx(expected, rel=1e-9, abs=0)
        assert db.get_messages("NOTICE") == ["start '9' is not an endpoint of any edge"] * (start == 9)


def test_no_start_is_an_error_and_no_convergence_a_warning(db):
    call = "SELECT bool_or(converged) FROM gpu_personalized_pagerank('VALUES (1, 2), (2, 1)', {})"
    assert "start must contain at least one key" in str(
        db.assert_sqlstate(call.format("'{}'::int[]"), "22023")
    )
    assert not db.fetch_value(call.format("1, max_iterations => 3"))
    assert db.get_messages("WARNING") == ["gpu_personalized_pagerank did not converge in 3 iterations"]
