"""Inputs that trigger reported bugs in other graph tools."""

from support.graph_checks import LoadedGraph
from support.modes import parametrize_soak_size, run_on_both_devices, run_with_both_algorithms
from support.seeds import create_rng
from support.shapes import generate_diamonds

INT64_MIN, INT64_MAX = -(2**63), 2**63 - 1
SIZES = "SELECT size, count(DISTINCT component) FROM {} GROUP BY size"


def load_edges(db, *edges):
    db.load_table("edges", "source bigint, target bigint", edges)


@run_with_both_algorithms
def test_self_loops_do_not_merge_components(db):
    load_edges(db, (1, 2), (2, 1), (3, 1), (4, 2), *((node, node) for node in range(1, 6)))
    assert db.call_function("gpu_scc('edges')") == [(1, 1, 2), (2, 1, 2), (3, 3, 1), (4, 4, 1), (5, 5, 1)]


@run_on_both_devices
def test_a_long_ring_takes_linear_memory(db):
    def measure_peak_bytes(node_count):
        db.run_sql(
            f"CREATE TABLE ring{node_count} AS SELECT i AS source, (i + 1) % {node_count} AS target FROM generate_series(0, {node_count - 1}) i"
        )
        assert db.fetch_rows(SIZES.format(f"gpu_scc('ring{node_count}')")) == [(node_count, 1)]
        run = db.get_last_run()
        return run["peak_host_bytes"] + run["peak_device_bytes"]

    assert measure_peak_bytes(200_000) - measure_peak_bytes(100_000) < 100_000 * 1000


@run_with_both_algorithms
def test_weak_components_follow_edges_backwards(db):
    load_edges(db, (1, 2), (3, 2))
    assert db.call_function("gpu_wcc('edges')") == [(1, 1, 3), (2, 1, 3), (3, 1, 3)]


@run_with_both_algorithms
def test_several_starts_with_one_in_no_edge(db):
    load_edges(db, (1, 2), (2, 3), (3, 4))
    expected = [(1, 0, None), (2, 1, 1), (3, 0, None), (4, 1, 3), (99, 0, None)]
    assert db.call_function("gpu_bfs('edges', ARRAY[1, 3, 99])") == expected


@run_on_both_devices
@parametrize_soak_size("run_count", 5, 50)
def test_results_on_shuffled_paths_are_deterministic(db, run_count):
    db.run_sql("""
        SELECT setseed(0.25);
        CREATE TABLE nodes AS SELECT i / 5000 AS path, i, row_number() OVER (ORDER BY random()) AS node
        FROM generate_series(0, 134 * 5000 - 1) i;
        CREATE TABLE edges AS
        SELECT node AS source, lead(node) OVER (PARTITION BY path ORDER BY i) AS target FROM nodes ORDER BY node
    """)
    checksum = "SELECT count(*), sum(hashint8(node << 20 | component)), min(size), max(size) FROM {}"
    labels = (
        "(SELECT node, min(node) OVER (PARTITION BY path) AS component, 5000 AS size FROM nodes) AS known"
    )
    expected = db.fetch_row(checksum.format(labels))
    assert {db.fetch_row(checksum.format("gpu_wcc('edges')")) for _ in range(run_count)} == {expected}


@run_on_both_devices
def test_a_volatile_input_is_evaluated_once(db):
    query = "SELECT gen_random_uuid() AS source, gen_random_uuid() AS target FROM generate_series(1, 1000)"
    assert db.fetch_rows(SIZES.format(f"gpu_wcc('{query}', NULL::uuid)")) == [(2, 1000)]


@run_with_both_algorithms
def test_a_path_of_a_million_nodes_has_no_iteration_limit(db):
    query = "SELECT i + 1, i FROM generate_series(1, 999999) i"
    assert db.fetch_rows(SIZES.format(f"gpu_wcc('{query}')")) == [(1_000_000, 1)]


@run_with_both_algorithms
def test_no_integer_is_a_sentinel(db):
    load_edges(db, (INT64_MIN, INT64_MAX), (0, -1))
    assert db.call_function("gpu_wcc('edges')") == [
        (INT64_MIN, INT64_MIN, 2),
        (-1, -1, 2),
        (0, -1, 2),
        (INT64_MAX, INT64_MIN, 2),
    ]


@run_with_both_algorithms
def test_null_targets_do_not_link_their_sources(db):
    load_edges(db, (1, None), (2, None), (3, None))
    assert db.call_function("gpu_wcc('edges')") == [(1, 1, 1), (2, 2, 1), (3, 3, 1)]


@run_with_both_algorithms
def test_a_search_lists_nodes_and_not_paths(db):
    LoadedGraph(db, create_rng("diamonds"), generate_diamonds(None, 121))
    assert db.fetch_row("SELECT count(*), max(depth) FROM gpu_bfs('edges', 0)") == (121, 80)


@run_with_both_algorithms
def test_nodes_downstream_of_a_cycle_are_not_cyclic(db):
    load_edges(db, (1, 2), (2, 1), (2, 3), (3, 4), (4, 5))
    assert db.call_function("gpu_cycles('edges')") == [(1, 0, 1), (1, 1, 2)]
    assert db.fetch_rows("SELECT node FROM gpu_toposort('edges') WHERE cyclic ORDER BY node") == [(1,), (2,)]
