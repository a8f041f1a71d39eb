"""Results count toward gpugraph.memory_limit until their scan can no longer be read."""

import pytest

CALL = "gpu_wcc('edges', NULL::text)"


@pytest.fixture
def edges(start_private_cluster):
    """A result of about 10 MB, under a limit that fits one call and a few results."""
    db = start_private_cluster()
    db.apply_settings(
        {"gpugraph.memory_limit": "100MB", "gpugraph.device": "cpu", "max_parallel_workers_per_gather": 0}
    )
    db.run_sql("""CREATE TABLE edges AS SELECT repeat('k', 500) || i AS source, repeat('k', 500) || i + 1 AS target
        FROM generate_series(1, 20000) i""")
    return db


@pytest.mark.parametrize(
    "branch", [f"SELECT node FROM {CALL}", f"SELECT (SELECT max(node) FROM {CALL})"], ids=["scan", "InitPlan"]
)
def test_a_finished_branch_releases_its_result(edges, branch):
    assert (
        edges.fetch_value(f"SELECT max(length(node)) FROM ({' UNION ALL '.join([branch] * 15)}) s (node)")
        >= 501
    )


def test_open_cursors_count_until_they_are_closed(edges):
    edges.run_sql("BEGIN")
    with edges.expect_sqlstate("53200"):
        for i in range(15):
            edges.run_sql(f"DECLARE c{i} CURSOR FOR SELECT node FROM {CALL}; FETCH 1 FROM c{i}")
    assert i >= 2
    edges.run_sql("ROLLBACK")
    assert edges.fetch_value(f"SELECT count(node) FROM {CALL}") == 20001
