"""All eight graph functions against their oracles, on seeded graphs."""

import numpy as np
import pytest
from scipy.sparse import csgraph, csr_matrix

from support.graph_checks import DIRECTIONS, LoadedGraph, assert_same_rows
from support.keys import KEY_TYPES
from support.modes import run_in_all_modes, run_in_modes, run_on_both_devices, run_with_both_algorithms
from support.seeds import create_rng
from support.session import FORCE_PARALLEL_SETTINGS, make_filtered_query, quote_literal
from support.shapes import NUMBERINGS, SHAPES, generate_graph, renumber_densely


def load_graph(db, shape, node_count, numbering="shuffled", key_type="serial"):
    rng = create_rng(shape, node_count, numbering, key_type)
    return LoadedGraph(db, rng, generate_graph(rng, shape, node_count, numbering), key_type)


@run_with_both_algorithms
@pytest.mark.parametrize("numbering", NUMBERINGS)
@pytest.mark.parametrize("shape", SHAPES)
def test_shapes_and_numberings(db, shape, numbering):
    load_graph(db, shape, 700, numbering).check_all_functions()


@run_in_modes("gpu-small")
@pytest.mark.parametrize("shape", SHAPES)
def test_shapes_with_low_thresholds_on_the_gpu(db, shape):
    load_graph(db, shape, 200).check_all_functions()


@run_with_both_algorithms
@pytest.mark.parametrize(
    "shape, numbering, key_type",
    [
        ("uniform", "natural", "bigint"),
        ("rmat", "shuffled", "serial"),
        ("critical", "natural", "text"),
        ("linked_rings", "descending_then_ascending", "serial"),
        ("lattice", "natural", "offset"),
        ("roads", "shuffled", "uuid"),
        ("citations", "reversed", "serial"),
        ("hubs", "shuffled", "integer"),
        ("ring", "natural", "serial"),
    ],
)
def test_large_graphs(db, shape, numbering, key_type):
    db.apply_settings(FORCE_PARALLEL_SETTINGS)
    load_graph(db, shape, 40_000, numbering, key_type).check_all_functions()


@run_with_both_algorithms
@pytest.mark.parametrize("batch", range(4))
def test_tiny_graphs(db, batch):
    rng = create_rng("tiny", batch)
    for _ in range(10):
        edges = renumber_densely(rng.integers(rng.integers(1, 10), size=(rng.integers(1, 16), 2)))
        LoadedGraph(db, rng, edges).check_all_functions()


@run_with_both_algorithms
@pytest.mark.parametrize("node_count", [31, 32, 33, 64, 255, 257, 1023, 1025])
def test_sizes_around_word_and_block_boundaries(db, node_count):
    load_graph(db, "ring", node_count).check_all_functions()


@run_in_all_modes
@pytest.mark.parametrize("key_type", KEY_TYPES)
def test_key_types(db, key_type):
    load_graph(db, "self_loops_and_duplicates", 500, key_type=key_type).check_all_functions()


@run_with_both_algorithms
@pytest.mark.parametrize("direction", DIRECTIONS)
@pytest.mark.parametrize("shape", ["rmat", "lattice"])
def test_search_options(db, shape, direction):
    graph = load_graph(db, shape, 2000)
    starts_with_duplicates = graph.rng.choice(graph.edges[:, 0], size=300).tolist()
    for starts, max_depth in [
        (graph.draw_starts(), 0),
        (graph.draw_starts(), 2),
        (starts_with_duplicates, None),
    ]:
        graph.check_bfs(starts, direction, max_depth)
    graph.check_shortest_paths(starts_with_duplicates, direction)


@run_with_both_algorithms
@pytest.mark.parametrize("damping, max_iterations", [(0.0, None), (0.5, None), (0.85, 1), (0.99, 7)])
def test_pagerank_options(db, damping, max_iterations):
    load_graph(db, "rmat", 1000).check_pagerank(damping, max_iterations)


@run_with_both_algorithms
@pytest.mark.parametrize("shape", ["uniform", "roads"])
def test_inexact_weights_match_scipy_distances_along_existing_edges(db, shape):
    rng = create_rng("inexact", shape)
    edges = np.unique(generate_graph(rng, shape, 5000, "shuffled"), axis=0)
    weights = 10 ** rng.uniform(-6, 6, len(edges))
    weight_by_edge = dict(zip(map(tuple, edges.tolist()), weights.tolist()))
    db.load_table(
        "edges",
        "source int, target int, weight float8",
        ((*endpoints, w) for endpoints, w in weight_by_edge.items()),
    )
    start = int(np.bincount(edges[:, 0]).argmax())
    expected = csgraph.dijkstra(csr_matrix((weights, edges.T), shape=(edges.max() + 1,) * 2), indices=start)

    nodes, distances, parents = zip(*db.call_function(f"gpu_shortest_paths('edges', {start})"))

    assert list(nodes) == np.flatnonzero(np.isfinite(expected)).tolist()
    np.testing.assert_allclose(distances, expected[list(nodes)], rtol=1e-12)
    distances_via_parent = [
        0 if p is None else expected[p] + weight_by_edge[p, node] for node, p in zip(nodes, parents)
    ]
    np.testing.assert_allclose(distances, distances_via_parent, rtol=1e-12)


@run_on_both_devices
@pytest.mark.parametrize("key_type", ["bigint", "text", "numeric"])
def test_rows_do_not_depend_on_order_workers_or_threads(db, key_type):
    graph = load_graph(db, "critical", 10_000, key_type=key_type)
    expected = db.call_function(f"gpu_toposort('edges'{graph.key_type_argument})")
    for source in ["edges", make_filtered_query("edges"), "SELECT * FROM edges ORDER BY random()"]:
        for worker_count, thread_count in [(0, 1), (3, 3)]:
            db.apply_settings(
                FORCE_PARALLEL_SETTINGS
                | {"max_parallel_workers_per_gather": worker_count, "gpugraph.threads": thread_count}
            )
            assert_same_rows(
                db.call_function(f"gpu_toposort({quote_literal(source)}{graph.key_type_argument})"),
                expected,
                source,
            )
