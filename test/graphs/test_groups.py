"""group_by on graphs: the result equals one call for each group."""

import numpy as np
import pytest

from support.keys import KEY_TYPES
from support.modes import run_in_all_modes, run_on_both_devices
from support.seeds import create_rng

FUNCTIONS = [
    "gpu_scc",
    "gpu_wcc",
    "gpu_condense",
    "gpu_toposort",
    "gpu_cycles",
    "gpu_pagerank",
    "gpu_kcore",
    "gpu_triangles",
    "gpu_bridges",
    "gpu_articulation_points",
    "gpu_spanning_forest",
]
NODE_COUNT = 3000


def generate_grouped_edges(rng, numbering, group_count):
    """Rows of (group, source, target), in groups of very unequal size. A target of -1 stands for NULL."""
    sizes = np.minimum(1 + rng.zipf(1.5, group_count), NODE_COUNT // group_count)
    shuffled_nodes = rng.permutation(NODE_COUNT)
    rows = []
    for group, (size, end) in enumerate(zip(sizes, np.cumsum(sizes))):
        nodes = {
            "own": np.arange(size),
            "consecutive": np.arange(end - size, end),
            "disjoint": shuffled_nodes[end - size : end],
            "shared": rng.choice(shuffled_nodes[:500], size),
        }[numbering]
        edges = rng.choice(nodes, (2 * size, 2))
        edges[rng.random(len(edges)) < 0.1, 1] = -1
        rows += [(group, *edge) for edge in edges.tolist()]
    return [rows[i] for i in rng.permutation(len(rows))]


def check_groups(db, numbering, node_type="serial", group_type="serial", group_count=12):
    rng = create_rng("groups", numbering, node_type, group_type)
    nodes, groups = KEY_TYPES[node_type], KEY_TYPES[group_type]
    node_keys = [*map(str, nodes.generate_keys(rng, NODE_COUNT)), None]
    group_keys = [*map(str, groups.generate_keys(rng, group_count))]
    rows = generate_grouped_edges(rng, numbering, group_count)
    db.run_sql(
        f"""CREATE TABLE edges (tenant {groups.column_type}, source {nodes.column_type},
                                target {nodes.column_type}, weight float8, id integer)"""
    )
    with db.connection.cursor().copy("COPY edges FROM STDIN") as copy:
        for i, (group, source, target) in enumerate(rows):
            copy.write_row((group_keys[group], node_keys[source], node_keys[target], 1 + i % 3, i))
    key_type = f", key_type => NULL::{nodes.output_type}" if nodes.output_type else ""
    for function in FUNCTIONS:
        actual = db.fetch_rows(f"SELECT * FROM {function}('edges'{key_type}, group_by => 'tenant')")
        expected = db.fetch_rows(
            f"""SELECT r.*, tenant::text FROM (SELECT DISTINCT tenant FROM edges) t,
                {function}(format('SELECT * FROM edges WHERE tenant = %L', tenant){key_type}) r"""
        )
        assert expected
        assert sorted(map(round_floats, actual), key=repr) == sorted(map(round_floats, expected), key=repr)


def round_floats(row):
    return [float(np.float32(value)) if isinstance(value, float) else value for value in row]


@run_in_all_modes
@pytest.mark.parametrize("numbering", ["own", "consecutive", "disjoint", "shared"])
def test_numberings(db, numbering):
    check_groups(db, numbering)


@run_on_both_devices
@pytest.mark.parametrize(
    "node_type, group_type", [("text", "uuid"), ("uuid", "text"), ("numeric", "date"), ("bigint", "numeric")]
)
def test_key_types(db, node_type, group_type):
    check_groups(db, "shared", node_type, group_type, group_count=5)


@run_on_both_devices
def test_each_groups_pagerank_stops_by_itself(db):
    db.run_sql("CREATE TABLE edges (tenant, a, b) AS VALUES (1, 1, 2), (1, 2, 1), (1, 3, 1), (2, 1, 2)")
    options = "tolerance => 0.01, max_iterations => 8"
    actual = db.call_function(f"gpu_pagerank('edges', group_by => 'tenant', {options})")
    assert db.get_messages("WARNING") == ["gpu_pagerank did not converge in 8 iterations"]
    expected = [
        (node, pytest.approx(rank, rel=1e-12), tenant == 2, str(tenant))
        for tenant in (1, 2)
        for node, rank, _ in db.call_function(
            f"gpu_pagerank('SELECT a, b FROM edges WHERE tenant = {tenant}', {options})"
        )
    ]
    assert sorted(actual, key=lambda row: (row[3], row[0])) == expected


@run_on_both_devices
def test_streamed_rows_keep_their_groups(db):
    db.apply_settings({"gpugraph.debug_kernels": "on"})
    rows = "SELECT i % 3 AS tenant, i % 3 AS source, i % 3 + 1 AS target FROM generate_series(1, 200000) i"
    actual = db.fetch_rows(
        f"SELECT grp, node, size FROM gpu_wcc('{rows}', group_by => 'tenant') ORDER BY 1, 2"
    )
    assert actual == [(str(group), group + i, 2) for group in range(3) for i in range(2)]


@run_on_both_devices
@pytest.mark.parametrize(
    "clause",
    [
        "WHERE grp = '3'",
        "WHERE node = 1 AND grp <> '2'",
        "WHERE node = component",
        "ORDER BY node DESC, grp LIMIT 5",
    ],
)
def test_selections_equal_those_of_stored_rows(db, clause):
    db.run_sql(
        """CREATE TABLE edges AS SELECT (i % 7)::text AS tenant, i % 11 AS a, i % 13 AS b
           FROM generate_series(1, 60) i;
           CREATE TABLE stored AS SELECT * FROM gpu_scc('edges', group_by => 'tenant')"""
    )
    actual = db.fetch_rows(f"SELECT * FROM gpu_scc('edges', group_by => 'tenant') {clause}")
    assert actual and sorted(actual) == sorted(db.fetch_rows(f"SELECT * FROM stored {clause}"))


def test_a_null_group_is_skipped_with_a_notice(db):
    db.run_sql('CREATE TABLE edges (a int, "Tenant" text, b int)')
    assert db.call_function("gpu_wcc('edges', group_by => 'tenant')") == []
    db.run_sql("INSERT INTO edges VALUES (1, 'x', 2), (2, NULL, 3)")
    db.run_sql("CREATE VIEW components AS SELECT * FROM gpu_wcc('edges', group_by => 'tenant')")
    assert db.fetch_rows("SELECT * FROM components ORDER BY 1") == [(1, 1, 2, "x"), (2, 1, 2, "x")]
    assert db.get_messages("NOTICE") == ['skipped 1 row in which column "Tenant" is NULL']


def test_group_by_is_a_parameter_or_an_error(db):
    db.run_sql("CREATE TABLE edges AS SELECT 1 AS source, 2 AS target, 'x' AS tenant")
    with_parameter = "SELECT min(grp) FROM gpu_wcc('edges', group_by => %s)"
    assert db.connection.execute(with_parameter, ["tenant"]).fetchone() == ("x",)
    assert db.fetch_value("SELECT min(grp) FROM gpu_wcc('edges', group_by => 'source')") == "1"
    db.assert_sqlstate("SELECT * FROM gpu_wcc('edges', group_by => 'region')", "42703")
    db.assert_sqlstate("SELECT * FROM gpu_wcc('edges', group_by => NULL)", "22004")
