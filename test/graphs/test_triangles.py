"""gpu_triangles against powers of the adjacency matrix, and against published counts."""

import numpy as np
import pytest

from support.cache_checks import check_call, vacuum_table
from support.graph_checks import LoadedGraph
from support.keys import KEY_TYPES
from support.modes import run_in_all_modes, run_on_both_devices, run_with_both_algorithms
from support.seeds import create_rng
from support.shapes import SHAPES, generate_graph, generate_rmat, renumber_densely
from support.structure_graphs import (
    MULTIGRAPH_ROWS,
    PUBLIC_GRAPHS,
    build_simple_adjacency,
    load_public_graph,
    make_clique,
    make_complete_bipartite,
)


def compute_triangle_rows(edges):
    adjacency = build_simple_adjacency(edges)
    degrees = adjacency.sum(axis=1).A1
    triangles = (adjacency @ adjacency).multiply(adjacency).sum(axis=1).A1 // 2
    clustering = triangles / np.maximum(degrees * (degrees - 1) // 2, 1)
    return list(zip(range(len(degrees)), degrees.tolist(), triangles.tolist(), clustering.tolist()))


def check_graph(db, rng, edges, key_type="serial"):
    graph = LoadedGraph(db, rng, edges, key_type)
    call = f"gpu_triangles('edges'{graph.key_type_argument})"
    graph.assert_result_equals(call, compute_triangle_rows(edges), (0,))


@run_in_all_modes
def test_shapes(db):
    for shape in SHAPES:
        rng = create_rng("triangles", shape)
        check_graph(db, rng, generate_graph(rng, shape, 500, "shuffled"))


@run_in_all_modes
def test_dense_graphs(db):
    """The top nodes are all of the clique, whose 8-bit counters fill up, and a part of the R-MAT graph."""
    rng, clique = create_rng("triangles", "dense"), make_clique(300)
    skewed = np.vstack([generate_rmat(rng, 2048) for _ in range(12)])
    for edges in (
        clique,
        clique[rng.random(len(clique)) < 0.3],
        make_complete_bipartite(40, 70),
        renumber_densely(skewed),
    ):
        check_graph(db, rng, edges)


@run_on_both_devices
def test_key_types(db):
    for key_type in KEY_TYPES:
        rng = create_rng("triangles", key_type)
        check_graph(db, rng, generate_graph(rng, "rmat", 64, "shuffled"), key_type)


@run_with_both_algorithms
def test_duplicates_reversals_and_self_loops_add_no_triangle(db):
    rows = f"WITH e (a, b) AS ({MULTIGRAPH_ROWS}) SELECT a, b FROM e UNION ALL SELECT b, a FROM e"
    _, degrees, triangles, clustering = zip(*db.call_function(f"gpu_triangles('{rows}')"))
    assert degrees == (3, 3, 3, 4, 2, 1, 0, 0)
    assert triangles == (3, 3, 3, 3, 0, 0, 0, 0)
    assert clustering == (1, 1, 1, 0.5, 0, 0, 0, 0)
    assert db.call_function("gpu_triangles('SELECT 1, 2 WHERE false')") == []


@run_on_both_devices
def test_a_hub_with_more_than_32_bits_of_neighbor_pairs(db):
    wheel = "SELECT 0, i FROM generate_series(1, 100000) i UNION ALL SELECT i, i % 100000 + 1 FROM generate_series(1, 100000) i"
    rows = db.fetch_rows(
        f"SELECT DISTINCT degree, triangles, clustering FROM gpu_triangles('{wheel}') ORDER BY 1"
    )
    assert rows == [(3, 2, 2 / 3), (100_000, 100_000, 2 / 99_999)]


@run_with_both_algorithms
@pytest.mark.parametrize("name", PUBLIC_GRAPHS)
def test_public_graphs(db, public_data, name):
    expected = load_public_graph(db, public_data, name)
    actual = db.fetch_row(
        "SELECT sum(degree) / 2, sum(triangles) / 3, avg(clustering) FROM gpu_triangles('edges', NULL::text)"
    )
    assert actual == (
        expected["simple_edges"],
        expected["triangles"],
        pytest.approx(expected["avg_lcc"], abs=1e-6),
    )


@run_on_both_devices
@pytest.mark.parametrize("name", ["example-undirected", "lcc-undirected"])
def test_ldbc_clustering_coefficients(db, public_data, name):
    edges = np.loadtxt(
        public_data / f"graphs/ldbc/{name}.edges.csv", int, delimiter=",", skiprows=1, usecols=(0, 1)
    )
    expected = np.loadtxt(public_data / f"graphs/ldbc/{name}.lcc.csv", delimiter=",", skiprows=1)
    db.load_table("edges", "source int, target int", edges.tolist())
    actual = db.fetch_rows("SELECT node, clustering FROM gpu_triangles('edges') ORDER BY node")
    assert np.array(actual) == pytest.approx(expected, abs=1e-4)


@run_on_both_devices
def test_cached_graph(db):
    db.run_sql(
        "CREATE TABLE e AS SELECT i % 97 AS source, i * i % 89 AS target FROM generate_series(1, 2000) i"
    )
    vacuum_table(db)
    hits = [check_call(db, function) for function in ["gpu_triangles", "gpu_kcore"] * 3]
    assert all(hits[2:])
