"""gpu_communities: valid partitions, their modularity against igraph's, and identical rows in every mode."""

import random

import igraph
import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from support.cache_checks import check_call, vacuum_table
from support.graph_checks import LoadedGraph, assert_same_rows
from support.keys import KEY_TYPES
from support.modes import MODE_SETTINGS, run_in_all_modes, run_on_both_devices, run_with_both_algorithms
from support.seeds import create_rng
from support.shapes import SHAPES, generate_graph
from support.structure_graphs import PUBLIC_GRAPHS, load_public_graph, make_clique, make_complete_bipartite

UNWEIGHTED_EDGES = "SELECT source, target FROM edges"


def compute_modularity(labels, edges, weights, resolution):
    shares = np.bincount(labels[edges.ravel()], np.repeat(weights, 2)) / (2 * weights.sum())
    is_internal = labels[edges[:, 0]] == labels[edges[:, 1]]
    return weights[is_internal].sum() / weights.sum() - resolution * shares @ shares


def check_partition(rows, edges, weights, resolution=1):
    """Checks the rows of a graph whose keys ascend with its node numbers, and returns the modularity."""
    keys, communities, sizes, modularities = zip(*rows)
    node_count, node_numbers = edges.max() + 1, {key: node for node, key in enumerate(keys)}
    assert len(node_numbers) == len(rows) == node_count
    labels = np.array([node_numbers[community] for community in communities])
    assert (labels <= np.arange(node_count)).all() and (labels[labels] == labels).all()
    assert sizes == tuple(np.bincount(labels)[labels])

    is_internal = (labels[edges[:, 0]] == labels[edges[:, 1]]) & (weights > 0)
    links = sparse.coo_matrix((np.ones(is_internal.sum()), edges[is_internal].T), (node_count, node_count))
    assert connected_components(links, directed=False)[0] == len(set(communities))

    (modularity,) = set(modularities)
    assert modularity == pytest.approx(compute_modularity(labels, edges, weights, resolution))
    return modularity


def find_igraph_modularity(edges, weights, resolution):
    random.seed(0)  # igraph's generator
    clustering = igraph.Graph(edges.tolist()).community_multilevel(weights.tolist(), resolution=resolution)
    return compute_modularity(np.array(clustering.membership), edges, weights, resolution)


def fetch_cpu_rows(db, mode, call):
    """The rows on one CPU thread, with the default thresholds."""
    db.run_sql("SET gpugraph.device = cpu; SET gpugraph.debug_kernels = off; SET gpugraph.threads = 1")
    rows = db.call_function(call)
    db.run_sql("RESET gpugraph.threads")
    db.apply_settings(MODE_SETTINGS[mode])
    return rows


@run_with_both_algorithms
def test_shapes_have_connected_communities_of_high_modularity(db):
    for shape in SHAPES:
        rng = create_rng("communities", shape)
        graph = LoadedGraph(db, rng, generate_graph(rng, shape, 300, "shuffled"))
        source, weights = (
            ("edges", graph.weights) if rng.random() < 0.5 else (UNWEIGHTED_EDGES, graph.weights**0)
        )
        resolution = rng.choice([0.5, 1, 1, 3])
        rows = db.call_function(f"gpu_communities('{source}', resolution => {resolution})")
        expected = find_igraph_modularity(graph.edges, weights, resolution)
        assert check_partition(rows, graph.edges, weights, resolution) > expected - 0.01, shape


@run_in_all_modes
def test_rows_do_not_depend_on_the_mode_or_the_row_order(db, mode):
    """The weights of repeated edges have sums that depend on their order in floating point."""
    for shape, node_count in [("rmat", 256), ("hubs", 200), ("roads", 400), ("citations", 1200)]:
        rng = create_rng("communities", "order", shape)
        edges = np.tile(generate_graph(rng, shape, node_count, "shuffled"), (3, 1))
        rows = list(zip(*edges.T.tolist(), rng.lognormal(size=len(edges)).tolist()))
        db.load_table("edges", "source int, target int, weight float8", rows)
        for columns in ("", ", weight"):
            expected = fetch_cpu_rows(
                db, mode, f"gpu_communities('SELECT source, target{columns} FROM edges')"
            )
            reversed_rows = (
                f"SELECT target AS source, source AS target{columns} FROM edges ORDER BY edges.weight"
            )
            assert_same_rows(db.call_function(f"gpu_communities('{reversed_rows}')"), expected, shape)


@run_on_both_devices
def test_key_types(db):
    rng = create_rng("communities", "keys")
    edges = generate_graph(rng, "rmat", 64, "shuffled")
    db.load_table("numbered", "source int, target int", edges.tolist())
    expected = db.call_function("gpu_communities('numbered')")
    for key_type in KEY_TYPES:
        graph = LoadedGraph(db, rng, edges, key_type)
        graph.assert_result_equals(
            f"gpu_communities('{UNWEIGHTED_EDGES}'{graph.key_type_argument})", expected, (0, 1)
        )


@run_with_both_algorithms
def test_a_ring_of_cliques_in_any_row_order(db, mode):
    cliques = [make_clique(5) + first for first in range(0, 40, 5)]
    edges = np.vstack([*cliques, [(first + 4, (first + 5) % 40) for first in range(0, 40, 5)]])
    db.load_table("edges", "source int, target int", edges.tolist())
    call = "gpu_communities('SELECT *, 0.1 AS weight FROM edges ORDER BY random()')"
    expected = fetch_cpu_rows(db, mode, call)
    assert expected == [(node, node // 5 * 5, 5, pytest.approx(0.784091, abs=1e-6)) for node in range(40)]
    for _ in range(5 if mode == "cpu-small" else 50):
        assert db.call_function(call) == expected


@run_in_all_modes
def test_a_self_loop_counts_twice_in_a_degree(db):
    rows = "VALUES (1, 1, 2), (1, 2, 1), (2, 3, 4), (3, 4, 4), (2, 4, 4), (4, 4, 1)"
    db.run_sql(f"CREATE TABLE edges (source, target, weight) AS {rows}")
    expected = [(1, 1, 1, 0.201171875), *((node, 2, 3, 0.201171875) for node in (2, 3, 4))]
    for scale in ("1", "2 ^ 1021::float8", "2 ^ -1070::float8"):
        scaled = f"SELECT source, target, weight * {scale} AS weight FROM edges"
        assert db.call_function(f"gpu_communities('{scaled}')") == expected
    repeated = "SELECT source, target FROM edges, generate_series(1, weight)"
    assert db.call_function(f"gpu_communities('{repeated}')") == expected


@run_in_all_modes
def test_nodes_without_weight_are_alone(db):
    def call_with_rows(rows):
        return db.call_function(
            f"gpu_communities('SELECT * FROM (VALUES {rows}) e (source, target, weight)')"
        )

    assert db.call_function("gpu_communities('SELECT 1, 2 WHERE false')") == []
    assert db.call_function("gpu_communities('VALUES (1, 2), (3, NULL)')") == [
        (1, 1, 2, 0),
        (2, 1, 2, 0),
        (3, 3, 1, 0),
    ]
    assert call_with_rows("(1, 2, 0), (3, NULL, 5)") == [(node, node, 1, 0) for node in (1, 2, 3)]
    assert call_with_rows("(1, 2, 1), (2, 3, 0)") == [(1, 1, 2, 0), (2, 1, 2, 0), (3, 3, 1, 0)]
    assert call_with_rows("(1, 1, 1), (2, 2, 1)") == [(1, 1, 1, 0.5), (2, 2, 1, 0.5)]
    assert [row[1] for row in call_with_rows("(1, 2, 1e300), (3, 4, 1e-300)")] == [1, 1, 3, 3]


@run_on_both_devices
def test_extreme_resolutions(db):
    rng = create_rng("communities", "resolution")
    LoadedGraph(db, rng, generate_graph(rng, "critical", 5000, "shuffled"))
    rows = db.call_function(f"gpu_communities('{UNWEIGHTED_EDGES}', resolution => 0)")
    assert rows == [(*row, 1) for row in db.call_function("gpu_wcc('edges')")]
    assert db.fetch_value("SELECT max(size) FROM gpu_communities('edges', resolution => 1e12)") == 1


@run_on_both_devices
def test_graphs_without_structure_are_one_community(db):
    for edges in (
        make_clique(7),
        make_clique(300),
        make_complete_bipartite(150, 250),
        make_complete_bipartite(1, 40_000),
    ):
        db.load_table("edges", "source int, target int", edges.tolist())
        rows = db.fetch_rows("SELECT DISTINCT community, size, modularity FROM gpu_communities('edges')")
        assert rows == [(0, edges.max() + 1, 0)]


@run_on_both_devices
def test_each_tiny_component_is_a_community(db):
    paths = "SELECT i, i + 1 FROM generate_series(0, 59999) i WHERE i % 5 IN (0, 2, 3)"
    rows = db.fetch_rows(f"SELECT size, count(*) FROM gpu_communities('{paths}') GROUP BY 1 ORDER BY 1")
    assert rows == [(2, 24_000), (3, 36_000)]


@run_on_both_devices
def test_planted_blocks_in_a_graph_that_gets_one_pass(db, mode):
    """2,200,000 rows, of which 90% are inside 110 blocks of 50 nodes."""
    db.run_sql("""CREATE UNLOGGED TABLE edges AS
        SELECT i % 5500 AS source,
               CASE WHEN i % 11000 < 5500 AND i < 440000 THEN abs(hashint4(i) % 5500)
                    ELSE i % 5500 / 50 * 50 + abs(hashint4(i) % 50) END AS target
        FROM generate_series(0, 2199999) i""")
    rows = db.call_function("gpu_communities('edges')")
    assert [row[:3] for row in rows] == [(node, node // 50 * 50, 50) for node in range(5500)]
    assert mode == "cpu" or rows == fetch_cpu_rows(db, mode, "gpu_communities('edges')")
    assert db.get_last_run()["iterations"] > 0


@run_on_both_devices
@pytest.mark.parametrize("name", PUBLIC_GRAPHS)
def test_public_graphs_are_within_1_percent_of_igraph(db, mode, public_data, name):
    expected = load_public_graph(db, public_data, name)
    db.run_sql("""CREATE TABLE simple AS SELECT DISTINCT least(source, target), greatest(source, target)
                  FROM edges WHERE source <> target""")
    rows = db.call_function("gpu_communities('simple', NULL::text)")
    assert rows[0][3] > 0.99 * expected["leiden_q_max"]
    shuffled = "gpu_communities('SELECT * FROM simple ORDER BY random()', NULL::text)"
    assert_same_rows(fetch_cpu_rows(db, mode, shuffled), rows, name)
    if "weighted_q_max" in expected:
        modularity = db.fetch_value("SELECT max(modularity) FROM gpu_communities('edges', NULL::text)")
        assert modularity == pytest.approx(expected["weighted_q_max"], rel=0.01)


@run_on_both_devices
def test_cached_graph(db):
    db.run_sql("""CREATE TABLE e AS SELECT i % 97 AS source, i * i % 89 AS target, i % 7 / 3.0 AS weight
                  FROM generate_series(1, 500) i UNION ALL SELECT 100, NULL, 1""")
    vacuum_table(db)
    hits = [check_call(db, "gpu_communities", arguments=f", resolution => {value}") for value in (1, 2, 1, 3)]
    assert all(hits[2:])


def test_invalid_input(db):
    for resolution in ("-1", "'NaN'", "1e13"):
        error = db.assert_sqlstate(
            f"SELECT gpu_communities('SELECT 1, 2', resolution => {resolution})", "22023"
        )
        assert "resolution" in str(error)
    for weight, sqlstate in [
        ("-1", "22023"),
        ("''NaN''", "22023"),
        ("''Infinity''", "22023"),
        ("NULL", "22004"),
    ]:
        edges = f"SELECT 1 AS source, 2 AS target, ({weight})::float8 AS weight"
        assert "weight" in str(db.assert_sqlstate(f"SELECT gpu_communities('{edges}')", sqlstate))


@pytest.mark.parametrize("function", ["gpu_communities", "gpu_triangles"])
def test_memory_limit(db, function):
    db.run_sql("SET gpugraph.memory_limit = '48MB'")
    edges = "SELECT i, i + 1 FROM (SELECT generate_series(1, {}) i) s"
    db.assert_sqlstate(f"SELECT count(*) FROM {function}('{edges.format(1_500_000)}')", "53200")
    assert db.fetch_value(f"SELECT count(*) FROM {function}('{edges.format(100)}')") == 101
