"""The planner's row estimates for graph functions are within a factor of 10."""

import pytest

GRAPHS = {
    "uniform": "SELECT (random() * 40000)::int, (random() * 40000)::int FROM generate_series(1, 200000)",
    "few nodes": "SELECT (random() ^ 3 * 300)::int, (random() ^ 3 * 300)::int FROM generate_series(1, 20000)",
    "star": "SELECT 0, generate_series(1, 20000)",
    "power law": "SELECT (2 ^ (random() * 22))::int, (2 ^ (random() * 22))::int FROM generate_series(1, 600000)",
}


def assert_estimate_is_close(db, call):
    (plan,) = db.fetch_value(f"EXPLAIN (ANALYZE, TIMING OFF, FORMAT JSON) SELECT * FROM {call}")
    assert 0.1 <= plan["Plan"]["Plan Rows"] / plan["Plan"]["Actual Rows"] <= 10, plan


def create_edges(db, name):
    db.run_sql(f"SELECT setseed(0); CREATE TABLE edges (source, target) AS {GRAPHS[name]}; ANALYZE edges")


@pytest.mark.parametrize("name", GRAPHS)
def test_node_counts(db, name):
    create_edges(db, name)
    assert_estimate_is_close(db, "gpu_wcc('edges')")


def test_searches_of_limited_depth(db):
    create_edges(db, "uniform")
    for depth in (0, 1, 3, 100):
        for direction in ("out", "both"):
            assert_estimate_is_close(db, f"gpu_bfs('edges', ARRAY[1, 2, 3, 4, 5], '{direction}', {depth})")
