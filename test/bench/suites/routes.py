"""Routes and distance matrices on road grids, and the time per iteration of each form of PageRank.

From --scale=0.01 up, `road` is 400 x 400 with a 30 x 30 matrix. At --scale=1, `large_road` is 1,000 x 1,000 with a
1,000 x 1,000 matrix.
"""

import numpy as np
from scipy.sparse import csgraph

from checksums import MISMATCH
from data.edge_tables import EdgeTable
from references import pgrouting, time_function
from references.scipy_graphs import Edges
from timing import LAST_RUN, measure_median

# A logged copy with pgRouting's columns, since the graph cache needs a logged table.
TABLE = "ways"
RANDOM_ROUTE_COUNT = 5
SHORT_ROUTE_EDGES = 20
# SciPy's time for a large matrix is extrapolated from this many starts, whose rows are verified.
MAX_SCIPY_STARTS = 30
ITERATION_COUNT = 100


def list_tables(options):
    scales = [
        ("road", min(options.scale, 0.01)),
        ("road", max(options.scale / 16, 1e-4)),
        ("rmat22", options.scale),
    ]
    return [EdgeTable(shape, scale, layout="weighted") for shape, scale in scales]


class Roads:
    """The table's graph in SciPy, and its copy in the database."""

    def __init__(self, harness, table):
        edges = Edges(table, None)
        self.row_count = edges.source.size
        self.matrix = edges.build_matrix(edges.source, edges.target, edges.weight[0])
        labels = edges.compute_labels("strong")
        self.connected_nodes = np.flatnonzero(labels == np.bincount(labels).argmax())
        self.rng = np.random.default_rng(0)
        with harness.open_session() as session:
            session.run_sql(f"DROP TABLE IF EXISTS {TABLE}")
            session.run_sql(f"""CREATE TABLE {TABLE} WITH (autovacuum_enabled = off) AS
                SELECT row_number() OVER () AS id, source, target, weight AS cost FROM {table.name}""")
            session.run_sql(f"VACUUM (FREEZE, ANALYZE) {TABLE}")
            session.run_sql(f"SELECT pg_prewarm('{TABLE}')")

    def draw_nodes(self, count):
        return self.rng.choice(self.connected_nodes, size=count, replace=False).tolist()

    def compute_distances(self, starts, **options):
        return csgraph.dijkstra(self.matrix, indices=starts, **options)

    def find_longest_route(self):
        """The start is the farthest node from a random one, so the route crosses the grid."""
        nodes = self.draw_nodes(1)
        for _ in range(2):
            nodes.append(
                int(self.connected_nodes[self.compute_distances(nodes[-1])[self.connected_nodes].argmax()])
            )
        return tuple(nodes[1:])

    def find_short_route(self):
        """The target has the median distance among those whose route has SHORT_ROUTE_EDGES edges."""
        (start,) = self.draw_nodes(1)
        distances, parents = self.compute_distances(start, return_predecessors=True)
        level = np.array([start])
        for _ in range(SHORT_ROUTE_EDGES):
            level = np.flatnonzero(np.isin(parents, level))
        return start, int(level[distances[level].argsort()[len(level) // 2]])


def _format_check(is_correct):
    return "ok" if is_correct else MISMATCH


def _time_with_phases(harness, session, query):
    return measure_median(
        harness.options.repeats,
        lambda: {"query_ms": session.time_statement_ms(query)} | session.fetch_row(LAST_RUN),
    )


def _time_pgrouting(harness, roads, starts, targets, only_cost):
    if not pgrouting.find_library() or not harness.should_run_reference("pgrouting", roads.row_count):
        return None
    with harness.open_session() as session:
        pgrouting.declare_dijkstra(session)
        call = pgrouting.format_dijkstra_call(TABLE, starts, targets, only_cost)
        return min(
            session.time_statement_ms(f"SELECT max(distance) FROM {call}") for _ in range(2 - only_cost)
        )


def _measure_route(harness, session, roads, start, target):
    query = f"""SELECT max(node) AS node, max(edge_id) AS edge_id, max(step) AS edge_count, sum(cost) AS cost,
                       max(distance) AS distance FROM gpu_route('{TABLE}', {start}, {target})"""
    for _ in range(2):
        row = session.fetch_row(query)
    is_correct = row["cost"] == row["distance"] == roads.compute_distances(start)[target]
    return _time_with_phases(harness, session, query) | {
        "edges": row["edge_count"],
        "check": _format_check(is_correct),
    }


def _report(harness, case, function, device, metrics, **reference_times):
    for name, reference_ms in reference_times.items():
        if reference_ms is not None:
            metrics |= {f"{name}_ms": reference_ms, f"{name}_ratio": reference_ms / metrics["query_ms"]}
    labels = {"suite": "routes", "case": case, "function": function, "implementation": device}
    harness.report.add_measurement(labels, **metrics)


def _run_routes(harness, roads):
    """Of several pairs, the one with the median time is reported."""
    pairs_by_case = {
        "random": [roads.draw_nodes(2) for _ in range(RANDOM_ROUTE_COUNT)],
        "longest": [roads.find_longest_route()],
        "short": [roads.find_short_route()],
    }
    for case, pairs in pairs_by_case.items():
        pgrouting_ms = _time_pgrouting(harness, roads, [pairs[0][0]], [pairs[0][1]], False)
        for device in harness.select_devices("auto"):
            for suffix in ("", "/cached"):
                with harness.open_session(device) as session:
                    if suffix:
                        session.run_sql("RESET gpugraph.cache_size")
                    runs = [_measure_route(harness, session, roads, *pair) for pair in pairs]
                runs.sort(key=lambda run: run["query_ms"])
                is_hit = all(run["reason"].startswith("the graph is cached") for run in runs)
                check = _format_check(all(run["check"] == "ok" for run in runs) and is_hit == bool(suffix))
                metrics = runs[len(runs) // 2] | {"check": check}
                _report(harness, f"road/{case}{suffix}", "route", device, metrics, pgrouting=pgrouting_ms)


def _run_matrix(harness, roads, case, point_count):
    points = roads.draw_nodes(point_count)
    starts = points[:MAX_SCIPY_STARTS]
    scipy_ms, distances = time_function(roads.compute_distances, starts)
    expected = {"count": point_count**2, "sum": distances[:, points].sum()}
    references = {"scipy": scipy_ms * point_count / len(starts)}
    if case == "road":
        references["pgrouting"] = _time_pgrouting(harness, roads, points, points, True)
    query = f"""SELECT count(node), sum(distance) FILTER (WHERE start = ANY (ARRAY{starts}))
                FROM gpu_distances('{TABLE}', ARRAY{points}, ARRAY{points})"""
    devices = harness.select_devices("auto")
    if case != "road" and harness.has_gpu:
        devices = list(dict.fromkeys(["cpu", *devices]))
    for device in devices:
        with harness.open_session(device) as session:
            check = _format_check(session.fetch_row(query) == expected)
            metrics = _time_with_phases(harness, session, query) | {"points": point_count, "check": check}
        _report(harness, case, "matrix", device, metrics, **references)
        if device == "cpu":
            references["cpu"] = metrics["query_ms"]


def _time_iteration(harness, session, call):
    """Also returns whether the ranks sum to 1."""
    query = f"SELECT sum(rank) FROM {call}, tolerance => 0, max_iterations => {ITERATION_COUNT})"
    is_correct = abs(session.fetch_row(query)["sum"] - 1) < 1e-9
    return _time_with_phases(harness, session, query)["compute_ms"] / ITERATION_COUNT, is_correct


def _run_pagerank(harness, table):
    harness.prepare_tables([table])
    calls = {
        "unweighted": f"gpu_pagerank('SELECT source, target FROM {table.name}'",
        "weighted": f"gpu_pagerank('{table.name}'",
        "personalized": f"gpu_personalized_pagerank('{table.name}', ARRAY(SELECT source FROM {table.name} LIMIT 100)",
    }
    for device in harness.select_devices("auto"):
        with harness.open_session(device) as session:
            results = {case: _time_iteration(harness, session, call) for case, call in calls.items()}
        for case, (iteration_ms, is_correct) in results.items():
            ratio = iteration_ms / results["unweighted"][0]
            metrics = {"iteration_ms": iteration_ms, "ratio": ratio, "check": _format_check(is_correct)}
            _report(harness, f"rmat22/{case}", "pagerank", device, metrics)


def run_suite(harness):
    road_table, large_road_table, rmat_table = list_tables(harness.options)
    roads = Roads(harness, road_table)
    _run_routes(harness, roads)
    _run_matrix(harness, roads, "road", 30)
    point_count = round(1000 * min(harness.options.scale, 1) ** 0.5)
    _run_matrix(harness, Roads(harness, large_road_table), "large_road", point_count)
    _run_pagerank(harness, rmat_table)
    with harness.open_session() as session:
        session.run_sql(f"DROP TABLE {TABLE}")
