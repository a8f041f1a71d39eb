"""gpu_kcore against the definition of a core, and against published core numbers."""

import numpy as np
import pytest

from support.graph_checks import LoadedGraph
from support.keys import KEY_TYPES
from support.modes import run_in_all_modes, run_on_both_devices, run_with_both_algorithms
from support.seeds import create_rng
from support.shapes import SHAPES, generate_graph
from support.structure_graphs import MULTIGRAPH_ROWS, PUBLIC_GRAPHS, build_simple_adjacency, load_public_graph


def compute_core_numbers(edges):
    """For each k, deletes nodes of degree below k until none is left."""
    node_count, adjacency = edges.max() + 1, build_simple_adjacency(edges)
    cores, in_core = np.zeros(node_count, int), np.ones(node_count, bool)
    while in_core.any():
        k = cores.max() + 1
        while (deleted := in_core & (adjacency @ in_core < k)).any():
            in_core &= ~deleted
        cores += in_core
    return list(enumerate(cores.tolist()))


def check_random_graph(db, shape, node_count, key_type="serial"):
    rng = create_rng("kcore", shape, node_count, key_type)
    graph = LoadedGraph(db, rng, generate_graph(rng, shape, node_count, "shuffled"), key_type)
    graph.assert_result_equals(
        f"gpu_kcore('edges'{graph.key_type_argument})", compute_core_numbers(graph.edges), (0,)
    )


@run_in_all_modes
@pytest.mark.parametrize("shape", SHAPES)
def test_shapes(db, shape):
    check_random_graph(db, shape, 500)


@run_on_both_devices
@pytest.mark.parametrize("key_type", KEY_TYPES)
def test_key_types(db, key_type):
    check_random_graph(db, "rmat", 200, key_type)


@run_with_both_algorithms
def test_duplicates_self_loops_and_null_endpoints_add_no_degree(db):
    expected = list(enumerate([3, 3, 3, 3, 1, 1, 0, 0], start=1))
    assert db.call_function(f"gpu_kcore('{MULTIGRAPH_ROWS}')") == expected
    assert db.call_function("gpu_kcore('SELECT 1, 2 WHERE false')") == []


@run_on_both_devices
def test_a_long_path_into_a_cycle(db):
    rows = "SELECT i, i + 1 FROM generate_series(1, 200000) i UNION ALL VALUES (3, 1)"
    counts = db.fetch_rows(f"SELECT core, count(*) FROM gpu_kcore('{rows}') GROUP BY 1 ORDER BY 1")
    assert counts == [(1, 199_998), (2, 3)]


@run_with_both_algorithms
@pytest.mark.parametrize("name", PUBLIC_GRAPHS)
def test_public_graphs(db, public_data, name):
    expected = load_public_graph(db, public_data, name)
    actual = db.fetch_row("SELECT count(*), max(core), sum(core) FROM gpu_kcore('edges', NULL::text)")
    assert actual == (expected["nodes"], expected["max_core"], expected["core_sum"])
