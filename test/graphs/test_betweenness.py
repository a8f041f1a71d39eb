"""gpu_betweenness against igraph, and against exact integers where path counts exceed a double."""

import numpy as np
import pytest

from support import structure_oracles as oracle
from support.cache_checks import is_cache_hit, make_uncached_input, vacuum_table, warm_cache
from support.graph_checks import DIRECTIONS, LoadedGraph
from support.keys import KEY_TYPES
from support.modes import run_in_all_modes, run_on_both_devices, run_with_both_algorithms
from support.seeds import create_rng
from support.shapes import SHAPES, generate_diamonds, generate_graph

UNWEIGHTED = "'SELECT source, target FROM edges'"
# LoadedGraph has weights of 0.
WEIGHTED = "'SELECT source, target, weight + 1 AS weight FROM edges'"


def fetch_values(db, arguments):
    return np.array([value for _, value in db.call_function(f"gpu_betweenness({arguments})")], float)


def assert_close(actual, expected):
    np.testing.assert_allclose(actual, expected, rtol=1e-9, atol=0)


def create_grid(db, side):
    db.run_sql(
        f"""CREATE TABLE grid AS SELECT i AS source, i + step AS target
            FROM generate_series(0, {side * side - 1}) i, unnest(ARRAY[1, {side}]) step
            WHERE i + step < {side * side} AND (step > 1 OR i % {side} < {side - 1})"""
    )


@run_in_all_modes
@pytest.mark.parametrize("shape", SHAPES)
def test_shapes(db, shape):
    rng = create_rng("betweenness", shape)
    graph = LoadedGraph(db, rng, generate_graph(rng, shape, 150, "shuffled"))
    for direction in DIRECTIONS:
        for edges, lengths in [(UNWEIGHTED, None), (WEIGHTED, (graph.weights + 1).tolist())]:
            expected = oracle.compute_betweenness(graph.edges, direction, lengths)
            assert_close(fetch_values(db, f"{edges}, direction => '{direction}'"), expected)


@run_on_both_devices
@pytest.mark.parametrize("key_type", KEY_TYPES)
def test_key_types_and_row_order(db, key_type):
    rng = create_rng("betweenness", key_type)
    graph = LoadedGraph(db, rng, generate_graph(rng, "uniform", 40, "shuffled"), key_type)
    arguments = UNWEIGHTED + graph.key_type_argument
    assert_close(fetch_values(db, arguments), oracle.compute_betweenness(graph.edges, "out"))
    sampled = fetch_values(db, f"{arguments}, samples => 9")
    assert sampled.any()
    reordered = f"'SELECT source, target FROM edges ORDER BY target DESC'{graph.key_type_argument}"
    assert_close(fetch_values(db, f"{reordered}, samples => 9"), sampled)


def find_sampled_sources(db, node_count, sample_count):
    """On a directed ring, the dependency on a source rises after the source and falls everywhere else."""
    ring = f"'SELECT i, (i + 1) % {node_count} FROM generate_series(0, {node_count - 1}) i'"
    sums = fetch_values(db, f"{ring}, samples => {sample_count}")
    return np.flatnonzero(np.roll(sums, -1) > sums).tolist()


def check_sample(db, edges, direction, sample_count, table=UNWEIGHTED):
    node_count = edges.max() + 1
    sources = find_sampled_sources(db, node_count, sample_count)
    assert len(sources) == sample_count
    factor = (0.5 if direction == "both" else 1) * node_count / sample_count
    assert_close(
        fetch_values(db, f"{table}, direction => '{direction}', samples => {sample_count}"),
        oracle.compute_dependencies(edges, direction, sources) * factor,
    )
    assert db.get_last_run()["iterations"] == sample_count


@run_with_both_algorithms
def test_samples_are_chosen_by_key_and_scaled(db):
    rng = create_rng("samples")
    graph = LoadedGraph(db, rng, generate_graph(rng, "uniform", 200, "shuffled"))
    check_sample(db, graph.edges, "in", 110)
    check_sample(db, graph.edges, "both", 7)
    assert_close(fetch_values(db, f"{UNWEIGHTED}, samples => 1000000"), fetch_values(db, UNWEIGHTED))
    assert len(set(find_sampled_sources(db, 200, 50)) - set(find_sampled_sources(db, 201, 50))) <= 1


@run_on_both_devices
def test_path_counts_beyond_64_bits(db):
    create_grid(db, 50)
    values = fetch_values(db, "'grid', direction => 'both'")
    assert (values.max(), values.sum()) == pytest.approx((90_107.6986, 101_001_250), rel=1e-9)


@run_on_both_devices
def test_a_large_grid_has_finite_values(db):
    """A path has one inner node fewer than edges, so the sum follows from the mean distance."""
    side = 520
    create_grid(db, side)
    total = db.fetch_value(
        "SELECT sum(betweenness) FROM gpu_betweenness('grid', direction => 'both', samples => 16)"
    )
    assert total == pytest.approx(side**4 / 2 * (2 * side / 3 - 1), rel=0.15)


@run_with_both_algorithms
@pytest.mark.parametrize("bypassed_count", [300, 1100])
def test_path_counts_beyond_a_double(db, bypassed_count):
    """Each diamond of a ring doubles the count. A path of equal length, with the count 1, bypasses some."""
    last = 3 * 2400
    bypass = [0, *range(last, last + 2 * bypassed_count - 1), 3 * bypassed_count]
    edges = generate_diamonds(None, last + 1) % last
    edges = np.array([*edges.tolist(), *zip(bypass, bypass[1:])])
    db.load_table("edges", "source int, target int", edges.tolist())
    check_sample(db, edges, "both", 3)
    check_sample(db, edges, "in", 3)
    # All edges from one node are longer by the same amount, which changes no directed shortest path.
    weighted = "'SELECT *, 1 + (source = 0)::int AS weight FROM edges'"
    check_sample(db, edges, "out", 3, weighted)


@run_on_both_devices
def test_lengths(db):
    def fetch_for_rows(rows):
        db.run_sql(f"DROP TABLE IF EXISTS edges; CREATE TABLE edges (source, target, cost) AS VALUES {rows}")
        return fetch_values(db, "'edges'").tolist()

    assert fetch_for_rows("(1, 2, 0.1), (2, 3, 0.2), (1, 3, 0.3), (1, 3, 0.3), (3, 3, 0)") == [0, 0.5, 0]
    assert fetch_for_rows("(1, 2, 1), (2, 3, 1e20), (3, 4, 1), (4, 3, 1)") == [0, 2, 2, 0]
    assert fetch_for_rows("(1, 2, 1), (2, 3, 'infinity'::float8), (3, 4, 1)") == [0, 0, 0, 0]
    assert fetch_for_rows("(1, 2, 7), (2, 3, 7), (4, NULL, 7)") == [0, 1, 0, 0]


@run_on_both_devices
@pytest.mark.parametrize(
    "weight, options, sqlstate, message",
    [
        ("0", "", "22023", "an edge from '20' has the length 0"),
        ("-1", "", "22023", "is -1 for the edge from 20 to 30"),
        ("1e308", "", "22003", "length 1e+308"),
        ("1", ", samples => 0", "22023", "samples"),
    ],
)
def test_invalid_input(db, weight, options, sqlstate, message):
    db.run_sql(
        f"CREATE TABLE edges (source, target, weight) AS VALUES (10, 20, 1::float8), (20, 30, {weight})"
    )
    assert message in str(db.assert_sqlstate(f"SELECT * FROM gpu_betweenness('edges'{options})", sqlstate))


@run_with_both_algorithms
def test_a_cached_graph_has_the_same_sample_and_errors(db):
    """The nodes of a sparse graph are reordered, which must not alter the cached one."""
    rng = create_rng("cached betweenness")
    LoadedGraph(db, rng, generate_graph(rng, "forest", 200, "shuffled"))
    db.run_sql("CREATE TABLE e AS SELECT source, target FROM edges")
    vacuum_table(db, "e, edges")
    warm_cache(db)
    for options in ("direction => 'both', samples => 10", "samples => 60"):
        values = fetch_values(db, f"'e', {options}")
        assert is_cache_hit(db) and values.any()
        assert_close(values, fetch_values(db, f"'{make_uncached_input('e')}', {options}"))

    warm_cache(db, "edges", "gpu_spanning_forest")
    assert "has the length 0" in str(db.assert_sqlstate("SELECT * FROM gpu_betweenness('edges')", "22023"))
