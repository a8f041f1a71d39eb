"""gpu_route, gpu_distances and max_distance against serial searches, SciPy and other tools' known faults."""

import gzip
import math
import re

import numpy as np
import pytest
from scipy import sparse

from support.cache_checks import check_call, vacuum_table
from support.graph_checks import DIRECTIONS, assert_same_rows
from support.keys import KEY_TYPES
from support.modes import run_in_all_modes, run_on_both_devices, run_with_both_algorithms
from support.path_oracles import compute_trees, list_distance_rows, list_route_rows
from support.seeds import create_rng
from support.session import format_named_arguments, format_sql_value
from support.shapes import SHAPES, generate_graph

# Exact in binary and with zeros, so that there are many ties and zero-length cycles.
LENGTHS = [0, 0.5, 1, 1, 2, 3, 40]


class RouteGraph:
    """A table with parallel edges, and with shuffled ids of which some are NULL."""

    def __init__(self, db, shape, node_count, key_type="serial"):
        self.db, self.rng = db, create_rng("paths", shape, node_count, key_type)
        edges = generate_graph(self.rng, shape, node_count, "shuffled")
        edges = np.concatenate([edges, self.rng.choice(edges, size=len(edges) // 3)])
        ids = [None if i % 9 == 0 else i - 50 for i in self.rng.permutation(len(edges)).tolist()]
        self.rows = list(zip(ids, *edges.T.tolist(), self.rng.choice(LENGTHS, size=len(edges)).tolist()))
        self.key_type = KEY_TYPES[key_type]
        self.keys = self.key_type.generate_keys(self.rng, int(edges.max()) + 1)
        db.load_table(
            "e",
            f"id bigint, source {self.key_type.column_type}, target {self.key_type.column_type}, weight float8",
            [(edge_id, self.keys[a], self.keys[b], length) for edge_id, a, b, length in self.rows],
        )

    def draw_nodes(self, count):
        """Taken from the edges, so that hubs and repeats are likely."""
        return [self.rows[i][1 + i % 2] for i in self.rng.integers(len(self.rows), size=count)]

    def format_keys(self, nodes):
        if nodes is None:
            return "NULL"
        return f"{format_sql_value([self.keys[node] for node in nodes])}::{self.key_type.output_type or 'bigint'}[]"

    def assert_rows(self, call, expected, key_columns):
        rows = [tuple(self.keys[v] if i in key_columns else v for i, v in enumerate(row)) for row in expected]
        assert_same_rows(self.db.call_function(call), rows, call)

    def check_functions(self, start_count, direction):
        starts, targets = self.draw_nodes(start_count), self.draw_nodes(5)
        trees = compute_trees(self.rows, starts, direction)
        prefix = f"'e', {self.format_keys(starts)}"
        routes = f"gpu_route({prefix}, {self.format_keys(targets)}, direction => '{direction}')"
        self.assert_rows(routes, list_route_rows(trees, targets), (0, 1, 3))
        for nearest in (False, True):
            for nodes, max_distance in [(None, None), (targets, None), (None, 3), (self.draw_nodes(80), 4.5)]:
                options = format_named_arguments(
                    {"direction": direction, "max_distance": max_distance, "nearest": nearest}
                )
                self.assert_rows(
                    f"gpu_distances({prefix}, {self.format_keys(nodes)}{options})",
                    list_distance_rows(trees, nodes, max_distance, nearest),
                    (0, 1),
                )
        tree = f"gpu_shortest_paths({prefix}, direction => '{direction}'"
        assert self.db.call_function(f"{tree}, max_distance => 3)") == [
            row for row in self.db.call_function(f"{tree})") if row[1] <= 3
        ]


@run_in_all_modes
@pytest.mark.parametrize("shape", SHAPES)
def test_shapes(db, shape):
    graph = RouteGraph(db, shape, 300)
    for start_count, direction in zip((1, 7), graph.rng.permutation(DIRECTIONS).tolist()):
        graph.check_functions(start_count, direction)


@run_on_both_devices
@pytest.mark.parametrize("key_type", KEY_TYPES)
def test_key_types(db, key_type):
    RouteGraph(db, "roads", 40, key_type).check_functions(3, "out")


@run_in_all_modes
def test_a_cached_graph_gives_the_same_rows_and_notices(db, mode):
    """The graph is large enough for both an extracted neighborhood and a search of the whole."""
    key_type = "offset" if mode.endswith("small") else "text"
    graph = RouteGraph(db, "roads", 900, key_type)
    vacuum_table(db)
    unknown = format_sql_value([graph.keys[7], "absent" if key_type == "text" else 5]) + "::text[]"
    for _ in range(2):  # the graph is stored by a call whose unknown target must leave no node
        db.call_function(f"gpu_route('e', {graph.format_keys([0])}, {unknown})")
    assert check_call(db, "gpu_wcc", arguments=", NULL::text")
    for direction in DIRECTIONS:
        starts = graph.draw_nodes(2)
        trees = compute_trees(graph.rows, starts, direction)
        nearby = sorted(trees[starts[0]], key=lambda node: trees[starts[0]][node][0])[:40:13]
        for start, target in [
            (graph.format_keys(starts[:1]), graph.format_keys(nearby)),
            (graph.format_keys(starts * 3), graph.format_keys(graph.draw_nodes(2))),
            (unknown, unknown),
        ]:
            for function, arguments in [
                ("gpu_route", f", {target}"),
                ("gpu_distances", f", {target}, nearest => true"),
                ("gpu_distances", f", {target}, max_distance => 6"),
                ("gpu_distances", ", max_distance => 2.5"),
                ("gpu_shortest_paths", ", max_distance => 2.5"),
            ]:
                assert check_call(db, function, arguments=f", {start}{arguments}, direction => '{direction}'")


@run_with_both_algorithms
def test_routes_follow_the_tree_of_shortest_paths_when_sums_round(db):
    """Sums of tenths differ in their last bit, and a large length absorbs a small one."""
    rng = create_rng("rounded lengths")
    edges = generate_graph(rng, "roads", 900, "shuffled")
    lengths = rng.choice([0.1, 0.2, 0.3, 1e-20, 1e17], p=[0.3, 0.3, 0.2, 0.1, 0.1], size=len(edges))
    db.load_table("e", "source int, target int, cost float8", zip(*edges.T.tolist(), lengths.tolist()))
    start = edges[0, 0]
    tree = db.call_function(f"gpu_shortest_paths('e', {start}, direction => 'both')")
    steps = f"""SELECT node, distance, lag(node) OVER (PARTITION BY target ORDER BY step)
                FROM gpu_route('e', {start}, ARRAY(SELECT source FROM e UNION SELECT target FROM e), 'both')"""
    assert db.fetch_rows(f"SELECT DISTINCT * FROM ({steps}) s ORDER BY node") == tree


@run_with_both_algorithms
def test_pgrouting_columns_choose_the_direction_and_the_parallel_edge(db):
    rows = [(1, 10, 20, 7, 7), (2, 10, 20, 3, -1), (3, 20, 10, 9, 2), (4, 20, 30, 1, 1)]
    db.load_table("ways", "id int, source int, target int, cost float8, reverse_cost float8", rows)
    assert db.call_function("gpu_route('ways', 10, 30)") == [
        (10, 30, 0, 10, None, None, 0),
        (10, 30, 1, 20, 3, 2, 2),
        (10, 30, 2, 30, 4, 1, 3),
    ]


@run_with_both_algorithms
def test_a_direct_edge_a_node_to_itself_and_an_unreachable_target(db):
    db.load_table("e", "source int, target int, cost int", [(1, 2, 2), (2, 3, 2), (3, 1, 3), (8, 9, 1)])
    assert db.call_function("gpu_route('e', 3, ARRAY[1, 3, 8], direction => 'both')") == [
        (3, 1, 0, 3, None, None, 0),
        (3, 1, 1, 1, None, 3, 3),
        (3, 3, 0, 3, None, None, 0),
    ]
    for arguments in ["3, '{}'::int[]", "'{}'::int[], 3"]:
        for call in [f"gpu_route('e', {arguments})", f"gpu_distances('e', {arguments}, nearest => true)"]:
            assert db.call_function(call) == []


@run_with_both_algorithms
def test_infinite_zero_and_absent_lengths(db):
    db.load_table("e", "source int, target int, cost float8", [(1, 2, 1), (2, 3, math.inf), (3, 4, 1)])
    for call in ["gpu_route('e', 1, 4)", "gpu_distances('e', 1)", "gpu_distances('e', 1, nearest => true)"]:
        distances = db.fetch_rows(f"SELECT distance FROM {call} ORDER BY node")
        assert distances == [(0,), (1,), (math.inf,), (math.inf,)]
    assert db.call_function("gpu_distances('e', 1, max_distance => 1e308)") == [(1, 1, 0), (1, 2, 1)]
    assert db.call_function("gpu_distances('e', 1, max_distance => '-0')") == [(1, 1, 0)]
    assert db.call_function("gpu_distances('SELECT source, target FROM e', 1, 4)") == [(1, 4, 3)]

    db.load_table(
        "e", "source int, target int, cost int", [(1, 2, 0), (2, 3, 0), (3, 1, 0), (3, 3, 0), (3, 4, 50)]
    )
    route = db.fetch_rows("SELECT node, distance FROM gpu_route('e', 1, 4) ORDER BY step")
    assert route == [(1, 0), (2, 0), (3, 0), (4, 50)]


def create_grid(db, side):
    db.run_sql(f"""CREATE TABLE e AS
        SELECT i AS source, i + step AS target, 1 AS cost, 1 AS reverse_cost
        FROM generate_series(0, {side * side - 1}) i, unnest(ARRAY[1, {side}]) step
        WHERE i + step < {side * side} AND (step > 1 OR i % {side} < {side - 1})""")


@run_with_both_algorithms
def test_all_pairs_of_a_grid_from_one_read(db):
    create_grid(db, 20)
    query = "SELECT count(*), sum(distance) FROM gpu_distances('e', ARRAY(SELECT generate_series(0, 399)))"
    assert db.fetch_row(query) == (160_000, 2_128_000)
    run = db.get_last_run()
    assert (run["rows_read"], run["iterations"] >= 400) == (760, True)


@run_on_both_devices
def test_max_distance_and_near_targets_bound_the_work_on_a_cached_graph(db):
    """The labels of all 250,000 nodes would take 2 MB."""
    create_grid(db, 500)
    vacuum_table(db)
    for call, row_count in [
        ("gpu_shortest_paths('e', 0, max_distance => 10)", 66),
        ("gpu_distances('e', 0, max_distance => 10)", 66),
        ("gpu_route('e', 0, 2505)", 11),
    ]:
        for _ in range(3):
            assert len(db.call_function(call)) == row_count
        run = db.get_last_run()
        db.call_function("gpu_bfs('VALUES (1, 2)', 1)")
        assert run["reason"].startswith("the graph is cached")
        assert run["peak_device_bytes"] < 500_000
        assert run["peak_host_bytes"] < db.get_last_run()["peak_host_bytes"] + 500_000


@run_on_both_devices
def test_inputs_that_defeat_buckets_and_label_propagation(db):
    """A zero-length path with longer shortcuts, whose nodes are all starts, and a hub that overflows a queue."""
    node_count = 20_000
    db.run_sql(f"""CREATE TABLE e AS
        SELECT i AS source, i + 1 AS target, 0::float8 AS cost FROM generate_series(0, {node_count - 1}) i
        UNION ALL SELECT 0, i, i * 1e-9 FROM generate_series(2, {node_count}) i
        UNION ALL SELECT -1, -i, 1e9 FROM generate_series(2, {2 * node_count}) i""")
    route = db.fetch_row(f"SELECT count(*), max(distance) FROM gpu_route('e', 0, {node_count})")
    assert route == (node_count + 1, 0)
    assert db.call_function("gpu_route('e', -1, -7)")[1:] == [(-1, -7, 1, -7, None, 1e9, 1e9)]
    starts = f"ARRAY(SELECT generate_series({node_count}, 1, -1))"
    nearest = db.fetch_rows(
        f"SELECT start, count(*) FROM gpu_distances('e', {starts}, nearest => true) GROUP BY 1"
    )
    assert nearest == [(1, node_count)]


@run_on_both_devices
@pytest.mark.parametrize("name", ["road-rome99", "road-osm-andorra"])
def test_public_roads_against_scipy(db, public_data, name):
    text = gzip.decompress((public_data / f"graphs/{name}.csv.gz").read_bytes()).decode()
    db.load_csv("e", "source bigint, target bigint, weight float8", text)
    rows = np.array(db.fetch_rows("SELECT source, target, min(weight)::bigint FROM e GROUP BY 1, 2"))
    keys, endpoints = np.unique(rows[:, :2].ravel(), return_inverse=True)
    matrix = sparse.csr_matrix((rows[:, 2], endpoints.reshape(-1, 2).T), shape=(len(keys), len(keys)))
    nodes = np.sort(create_rng(name).choice(len(keys), size=12, replace=False))
    distances, points = sparse.csgraph.dijkstra(matrix, indices=nodes)[:, nodes], keys[nodes].tolist()
    expected = [(points[i], points[j], distances[i, j]) for i, j in np.argwhere(np.isfinite(distances))]
    arguments = f"'e', ARRAY{points}, ARRAY{points}"
    assert db.call_function(f"gpu_distances({arguments})") == expected
    totals = f"SELECT start, target, coalesce(sum(cost), 0) FROM gpu_route({arguments}) GROUP BY 1, 2 ORDER BY 1, 2"
    assert db.fetch_rows(totals) == expected


@run_on_both_devices
@pytest.mark.uncached
def test_a_result_over_the_memory_limit_is_refused(db):
    """Both results would have 10^10 rows or more. With max_distance, the same starts fit."""
    create_grid(db, 320)
    db.apply_settings(
        {"gpugraph.memory_limit": "128MB" if db.fetch_value("SHOW gpugraph.device") == "cpu" else "1GB"}
    )
    nodes = "ARRAY(SELECT generate_series(0, 102399))"
    for call in [f"gpu_distances('e', {nodes})", f"gpu_route('e', {nodes}, {nodes})"]:
        error = db.assert_sqlstate(f"SELECT count(*) FROM {call}", "53200")
        assert re.search(
            r"the result has at least \d+ rows, and a gpugraph.memory_limit of \d+ MB", str(error)
        )
    row_count = db.fetch_value(f"SELECT count(*) FROM gpu_distances('e', {nodes}, max_distance => 1)")
    assert row_count == 320 * 320 + 4 * 320 * 319


@pytest.mark.parametrize(
    "call, sqlstate, message",
    [
        ("gpu_route('e', 1, NULL)", "22004", "target must not be NULL"),
        ("gpu_distances('e', 1, ARRAY[2, NULL])", "22004", "target must not contain NULL"),
        ("gpu_route('e', 1, 2.5)", "22P02", '"2.5"'),
        ("gpu_distances('e', 1, max_distance => -1)", "22023", "max_distance must be at least 0, not -1"),
        ("gpu_shortest_paths('e', 1, max_distance => 'NaN')", "22023", "at least 0, not NaN"),
        ("gpu_distances('e', 1, nearest => NULL)", "22004", "nearest must not be NULL"),
        ("gpu_route('SELECT source, target, -1 AS weight FROM e', 1, 2)", "22023", '"weight" is -1'),
    ],
)
def test_invalid_arguments(db, call, sqlstate, message):
    db.load_table("e", "source int, target int, weight int", [(1, 2, 1)])
    assert message in db.assert_sqlstate(f"SELECT * FROM {call}", sqlstate).diag.message_primary
